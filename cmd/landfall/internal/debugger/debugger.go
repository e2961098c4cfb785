// Package debugger opens shells in steps: in a new pod that is made like a step's, or in the very container
// of a step that has just failed. Either way the pod is on this machine, and its executor serves the shell.
package debugger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/server"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/server/config"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/client"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager"
)

// longestCommand is how much of a step's command line is shown.
const longestCommand = 200

// Options say how to open a shell in a new pod.
type Options struct {
	// LocalOptions have the Secrets and ConfigMaps that the user has given. Its Context is asked for others.
	server.LocalOptions

	// Command is empty for the image's shell.
	Command   []string
	ShellFrom string
	// Artifacts are paths on this machine, by the input that each stands in for.
	Artifacts map[string]string
	// RanHere says that the workflow is one of `landfall run`.
	RanHere bool
}

// Open makes a pod like a step's, runs the shell in it, removes the pod, and returns the shell's exit code.
// It only reads from source.
func Open(ctx context.Context, con Console, source *client.Client, run *client.Run, choice Choice, options Options) (code int, err error) {
	step, err := getStep(ctx, source, run.Workflow, choice.Node)
	if err != nil {
		return 0, err
	}
	if err := options.Resolve(ctx); err != nil {
		return 0, err
	}
	plan, err := options.plan(ctx, step, choice.Container)
	if err != nil {
		return 0, usage.Wrap(err)
	}
	// From here on there is something to remove. In raw mode, Ctrl-C is a key like any other.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	brokenPipes := make(chan os.Signal, 1) // Catching these turns a closed output into failed writes.
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	defer signal.Stop(brokenPipes)
	options.Secrets, options.ConfigMaps, options.Context = plan.Secrets, plan.ConfigMaps, ""
	p, err := startPod(ctx, con, plan, run.Workflow.GetNamespace(), options.LocalOptions)
	if err != nil {
		return 0, cmp.Or(context.Cause(ctx), err)
	}
	defer func() { err = errors.Join(err, p.close()) }()
	if err := p.copyInputs(ctx, source, run, options.Artifacts); err != nil {
		return 0, err
	}
	offer, err := p.awaitOffer(ctx)
	if err != nil {
		return 0, err
	}
	if len(options.Command) == 0 && offer.GetSurroundings().GetShellPath() == "" {
		return 0, fmt.Errorf("the image %s has no shell: add --shell-from busybox:musl to bring one in, "+
			"or run a program of the image with -- COMMAND, or the step's own with -- %s", plan.Image, startup.RerunName)
	}
	options.introduce(con, run, choice, step, plan, offer)
	con.Notices.Hold(func() { code, err = con.attach(ctx, offer, options.Command) })
	return code, err
}

func getStep(ctx context.Context, source *client.Client, workflow *landfallv1.Workflow, node *landfallv1.Node) (*landfallv1.Step, error) {
	response, err := source.Workflows.GetStep(ctx, &landfallv1.GetStepRequest{
		Namespace: workflow.GetNamespace(), Name: workflow.GetName(), Uid: workflow.GetUid(), NodeId: node.GetId(),
	})
	if status.Code(err) == codes.Unimplemented {
		err = errors.New("the server is of a release that cannot describe a step: upgrade it")
	}
	return response.GetStep(), err
}

func (o Options) plan(ctx context.Context, step *landfallv1.Step, container string) (*podmanager.ShellPlan, error) {
	file, err := config.Load(o.ConfigFile)
	if err != nil {
		return nil, err
	}
	request := podmanager.ShellRequest{
		Step: step, Container: container, RanHere: o.RanHere, TrustsHost: len(o.Allow) > 0, HasContainers: o.Runtime == server.DockerRuntime,
		ShellFrom: o.ShellFrom, Supplied: slices.Sorted(maps.Keys(o.Artifacts)),
	}
	if o.ShellFrom != "" && !request.HasContainers {
		return nil, fmt.Errorf("--shell-from names an image, and the %s runtime has none", o.Runtime)
	}
	return podmanager.PlanShell(ctx, request, file.PodManagerConfig, podmanager.ShellSources{Secrets: o.Secrets, ConfigMaps: o.ConfigMaps, KubeContext: o.Context})
}

// introduce says where the shell is, and how that differs from where the step ran.
func (o Options) introduce(con Console, run *client.Run, choice Choice, step *landfallv1.Step, plan *podmanager.ShellPlan, offer server.Offer) {
	where := "in " + plan.Image
	if o.Runtime != server.DockerRuntime {
		where = fmt.Sprintf("with this machine's programs: the %s runtime does not use the image %s", o.Runtime, plan.Image)
	}
	lines := []string{fmt.Sprintf("Debugging %s, %s.", describe(run, choice.Node, plan.Container), where), choice.Note}
	if others := plan.Others(); len(others) > 0 {
		lines = append(lines, "These containers of the step have been started too: "+strings.Join(others, ", ")+".")
	}
	if changed := step.GetChanged(); len(changed) > 0 {
		lines = append(lines, "A tag has had another value since the step started, which changes "+strings.Join(changed, " and ")+".")
	}
	missing := slices.Clone(plan.Missing)
	for _, daemon := range daemonsOf(run, choice.Node) {
		missing = append(missing, "the daemon "+daemon+": it is not started here (`run --debug` opens a shell while it runs)")
	}
	if report := offer.GetReport(); report.GetCause() != landfallv1.Cause_CAUSE_UNSPECIFIED {
		missing = append(missing, "what comes before the command: "+report.GetMessage())
	}
	for i, text := range missing {
		if i == 0 {
			lines = append(lines, "Not in place:")
		}
		lines = append(lines, "  "+text)
	}
	if plan.LacksObjects {
		lines = append(lines, "Secrets and ConfigMaps come from files that you give with -f, or from a cluster that you name with --context.")
	}
	if len(o.Command) == 0 && con.HasTerminal() {
		lines = append(lines, howToRerun(offer.GetSurroundings()), "Type `exit` to leave. Nothing that you do here changes the workflow.")
	}
	say(con.Console, lines...)
}

func describe(run *client.Run, node *landfallv1.Node, container string) string {
	text := "step " + nameOf(run, node)
	if container != "main" {
		text = "container " + container + " of " + text
	}
	return text
}

func howToRerun(around *executorv1.Surroundings) string {
	line := []rune(startup.ShellLine(around.GetCommand()...))
	if len(line) > longestCommand {
		line = append(line[:longestCommand], []rune("...")...)
	}
	return fmt.Sprintf("Type `%s` to run the step's command: %s", startup.RerunName, cmp.Or(string(line), "(it has none)"))
}

// say leaves out empty lines.
func say(con cli.Console, lines ...string) {
	for _, line := range lines {
		if line != "" {
			fmt.Fprintln(con.Stderr, render.Clean(line))
		}
	}
}
