//go:build unix

package keeper

import (
	"os"
	"sync"
	"syscall"

	"github.com/landfall-workflows/landfall/executor/internal/writeback"
)

// writer writes back an isolated container's files: when its executor asks, and after that has died.
type writer struct {
	mu    sync.Mutex
	apply func() writeback.Result
	spent bool
}

// writeBack does nothing after one that has changed something, and so has emptied the private folders.
func (w *writer) writeBack() writeback.Result {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.spent {
		return writeback.Result{}
	}
	result := w.apply()
	w.spent = result.Changed
	return result
}

// listen returns the executor's end of a connection on which it may ask.
func (w *writer) listen() (*os.File, error) {
	// No other child may start while the descriptors could be inherited.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])
	go writeback.Serve(os.NewFile(uintptr(ends[0]), "executor"), w.writeBack)
	return os.NewFile(uintptr(ends[1]), "keeper"), nil
}
