package proc

import "os"

// oomScore is this process's oom_score_adj, or nil unless PutCommandsFirst has opened it.
var (
	oomScore    *os.File
	ownOOMScore []byte
)

// PutCommandsFirst has Linux kill a command that runs out of memory, and not this process, which can then say so.
// It must come before Init, after which only root could open the file. Where that fails, the kernel kills whichever is larger.
func PutCommandsFirst() {
	const path = "/proc/self/oom_score_adj"
	var err error
	if ownOOMScore, err = os.ReadFile(path); err == nil {
		oomScore, _ = os.OpenFile(path, os.O_WRONLY, 0)
	}
}

// raiseOOMScore lasts until the result is called. A child inherits the score, which leaves it no time to start others without.
func raiseOOMScore() (restore func()) {
	_, _ = oomScore.WriteString("1000") // A nil file takes no writes.
	return func() { _, _ = oomScore.Write(ownOOMScore) }
}
