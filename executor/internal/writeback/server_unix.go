//go:build unix

package writeback

import (
	"encoding/json"
	"io"
	"os"
	"sync"
	"syscall"
)

// Server writes back one container's files: when its executor asks, and after that has exited.
type Server struct {
	mu    sync.Mutex
	apply func() Result
	done  bool
}

// Apply does nothing after a call that has changed something, and so has emptied the private directories.
func (s *Server) Apply() Result {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.done {
		return Result{}
	}
	result := s.apply()
	s.done = result.Changed
	return result
}

// Connect returns the executor's end of a new connection, for Request.
func (s *Server) Connect() (*os.File, error) {
	// No other child may start while the descriptors could be inherited.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])
	go s.serve(os.NewFile(uintptr(ends[0]), "executor"))
	return os.NewFile(uintptr(ends[1]), "supervisor"), nil
}

// serve answers each request, which is one byte, until the connection is closed.
func (s *Server) serve(conn io.ReadWriter) {
	for request := make([]byte, 1); ; {
		if _, err := conn.Read(request); err != nil || json.NewEncoder(conn).Encode(s.Apply()) != nil {
			return
		}
	}
}
