package chaos

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"time"
)

const restartPause = 100 * time.Millisecond

// server is one `landfall server`, started again whenever it ends, as in a Deployment.
type server struct {
	name    string
	metrics string
	command func(restarts int) *exec.Cmd
	// mayStart is held by whoever keeps the server down.
	mayStart sync.Mutex

	mu      sync.Mutex
	log     bytes.Buffer
	current *process
}

// process is one start of a server.
type process struct {
	*os.Process

	logStart      int
	ready, killed bool
	over          chan struct{}
}

func (s *server) keepRunning(ctx context.Context) {
	for number := 0; ctx.Err() == nil; number++ {
		command := s.command(number)
		p, err := s.start(command)
		if err == nil {
			release := context.AfterFunc(ctx, s.kill)
			err = command.Wait()
			release()
		}
		s.noteEnd(p, err)
		pause(ctx, restartPause)
	}
}

func (s *server) start(command *exec.Cmd) (*process, error) {
	s.mayStart.Lock()
	defer s.mayStart.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	command.Stderr = s
	err := command.Start()
	p := &process{Process: command.Process, logStart: s.log.Len(), over: make(chan struct{})}
	if err == nil {
		s.current = p
	}
	return p, err
}

// noteEnd lets a server fail to start, as it does while its database is away, but not crash later.
func (s *server) noteEnd(p *process, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	level := "INFO"
	if p.ready && !p.killed {
		level = "ERROR"
	}
	fmt.Fprintf(&s.log, "time=%s level=%s msg=\"the process ended\" how=%q\n", time.Now().Format(time.RFC3339Nano), level, fmt.Sprint(err))
	s.current = nil
	close(p.over)
}

// Write takes what the server logs.
func (s *server) Write(text []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log.Write(text)
	p := s.current
	p.ready = p.ready || bytes.Contains(s.log.Bytes()[p.logStart:], []byte("Landfall is running"))
	return len(text), nil
}

// logged is the log of all the server's processes.
func (s *server) logged() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.String()
}

func (s *server) ready() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current != nil && s.current.ready && !s.current.killed
}

// kill sends SIGKILL, and returns once the process is gone.
func (s *server) kill() {
	s.mu.Lock()
	p := s.current
	if p != nil {
		p.killed = true
	}
	s.mu.Unlock()
	if p != nil {
		_ = p.Kill() // It may have just ended.
		<-p.over
	}
}

// keepDown kills the server, which stays down until release is called.
func (s *server) keepDown() (release func()) {
	s.mayStart.Lock()
	s.kill()
	return s.mayStart.Unlock
}

// pause reports whether ctx outlasted it.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

// await reports whether the condition came to hold before ctx ended.
func await(ctx context.Context, condition func() bool) bool {
	for !condition() {
		if !pause(ctx, 100*time.Millisecond) {
			return false
		}
	}
	return true
}
