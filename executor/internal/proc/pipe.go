package proc

import (
	"io"
	"os"
	"time"
)

const (
	// pipeCapacity is the most that an unprivileged process can make a pipe hold.
	pipeCapacity = 1 << 20
	// linger is how long a child that outlives the command, such as `tee`, has to finish printing.
	linger = 500 * time.Millisecond
)

// pipe copies one of a command's streams to a writer.
type pipe struct {
	from      *os.File
	to        io.Writer
	finishing chan struct{}
	done      chan struct{}
}

func startPipe(from *os.File, to io.Writer) *pipe {
	p := &pipe{from: from, to: to, finishing: make(chan struct{}), done: make(chan struct{})}
	go p.copy()
	return p
}

// awaitEOF returns when no process can write to the pipes any more, or after linger.
func awaitEOF(pipes []*pipe) {
	timeout := time.After(linger)
	for _, p := range pipes {
		select {
		case <-p.done:
		case <-timeout:
			return
		}
	}
}
