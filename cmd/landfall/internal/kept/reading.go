package kept

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/server"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const (
	localFlag = "local"
	// askTimeout is how long a server may take to say whether it has a workflow.
	askTimeout = 2 * time.Second
	// lookInterval is how often a reader of a live run looks whether its process is still there.
	lookInterval = 200 * time.Millisecond
)

// AddFlag adds --local, which [Meant] obeys.
func AddFlag(cmd *cobra.Command) {
	cmd.Flags().Bool(localFlag, false, "read what 'landfall run' has kept on this machine, and ask no server")
}

// Reading makes a command's RunE, as [cli.Globals.Connected] does, for one that only reads the workflow that its
// first argument names. That may be a kept run.
func Reading(g *cli.Globals, cmd *cobra.Command, read func(ctx context.Context, s cli.Session, args []string) error) {
	AddFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return With(cmd, g, args[0], func(ctx context.Context, s cli.Session, name string) error {
			return read(ctx, s, slices.Concat([]string{name}, args[1:]))
		})
	}
}

// ReadingEach is [Reading] for a command whose arguments all name workflows. It calls read with one at a time.
func ReadingEach(g *cli.Globals, cmd *cobra.Command, read func(ctx context.Context, s cli.Session, names []string) error) {
	Reading(g, cmd, read)
	readOne := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		for _, name := range names {
			if err := readOne(cmd, []string{name}); err != nil {
				return err
			}
		}
		return nil
	}
}

// With gives read a session with the kept run that a name means, or else with the server.
func With(cmd *cobra.Command, g *cli.Globals, name string, read func(ctx context.Context, s cli.Session, name string) error) error {
	run, note, err := meant(cmd, g, name, choose)
	switch {
	case err != nil:
		return err
	case run != nil:
		return run.Read(cmd.Context(), g.Console(cmd), func(ctx context.Context, s cli.Session) error { return read(ctx, s, run.Workflow.GetName()) })
	}
	err = g.Connected(func(ctx context.Context, s cli.Session, _ []string) error { return read(ctx, s, name) })(cmd, nil)
	switch {
	case note != "" && cmd.Name() == "logs": // They may have pushed it off the screen.
		fmt.Fprintln(cmd.ErrOrStderr(), note)
	case lacksServer(g, err) && len(All()) > 0:
		fmt.Fprintf(cmd.ErrOrStderr(), "No run named %q is kept on this machine: 'landfall list' shows those that are.\n", name)
	}
	return err
}

// lacksServer reports whether a call has failed because no server was named, and none answers at the default address.
func lacksServer(g *cli.Globals, err error) bool {
	return !g.NamesServer() && status.Code(err) == codes.Unavailable && !client.Answered(err)
}

// Meant gives the kept run that a name means, or nil if it means a server's workflow. If it could have meant
// either, it says on standard error which was taken.
func Meant(cmd *cobra.Command, g *cli.Globals, name string) (*Run, error) {
	run, _, err := meant(cmd, g, name, choose)
	return run, err
}

// chooser decides between a kept run and the server.
type chooser func(run *Run, name string, said answer) (local bool, note string)

func meant(cmd *cobra.Command, g *cli.Globals, name string, decide chooser) (_ *Run, note string, _ error) {
	local, _ := cmd.Flags().GetBool(localFlag) // A command may lack it.
	switch byFlag := cmd.Flags().Changed("server"); {
	case byFlag && local:
		return nil, "", usage.Errorf("give --local or --server, not both")
	case byFlag:
		return nil, "", nil
	}
	run := Find(g.NamespaceFlag, name)
	switch {
	case run == nil && local && name == client.Latest:
		return nil, "", errors.New("no run is kept on this machine")
	case run == nil && local:
		return nil, "", fmt.Errorf("no run named %q is kept on this machine: 'landfall list --local' shows those that are", name)
	case run == nil || local:
		return run, "", nil
	}
	isLocal, note := decide(run, name, ask(cmd, g, name))
	if note = render.Clean(note); note != "" {
		fmt.Fprintln(cmd.ErrOrStderr(), note)
	}
	if !isLocal {
		run = nil
	}
	return run, note, nil
}

