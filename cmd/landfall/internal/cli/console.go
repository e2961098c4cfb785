package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/platform/tracing"
)

// console is a command's inputs and outputs.
type console struct {
	*globals

	stdin  io.Reader
	stdout io.Writer
	stderr io.Writer
	// notes is standard error for what may be said while a display is open.
	notes *notes
}

func (g *globals) console(cmd *cobra.Command) console {
	return console{g, cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr(), &notes{out: cmd.ErrOrStderr()}}
}

func (g *globals) style(out io.Writer) render.Style {
	style := render.StyleOf(out)
	style.Color = style.Color && !g.noColor
	style.ASCII = g.noUTF8
	return style
}

// notes writes whole lines without spoiling the open display, if there is one.
type notes struct {
	out io.Writer

	mu      sync.Mutex
	display render.Display
}

func (n *notes) Write(lines []byte) (count int, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	write := func() { count, err = n.out.Write(lines) }
	if n.display == nil {
		write()
	} else {
		n.display.Aside(write)
	}
	return count, err
}

func (n *notes) keepClearOf(display render.Display) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.display = display
}

// session is a console with a server to call.
type session struct {
	console

	client *client.Client
}

// connected makes a command's RunE out of a function that needs the server.
func (g *globals) connected(run func(ctx context.Context, s session, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if scheme, rest, ok := strings.Cut(g.address(), "://"); ok && strings.HasPrefix(scheme, "http") {
			return refuse("the server's address is HOST:PORT, with no scheme: try %q", strings.TrimSuffix(rest, "/"))
		}
		c, err := g.credentials.dial(g.address())
		if err != nil {
			return refusal{err}
		}
		defer c.Close()
		s := session{g.console(cmd), c}
		c.OnOutage = func(err error) { fmt.Fprintln(s.notes, s.describeOutage(err)) }
		return run(inCallersTrace(cmd.Context()), s, args)
	}
}

// inCallersTrace makes what a step or a CI job submits part of its trace.
func inCallersTrace(ctx context.Context) context.Context {
	return tracing.Pass(ctx, os.Getenv("TRACEPARENT"))
}

func (s session) describeOutage(err error) string {
	trouble := "is not answering"
	if client.Answered(err) {
		trouble = fmt.Sprintf("answers %q", status.Convert(err).Message())
	}
	return fmt.Sprintf("The server at %s %s; trying again for up to %s.", render.Clean(s.address()), trouble, s.client.Patience)
}
