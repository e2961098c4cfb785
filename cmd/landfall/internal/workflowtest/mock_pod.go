package workflowtest

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/testfile"
	"github.com/landfall-workflows/landfall/executor"
	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/executor/toolbox"
	"github.com/landfall-workflows/landfall/pkg/spec"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/collector"
	"github.com/landfall-workflows/landfall/services/podmanager"
)

// mockEnding is the ending that a mock gives one pod.
type mockEnding struct {
	testfile.Ending

	field string
	// forEvery says that it serves any step, and so may have more than this one needs.
	forEvery bool
}

// mockPod plays a kubelet and the pod's executors. It only says what happens; the attempt decides what follows.
type mockPod struct {
	podmanager.SimulatedPod

	trial   *trial
	name    string
	ending  mockEnding
	attempt *collector.SimulatedAttempt
	daemon  bool
	action  *spec.Template

	// live are the containers whose executors have claimed, and can still report. Each is true once its command runs.
	live map[string]bool
	// told is the version that the engine has, and due the time for which a tick has been scheduled.
	told int64
	due  time.Time
	// stuck is why a resource step never ends.
	stuck error
}

func (t *trial) launchMock(launch *podmanagerv1.Launch, n *landfallv1.Node, ending mockEnding) {
	built, err := podmanager.SimulatePod(launch, t.run.Workflow().Namespace, t.Config.PodManagerConfig)
	p := &mockPod{
		SimulatedPod: built, trial: t, name: n.Name, ending: ending, live: map[string]bool{}, action: actionOf(launch), daemon: ptr.Deref(t.run.Template(n.Id).Daemon, false),
		attempt: collector.SimulateAttempt(launch, built.Tasks, t.Config.CollectorConfig, t.run.Now),
	}
	t.pods[launch.AttemptId] = p
	if err != nil {
		p.after(0, func(context.Context) {
			p.attempt.Cancel(&podmanagerv1.Stop{Cause: landfallv1.Cause_CAUSE_INVALID_SPEC, Message: err.Error()})
		})
		return
	}
	p.checkFit(t.steps.title(n))
	if ending.Pending > 0 {
		p.after(0, func(context.Context) {
			p.attempt.Observe(&collectorv1.PodState{Name: p.Pod.Name, Stage: collectorv1.PodStage_POD_STAGE_QUEUED, NoRoom: true})
		})
	}
	p.after(ending.Pending, func(context.Context) { p.initialize(0) })
}

// after lets something happen to the pod, and then all that follows from it.
func (p *mockPod) after(delay testfile.Duration, happen func(context.Context)) {
	p.afterIn("", delay, happen)
}

// afterIn is for what happens in one container.
func (p *mockPod) afterIn(container string, delay testfile.Duration, happen func(context.Context)) {
	p.trial.after(p.name+"."+container, delay, func(ctx context.Context) error {
		if p.attempt.Snapshot().GetEnding() != nil {
			return nil
		}
		happen(ctx)
		return p.proceed(ctx)
	})
}

func (p *mockPod) stop(ctx context.Context, order *podmanagerv1.Stop) error {
	p.attempt.Cancel(order)
	return p.proceed(ctx)
}

func (p *mockPod) observe(stage collectorv1.PodStage, ready bool) {
	p.attempt.Observe(&collectorv1.PodState{Name: p.Pod.Name, HostNodeName: p.Pod.Spec.NodeName, Ip: cmp.Or(p.ending.IP, "10.0.0.1"), Stage: stage, Ready: ready})
}

func (p *mockPod) suffer(trouble podmanager.Trouble) {
	p.attempt.Observe(p.State(trouble, p.trial.run.Now()))
}

// initialize runs the init containers from one on, and then starts the pod.
func (p *mockPod) initialize(from int) {
	for i, container := range p.Pod.Spec.InitContainers[from:] {
		exit, given := p.ending.Containers[container.Name]
		if !given {
			continue
		}
		p.observe(collectorv1.PodStage_POD_STAGE_PREPARING, false)
		p.after(ptr.Deref(exit.Duration, 0), func(context.Context) {
			if ptr.Deref(exit.ExitCode, 0) == 0 && exit.Cause == 0 {
				p.initialize(from + i + 1)
			} else {
				p.failInit(container.Name, exit)
			}
		})
		return
	}
	p.start()
}

func (p *mockPod) failInit(name string, exit testfile.Exit) {
	code := int32(ptr.Deref(exit.ExitCode, 1)) //nolint:gosec // as Kubernetes has the codes of Windows
	p.suffer(podmanager.Trouble{Cause: landfallv1.Cause_CAUSE_INIT_CONTAINER, Detail: exit.Message, InitContainer: name, ExitCode: code})
}