// answer is what the server says to a name.
type answer struct {
	workflow *landfallv1.Workflow
	err      error
	// noServer says that none was named, and that none answers at the default address.
	noServer bool
}

func ask(cmd *cobra.Command, g *cli.Globals, name string) (a answer) {
	a.err = g.Connected(func(ctx context.Context, s cli.Session, _ []string) (err error) {
		ctx, cancel := context.WithTimeout(ctx, askTimeout)
		defer cancel()
		s.Client.Patience, s.Client.OnOutage = 0, nil
		a.workflow, err = s.Client.Summary(ctx, s.Namespace(), name)
		return err
	})(cmd, nil)
	a.noServer = lacksServer(g, a.err)
	return a
}

const noServerNote = "No server answers, so this is what 'landfall run' has kept on this machine."

// choose leaves a name the meaning that it has for the commands that change workflows, so that `get` and `delete` agree.
func choose(run *Run, name string, said answer) (local bool, note string) {
	own, latest := run.Workflow, name == client.Latest
	switch unique := !latest && (!run.FixedName || name == own.GetUid()); {
	case said.err != nil && unique:
		return true, ""
	case said.noServer:
		return true, noServerNote
	case status.Code(said.err) == codes.NotFound:
		return true, fmt.Sprintf("The server has no such workflow, so this is the run %s on this machine.", own.GetName())
	case said.err != nil:
	case own.GetCreatedAt().AsTime().After(said.workflow.GetCreatedAt().AsTime()):
		return false, fmt.Sprintf("warning: this is the server's workflow %s, which is older than the run %s on this machine. For that, add --local.",
			said.workflow.GetName(), own.GetName())
	case latest:
		return false, ""
	}
	return false, fmt.Sprintf("Asking the server. For the run %s on this machine, add --local.", own.GetName())
}

func chooseList(_ *Run, _ string, said answer) (local bool, note string) {
	switch {
	case said.noServer:
		return true, noServerNote
	case said.err != nil && status.Code(said.err) != codes.NotFound:
		return false, "Asking the server. For the runs on this machine, add --local."
	}
	return false, ""
}

// Listed gives the kept runs if `list` is to show them, and not the server's workflows.
func Listed(cmd *cobra.Command, g *cli.Globals) (workflows []*landfallv1.Workflow, local bool, _ error) {
	local, _ = cmd.Flags().GetBool(localFlag) // A command may lack it.
	if !local || cmd.Flags().Changed("server") {
		if run, _, err := meant(cmd, g, client.Latest, chooseList); run == nil {
			return nil, false, err
		}
	}
	for _, run := range All() {
		workflows = append(workflows, run.Current())
	}
	return workflows, true, nil
}

// Read gives read a session in which the run is the only workflow. Nothing is started, and nothing can be changed.
func (r *Run) Read(ctx context.Context, con cli.Console, read func(context.Context, cli.Session) error) (err error) {
	unreadable := func(err error) error {
		return fmt.Errorf("the run %s, which is kept in %s, cannot be read: %w", r.Workflow.GetName(), r.Dir, err)
	}
	lock, err := r.use()
	if err != nil {
		return unreadable(err)
	}
	defer lock.Close()
	slog.SetDefault(slog.New(render.NewLogHandler(con.Notices)))
	live := r.running()
	conn, shutdown, err := server.ReadLocal(ctx, r.Dir, live)
	if err != nil {
		return unreadable(err)
	}
	defer func() { err = errors.Join(err, shutdown()) }()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if live {
		go (&Run{Dir: r.Dir}).awaitKill(ctx, cancel)
	}
	g := *con.Globals
	g.Local, g.NamespaceFlag, con.Globals = true, r.Workflow.GetNamespace(), &g
	if err := read(ctx, cli.Session{Console: con, Client: client.New(conn)}); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

// awaitKill ends a reader's wait for a run that will never end.
func (r *Run) awaitKill(ctx context.Context, cancel context.CancelCauseFunc) {
	for r.running() {
		select {
		case <-ctx.Done():
			return
		case <-time.After(lookInterval):
		}
	}
	if r.read(); !client.Ended(r.Workflow.GetPhase()) {
		cancel(errors.New(server.KilledMessage))
	}
}
