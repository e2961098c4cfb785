// Package shell runs a debugger's shell, or another program that it asks for, where the task's command
// would run: as its user, with its variables and in its directory. The input and output travel over the
// executor's own connection, so this works alike in every runtime.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/landfall-workflows/landfall/executor/internal/argv"
	"github.com/landfall-workflows/landfall/executor/internal/proc"
	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

// checkInterval is how soon a debugger that has died is noticed while its input is not being read.
const checkInterval = time.Second

// Stream is a call of ExecutorService.Debug.
type Stream = executorv1.ExecutorService_DebugClient

// Survey describes the container. line is nil if the task has no command that could be run.
func Survey(line argv.Line) *executorv1.Surroundings {
	return &executorv1.Surroundings{Command: line.Strings(), ShellPath: findShell(), HasTerminals: proc.HasTerminals()}
}

// Serve runs the program until it exits, the debugger goes or ctx ends, and then kills all that it has started.
// It changes this process's environment, so no task may follow.
func Serve(ctx context.Context, stream Stream, asked *executorv1.Shell, around *executorv1.Surroundings, scratch string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	out := &sender{stream: stream}
	tree, input, err := start(asked, around, scratch, out)
	var code int64
	if err != nil {
		fmt.Fprintln(output{out, true}, "landfall:", err)
		if code = 126; errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			code = 127
		}
	} else {
		go func() {
			defer cancel()
			feed(stream, input)
		}()
		code = wait(ctx, tree, out)
	}
	if err := out.send(&executorv1.DebugRequest{Kind: &executorv1.DebugRequest_ExitCode{ExitCode: int32(code)}}); err != nil {
		return err
	}
	// To leave sooner might lose what has been sent.
	if tree == nil {
		feed(stream, pipe{})
	} else {
		_ = input.Close()
		<-ctx.Done()
	}
	return nil
}

func start(asked *executorv1.Shell, around *executorv1.Surroundings, scratch string, out *sender) (*proc.Tree, input, error) {
	words := asked.GetCommand()
	var err error
	switch {
	case slices.Equal(words, []string{startup.RerunName}): // This needs no shell, and gets exactly the task's variables.
		words = around.GetCommand()
	case len(words) == 0:
		words = shellLine(around.GetShellPath())
		fallthrough
	default:
		err = furnish(around, scratch)
	}
	var line argv.Line
	for _, word := range words {
		line = append(line, argv.Word{Field: "the command", Text: word})
	}
	if err := errors.Join(err, line.Check()); err != nil {
		return nil, nil, err
	}
	if size := asked.GetTerminal(); size != nil {
		if err := os.Setenv("TERM", asked.GetTerm()); err != nil {
			return nil, nil, err
		}
		return proc.StartOnTerminal(line, size.GetColumns(), size.GetRows(), output{sender: out})
	}
	read, write, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer read.Close()
	tree, err := proc.Start(line, read, output{sender: out}, output{out, true})
	return tree, pipe{write}, err
}

// furnish puts the program that runs the task's command on the PATH, and in a history that is not the user's own.
func furnish(around *executorv1.Surroundings, scratch string) error {
	dir, err := os.MkdirTemp(scratch, "shell-")
	if err != nil {
		return err
	}
	history := filepath.Join(dir, "history")
	return errors.Join(
		writeRerun(dir, around),
		os.WriteFile(history, []byte(startup.RerunName+"\n"), 0o600),
		os.Setenv("HISTFILE", history),
		os.Setenv("PS1", "(debug) $PWD $ "),
		os.Setenv("PATH", dir+string(os.PathListSeparator)+searchPath()),
	)
}

// input is a program's standard input.
type input interface {
	io.WriteCloser
	Resize(columns, rows uint32)
}

type pipe struct{ *os.File }

func (pipe) Resize(_, _ uint32) {}

// feed returns when the debugger has ended the call. A program need not read its input, so that cannot fail.
func feed(stream Stream, to input) {
	for {
		response, err := stream.Recv()
		if err != nil {
			return
		}
		switch kind := response.GetKind().(type) {
		case *executorv1.DebugResponse_Stdin:
			_, _ = to.Write(kind.Stdin)
		case *executorv1.DebugResponse_StdinEnded:
			_ = to.Close()
		case *executorv1.DebugResponse_Resize:
			to.Resize(kind.Resize.GetColumns(), kind.Resize.GetRows())
		}
	}
}

// wait returns the exit code once all the output has been sent.
func wait(ctx context.Context, tree *proc.Tree, out *sender) int64 {
	defer tree.Close()
	for {
		select {
		case code := <-tree.Exited():
			return code
		case <-time.After(checkInterval):
			if out.send(&executorv1.DebugRequest{}) == nil {
				continue
			}
		case <-ctx.Done():
		}
		tree.Kill()
		return <-tree.Exited()
	}
}

// sender lets several goroutines send.
type sender struct {
	mu     sync.Mutex
	stream Stream
}

func (s *sender) send(request *executorv1.DebugRequest) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stream.Send(request)
}

// output is a program's standard output or standard error.
type output struct {
	*sender
	isStderr bool
}

func (o output) Write(data []byte) (int, error) {
	request := &executorv1.DebugRequest{Kind: &executorv1.DebugRequest_Stdout{Stdout: data}}
	if o.isStderr {
		request.Kind = &executorv1.DebugRequest_Stderr{Stderr: data}
	}
	return len(data), o.send(request)
}