func (p *mockPod) start() {
	e := p.ending
	switch cause := landfallv1.Cause(e.Cause); cause {
	case landfallv1.Cause_CAUSE_IMAGE, landfallv1.Cause_CAUSE_START_BLOCKED:
		p.suffer(podmanager.Trouble{Cause: cause, Detail: e.Message})
	case landfallv1.Cause_CAUSE_POD_REFUSED, landfallv1.Cause_CAUSE_OS_MISMATCH:
		p.suffer(podmanager.Trouble{Cause: cause, Detail: cmp.Or(e.Message, "the mock refuses the pod")})
	case landfallv1.Cause_CAUSE_INIT_CONTAINER:
		name := "injected"
		if all := p.Pod.Spec.InitContainers; len(all) > 0 {
			name = all[0].Name
		}
		p.failInit(name, e.Exit)
	case landfallv1.Cause_CAUSE_COLLECTOR_UNREACHABLE:
		p.observe(collectorv1.PodStage_POD_STAGE_RUNNING, false)
	default:
		p.observe(collectorv1.PodStage_POD_STAGE_RUNNING, e.ExitCode == nil && e.Cause == 0 || ptr.Deref(e.Duration, 0) > 0)
		for _, task := range p.Tasks {
			p.attempt.Claim(task.Container)
			p.live[task.Container] = false
		}
		if e.Cause.StrikesPod() {
			p.after(ptr.Deref(e.Duration, 0), func(context.Context) { p.strike(cause) })
		}
	}
}

// strike ends a pod that runs, from outside.
func (p *mockPod) strike(cause landfallv1.Cause) {
	switch cause {
	case landfallv1.Cause_CAUSE_NODE_LOST:
		silent := slices.Sorted(maps.Keys(p.live))
		clear(p.live)
		p.after(testfile.Duration(p.attempt.Lease()), func(context.Context) { p.attempt.Tick(silent...) })
		return
	case landfallv1.Cause_CAUSE_EXECUTOR_LOST:
		clear(p.live)
	default:
		for _, task := range p.Tasks {
			p.report(task, executor.SimulatedCommand{Cause: landfallv1.Cause_CAUSE_INTERRUPTED, ExitCode: ptr.Deref(p.ending.ExitCode, 0)})
		}
	}
	if cause != landfallv1.Cause_CAUSE_INTERRUPTED {
		p.suffer(podmanager.Trouble{Cause: cause, Detail: p.ending.Message})
	}
}

func (p *mockPod) report(task *executorv1.Task, command executor.SimulatedCommand) {
	if _, live := p.live[task.Container]; !live {
		return
	}
	delete(p.live, task.Container)
	report := command.Report(task)
	if p.attempt.Report(task.Container, report); report.Cause == landfallv1.Cause_CAUSE_OUTPUT && command.Cause != report.Cause {
		p.noteMissingOutputs()
	}
	for _, stored := range report.GetOutputs().GetArtifacts() {
		content := p.ending.Outputs.Artifacts[stored.Name] // A log is empty.
		p.trial.artifacts.add(locationOf(stored), &storedArtifact{content: &content, output: stored})
	}
}

// proceed has the executors do what the attempt tells them, and then tells the engine.
func (p *mockPod) proceed(ctx context.Context) error {
	for live := -1; live != len(p.live); {
		live = len(p.live)
		// Sidecars come first, so that one that fails at once is not stopped before.
		for _, sidecars := range []bool{true, false} {
			for _, task := range p.Tasks {
				if running, live := p.live[task.Container]; live && sidecars == (task.Role == executorv1.Role_ROLE_SIDECAR) {
					p.obey(ctx, task, running)
				}
			}
		}
	}
	if due := p.attempt.Due(); !due.IsZero() && !due.Equal(p.due) {
		p.due = due
		p.after(testfile.Duration(due.Sub(p.trial.run.Now())), func(context.Context) { p.attempt.Tick() })
	}
	snapshot := p.attempt.Snapshot()
	if snapshot.Version == p.told {
		return nil
	}
	p.told = snapshot.Version
	return p.trial.run.Update(ctx, snapshot)
}

