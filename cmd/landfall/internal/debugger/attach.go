package debugger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"golang.org/x/term"
	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/server"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

const (
	chunkSize = 32 << 10
	// exitBrokenPipe is as if SIGPIPE had ended the command.
	exitBrokenPipe = 141
	// sizeInterval is how often the terminal's size is read. Windows has no signal for a change.
	sizeInterval = 100 * time.Millisecond
)

var errContainerGone = errors.New("the shell has ended with its container, which was stopped or killed")

// Console is the user's end of a shell.
type Console struct {
	cli.Console

	// Keyboard reads Stdin.
	Keyboard *Keyboard
}

// NewConsole must be the only reader of standard input from now on.
func NewConsole(con cli.Console) Console { return Console{con, NewKeyboard(con.Stdin)} }

func descriptor(stream any) int {
	if file, ok := stream.(*os.File); ok {
		return int(file.Fd())
	}
	return -1
}

// HasTerminal reports whether a person can both type and see.
func (c Console) HasTerminal() bool {
	return term.IsTerminal(descriptor(c.Stdin)) && c.Style(c.Stdout).Terminal
}

func (c Console) size() *executorv1.TerminalSize {
	columns, rows, _ := term.GetSize(descriptor(c.Stdout)) // Zero is how a terminal says that it does not know.
	return &executorv1.TerminalSize{Columns: uint32(max(columns, 0)), Rows: uint32(max(rows, 0))}
}

// attach runs a command in the offered container, or else its shell, and returns the exit code.
func (c Console) attach(ctx context.Context, offer server.Offer, command []string) (int, error) {
	shell := &executorv1.Shell{Command: command}
	if c.HasTerminal() && offer.GetSurroundings().GetHasTerminals() {
		shell.Terminal, shell.Term = c.size(), cmp.Or(os.Getenv("TERM"), "xterm")
		state, err := term.MakeRaw(descriptor(c.Stdin))
		if err != nil {
			return 0, fmt.Errorf("put the terminal in raw mode: %w", err)
		}
		defer func() { _ = term.Restore(descriptor(c.Stdin), state) }() // It fails only if the terminal is gone.
	}
	keys := c.Keyboard.lend()
	defer keys.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go c.send(ctx, offer.Stream, shell, keys)

	var code int
	ended := make(chan error, 1)
	go func() { ended <- c.show(offer.Stream, &code) }()
	select {
	case err := <-ended:
		return code, err
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
}

// send asks for the shell, and then passes on the keys. A change of size goes ahead of the keys that follow it.
func (c Console) send(ctx context.Context, stream executorv1.ExecutorService_DebugServer, shell *executorv1.Shell, keys io.Reader) {
	typed := make(chan *executorv1.DebugResponse)
	go readKeys(ctx, keys, typed)
	next, size := &executorv1.DebugResponse{Kind: &executorv1.DebugResponse_Shell{Shell: shell}}, shell.GetTerminal()
	for next == nil || stream.Send(next) == nil {
		select {
		case next = <-typed:
		case <-time.After(sizeInterval):
			next = nil
		case <-ctx.Done():
			return
		}
		if size != nil && !proto.Equal(size, c.size()) {
			size = c.size()
			_ = stream.Send(&executorv1.DebugResponse{Kind: &executorv1.DebugResponse_Resize{Resize: size}}) // show sees any failure.
		}
	}
}

func readKeys(ctx context.Context, keys io.Reader, typed chan<- *executorv1.DebugResponse) {
	for ended := false; !ended; {
		buffer := make([]byte, chunkSize)
		count, err := keys.Read(buffer)
		next := &executorv1.DebugResponse{Kind: &executorv1.DebugResponse_Stdin{Stdin: buffer[:count]}}
		if ended = err != nil; ended {
			next.Kind = &executorv1.DebugResponse_StdinEnded{StdinEnded: true}
		}
		select {
		case typed <- next:
		case <-ctx.Done():
			return
		}
	}
}

// show copies the shell's output until it exits.
func (c Console) show(stream executorv1.ExecutorService_DebugServer, code *int) error {
	for {
		request, err := stream.Recv()
		if err != nil {
			return errContainerGone
		}
		switch kind := request.GetKind().(type) {
		case *executorv1.DebugRequest_Stdout:
			_, err = c.Stdout.Write(kind.Stdout)
		case *executorv1.DebugRequest_Stderr:
			_, err = c.Stderr.Write(kind.Stderr)
		case *executorv1.DebugRequest_ExitCode:
			*code = int(kind.ExitCode)
			return nil
		}
		if errors.Is(err, syscall.EPIPE) { // The reader has had enough, as `head` does.
			*code = exitBrokenPipe
			return nil
		} else if err != nil {
			return err
		}
	}
}
