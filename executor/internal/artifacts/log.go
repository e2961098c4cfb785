package artifacts

import (
	"cmp"
	"fmt"
	"os"
	"sync"
)

// logFile takes both of a command's streams. It reports a write error, such as a full disk, only
// when it is closed, so that the streams' other readers still get everything.
type logFile struct {
	mu   sync.Mutex
	file *os.File
	err  error
}

func (l *logFile) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil {
		_, l.err = l.file.Write(p)
	}
	return len(p), nil
}

func (l *logFile) close() error {
	if err := cmp.Or(l.err, l.file.Close()); err != nil {
		return fmt.Errorf("keep the log for archiveLogs: %w", err)
	}
	return nil
}