func (p *mockPod) obey(ctx context.Context, task *executorv1.Task, running bool) {
	switch turn, stop := p.attempt.Turn(task.Container); {
	case stop:
		p.report(task, executor.SimulatedCommand{Cause: landfallv1.Cause_CAUSE_CANCELLED})
	case turn.GetFailed() != nil:
		p.report(task, executor.SimulatedCommand{Dependency: turn.GetFailed()})
	case turn.GetStart() && !running:
		p.live[task.Container] = true
		command, takes := p.command(ctx, task)
		p.afterIn(task.Container, takes, func(context.Context) { p.report(task, command) })
	}
}

// exitOf gives a container's own exit, or else the mock's if the container stands for the step.
func (p *mockPod) exitOf(task *executorv1.Task) testfile.Exit {
	exit, own := p.ending.Containers[task.Container]
	hasMain := slices.ContainsFunc(p.Tasks, func(t *executorv1.Task) bool { return t.Container == spec.MainContainer })
	sidecar := task.Role == executorv1.Role_ROLE_SIDECAR
	if !own && !sidecar && (task.Container == spec.MainContainer || !hasMain) {
		if exit = p.ending.Exit; exit.Cause.StrikesPod() {
			return testfile.Exit{Duration: new(testfile.Forever)}
		}
	}
	if (sidecar || p.daemon) && exit == (testfile.Exit{}) {
		exit.Duration = new(testfile.Forever)
	}
	return exit
}

// command says what a container's command does, and how long that takes.
func (p *mockPod) command(ctx context.Context, task *executorv1.Task) (executor.SimulatedCommand, testfile.Duration) {
	exit, outputs := p.exitOf(task), p.ending.Outputs
	for _, input := range task.GetArtifacts().GetInputs() {
		if err := p.trial.artifacts.lacks(input.GetArtifact()); err != nil {
			return executor.SimulatedCommand{Cause: landfallv1.Cause_CAUSE_INPUT, Detail: err.Error()}, 0
		}
	}
	command := executor.SimulatedCommand{
		ExitCode: ptr.Deref(exit.ExitCode, 0), Cause: landfallv1.Cause(exit.Cause), Detail: cmp.Or(exit.Message, "the mock says so"),
		Stdout: string(ptr.Deref(outputs.Result, "")), Parameters: map[string]string{}, Artifacts: map[string]bool{},
	}
	if command.Cause == landfallv1.Cause_CAUSE_EXIT_CODE {
		command.ExitCode = cmp.Or(command.ExitCode, 1)
	}
	for name, value := range outputs.Parameters {
		command.Parameters[name] = string(value)
	}
	for name := range outputs.Artifacts {
		command.Artifacts[name] = true
	}
	takes := ptr.Deref(exit.Duration, 0)
	switch failed := command.ExitCode != 0 || command.Cause == landfallv1.Cause_CAUSE_OOM_KILLED; {
	case task.Action && (failed || command.Cause != 0):
		command.Action = startup.Outcome{Failure: exit.Message, Result: (*string)(outputs.Result)}
	case task.Action:
		return p.act(ctx, command, exit)
	case failed && task.Retries > 0: // A container set runs it again.
		again := float64(task.Retries) * (float64(takes) + float64(task.RetryPause.AsDuration()))
		takes = testfile.Duration(min(float64(takes)+again, float64(testfile.Forever/2)))
	}
	return command, takes
}

// act gives an http, resource or data template the mock's answer.
func (p *mockPod) act(ctx context.Context, command executor.SimulatedCommand, exit testfile.Exit) (executor.SimulatedCommand, testfile.Duration) {
	e := p.ending
	action := toolbox.SimulatedAction{Takes: time.Duration(ptr.Deref(exit.Duration, 0)), Object: []byte(e.Object), Keys: e.Keys, Given: startup.Outcome{Failure: exit.Message}}
	if p.action.Resource == nil {
		action.Given.Result = &command.Stdout
	}
	if e.Keys == nil && e.Outputs.Result == nil {
		action.Keys = []string{}
	}
	for name, value := range command.Parameters {
		action.Given.Parameters = append(action.Given.Parameters, startup.Parameter{Name: name, Value: value})
	}
	if r := e.Response; r != nil {
		action.Response, action.Body = &http.Response{StatusCode: cmp.Or(r.StatusCode, http.StatusOK), Header: http.Header{}}, string(r.Body)
		for name, value := range r.Headers {
			action.Response.Header.Set(name, string(value))
		}
	}
	var takes time.Duration
	if command.Action, takes, p.stuck = action.Outcome(ctx, p.action); p.stuck != nil {
		return command, testfile.Forever
	}
	if command.Action.Failure != "" {
		command.ExitCode = toolbox.ExitFailure
	}
	return command, testfile.Duration(takes)
}
