package debugger

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/server"
	"github.com/landfall-workflows/landfall/pkg/api/explain"
	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// logTimeout is how long a shell waits for the failed step's last lines to be shown.
const logTimeout = 2 * time.Second

// FirstFailure opens one shell for a run of this process, at the first failure that no retry or continueOn takes up.
type FirstFailure struct {
	con Console
	// taken says that some container has had the shell.
	taken atomic.Bool

	// These are set when displayed is closed.
	displayed chan struct{}
	ctx       context.Context
	api       *client.Client
	workflow  *landfallv1.Workflow

	mu sync.Mutex
	// lastLines has the line of each container that was shown last.
	lastLines map[[2]string]*landfallv1.LogLine
}

// NewFirstFailure does nothing until it is armed. Its shell writes to standard error, since standard output may be for a program.
func NewFirstFailure(con cli.Console) *FirstFailure {
	con.Stdout = con.Stderr
	return &FirstFailure{con: NewConsole(con), displayed: make(chan struct{}), lastLines: map[[2]string]*landfallv1.LogLine{}}
}

// Arm has failures offered, unless there is no terminal from which to leave a shell. It returns what others
// must read in place of standard input.
func (f *FirstFailure) Arm(options *server.LocalOptions) io.Reader {
	if f.con.HasTerminal() {
		options.Debugger = f.take
	} else {
		say(f.con.Console, "--debug opens no shell, since there is no terminal.")
	}
	return f.con.Keyboard
}

// Observer is for the watch that displays the run. A shell waits for that display, so that it can hold it still.
func (f *FirstFailure) Observer(ctx context.Context, api *client.Client) func(client.Update) {
	return func(update client.Update) {
		if f.workflow == nil {
			f.ctx, f.api, f.workflow = ctx, api, update.Workflow
			close(f.displayed)
		}
	}
}

// Shown takes each line of the logs, once the display has it.
func (f *FirstFailure) Shown(line *landfallv1.LogLine) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lastLines[[2]string{line.GetPodName(), line.GetContainer()}] = line
}

func (f *FirstFailure) take(offer server.Offer) {
	// An image with no shell is left to Finish.
	if f.taken.Load() || offer.GetSurroundings().GetShellPath() == "" {
		return
	}
	if absorbed, _ := offer.Absorbed(); absorbed || f.taken.Swap(true) { // In doubt, the user gets the shell.
		return
	}
	select {
	case <-f.displayed:
	case <-offer.Stream.Context().Done():
		return
	}
	if err := f.open(f.ctx, offer); err != nil {
		fmt.Fprintln(f.con.Notices, f.con.Explain(err))
	}
}

func (f *FirstFailure) open(ctx context.Context, offer server.Offer) error {
	run, err := f.api.Get(ctx, f.workflow.GetNamespace(), f.workflow.GetName())
	if err != nil {
		return err
	}
	var node *landfallv1.Node
	for _, n := range run.Nodes {
		if explain.LastAttempt(n).GetId() == offer.GetSession().GetAttemptId() {
			node = n
		}
	}
	container := offer.GetSession().GetContainer()
	f.awaitLog(ctx, &landfallv1.LogFilter{PodName: explain.LastAttempt(node).GetPodName(), Container: container, TailLines: new(int64(1))})
	f.con.Notices.Hold(func() {
		fmt.Fprintln(f.con.Stderr)
		say(f.con.Console,
			fmt.Sprintf("Debugging %s, which has failed: %s", describe(run, node, container), offer.GetReport().GetMessage()),
			"This shell is in the step's own container, with all that it has written. Other steps go on meanwhile.",
			howToRerun(offer.GetSurroundings()),
			"Type `exit` to let the step end. It fails whatever you do here.")
		_, err = f.con.attach(ctx, offer, nil)
	})
	return err
}

// awaitLog lets the lines that explain the failure come before the prompt. They are stored already.
func (f *FirstFailure) awaitLog(ctx context.Context, last *landfallv1.LogFilter) {
	ctx, cancel := context.WithTimeout(ctx, logTimeout)
	defer cancel()
	isShown := func(line *landfallv1.LogLine) bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		return proto.Equal(f.lastLines[[2]string{line.GetPodName(), line.GetContainer()}], line)
	}
	for line, err := range f.api.ReadLogs(ctx, &landfallv1.ReadLogsRequest{Namespace: f.workflow.GetNamespace(), Name: f.workflow.GetName(), Filter: last}) {
		for err == nil && ctx.Err() == nil && !isShown(line) {
			time.Sleep(5 * time.Millisecond)
		}
	}
}

// needNoShell are the causes that have nothing to do with what is in a container, or that would fail a new one too.
var needNoShell = []landfallv1.Cause{
	landfallv1.Cause_CAUSE_CANCELLED, landfallv1.Cause_CAUSE_IMAGE, landfallv1.Cause_CAUSE_POD_REFUSED, landfallv1.Cause_CAUSE_INVALID_SPEC,
}

// HasFailedStep reports whether a run has failed in a step that a shell could explain.
func HasFailedStep(run *client.Run) bool {
	if !client.EndedBadly(run.Workflow.GetPhase()) || run.Workflow.GetShutdown() != landfallv1.Shutdown_SHUTDOWN_UNSPECIFIED {
		return false
	}
	choice, err := Choose(run, "")
	n := choice.Node
	return err == nil && len(n.GetAttempts()) > 0 && n.GetType() == landfallv1.NodeType_NODE_TYPE_POD && !slices.Contains(needNoShell, n.GetCause())
}

// Finish is for a run that has ended. If it failed and no container could be held, as after a timeout or in
// an init container, it opens the shell in a new pod.
func (f *FirstFailure) Finish(ctx context.Context, api *client.Client, run *client.Run, options server.LocalOptions) {
	if f.taken.Load() || !f.con.HasTerminal() || !HasFailedStep(run) {
		return
	}
	choice, _ := Choose(run, "")
	fmt.Fprintln(f.con.Stderr)
	say(f.con.Console, "The step's own container could not be held, so this is a new one, without what the step wrote.")
	local := server.LocalOptions{RuntimeOptions: options.RuntimeOptions, Secrets: options.Secrets, ConfigMaps: options.ConfigMaps, ConfigFile: options.ConfigFile}
	local.Context = "" // It was given for resource steps, and not to read Secrets with.
	if _, err := Open(ctx, f.con, api, run, choice, Options{LocalOptions: local, RanHere: true}); err != nil {
		say(f.con.Console, f.con.Explain(err))
	}
}
