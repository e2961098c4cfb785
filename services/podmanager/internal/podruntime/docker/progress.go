package docker

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/executor/startup"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/docker/manifest"
)

// progress is how far a pod has come. Its methods do no I/O.
type progress struct {
	// Began is when the pod got its turn.
	Began time.Time
	// Started has the containers that have been started, by name.
	Started map[string]status
	// Passed has the keys of the hooks that have passed.
	Passed map[string]bool
	IP     string
	// Anonymous names the containers' anonymous volumes, which `docker rm` would leave behind.
	Anonymous []string
	// Failure is the first reason that was found to end the whole pod.
	Failure *failure
}

type failure struct {
	Cause   landfallv1.Cause
	Message string
}

// status is what was last seen of a container.
type status struct {
	Running bool
	// Removed says that someone else has removed it, and Lost that it ended while the engine was down.
	Removed, Lost bool
	Code          int
	OOMKilled     bool
	FinishedAt    time.Time
	// LastLine is the end of the output of a setup or init container that failed.
	LastLine string
}

const (
	exitKilled     = 137
	exitTerminated = 143
	// exitUnknown is Docker's code for a container that it finds dead when it starts.
	exitUnknown = 255
)

func (p *progress) fail(cause landfallv1.Cause, message string) {
	if p.Failure == nil {
		p.Failure = &failure{Cause: cause, Message: strings.ToValidUTF8(message, "\uFFFD")}
	}
}

// ended notes a container's end, and fails the pod if that cannot go on without it.
func (p *progress) ended(c manifest.Container, s status) {
	p.Started[c.Name] = s
	switch {
	case s.Removed:
		p.fail(landfallv1.Cause_CAUSE_POD_DELETED, podruntime.DeletedMessage)
	case s.Lost:
		p.fail(landfallv1.Cause_CAUSE_NODE_LOST, "the container engine stopped, or was restarted, while the step ran")
	case c.Role == manifest.Pause:
		p.fail(landfallv1.Cause_CAUSE_POD_DELETED, "the container that held the pod's network was stopped")
	case s.Code == 0:
	case c.Role == manifest.Init && s.OOMKilled:
		p.fail(landfallv1.Cause_CAUSE_INIT_CONTAINER, fmt.Sprintf("OOMKilled (exit code %d): init container %q ran out of memory; raise its memory limit", s.Code, c.Name))
	case c.Role == manifest.Init:
		p.fail(landfallv1.Cause_CAUSE_INIT_CONTAINER, fmt.Sprintf("init container %q exited with code %d%s", c.Name, s.Code, s.quote()))
	case c.Role == manifest.Setup:
		p.fail(setupCause(s.Code), fmt.Sprintf("the pod's volumes could not be prepared (exit code %d)%s", s.Code, s.quote()))
	}
}

func setupCause(code int) landfallv1.Cause {
	switch code {
	case startup.ExitUnreachable:
		return landfallv1.Cause_CAUSE_COLLECTOR_UNREACHABLE
	case exitKilled, exitTerminated:
		return landfallv1.Cause_CAUSE_EXECUTOR_LOST
	}
	return landfallv1.Cause_CAUSE_POD_REFUSED
}

func (s status) quote() string {
	if s.LastLine == "" {
		return ""
	}
	return ": " + s.LastLine
}

// letsNextStart reports whether a container has come as far as it must before the next one starts.
func (p *progress) letsNextStart(c manifest.Container) bool {
	s, started := p.Started[c.Name]
	switch {
	case !started:
		return false
	case c.Role == manifest.Setup || c.Role == manifest.Init:
		return !s.Running
	case c.Role == manifest.NativeSidecar:
		return p.hasPassed(c, postStart) && p.hasPassed(c, startupProbe)
	}
	return !s.Running || p.hasPassed(c, postStart)
}

func (p *progress) hasPassed(c manifest.Container, kind hookKind) bool {
	return !kind.isIn(c) || p.Passed[kind.key(c)]
}

// isOver reports whether none of the user's commands runs or will run, native sidecars apart.
func (p *progress) isOver(all []manifest.Container) bool {
	return !slices.ContainsFunc(all, func(c manifest.Container) bool {
		s, started := p.Started[c.Name]
		return (c.Role == manifest.Declared || c.Role == manifest.Init) && (s.Running || !started && p.Failure == nil)
	})
}

func (p *progress) state(name string, all []manifest.Container) *collectorv1.PodState {
	state := &collectorv1.PodState{Name: name, Ip: p.IP, HostNodeName: hostName()}
	for _, c := range all {
		if s, started := p.Started[c.Name]; started && !s.Running && c.Role == manifest.Declared {
			state.Exits = append(state.Exits, p.exit(c.Name, s))
		} else if s.Running && c.Role == manifest.Init {
			state.Initializing = true
		}
	}
	switch over := p.isOver(all); {
	case p.Failure != nil && over:
		state.Stage, state.Cause, state.Message = collectorv1.PodStage_POD_STAGE_DEAD, p.Failure.Cause, p.Failure.Message
	case p.Failure != nil:
		state.Stage, state.Cause, state.Message = collectorv1.PodStage_POD_STAGE_LEAVING, p.Failure.Cause, p.Failure.Message
	case over:
		state.Stage, state.Cause, state.Message = collectorv1.PodStage_POD_STAGE_DEAD, landfallv1.Cause_CAUSE_EXECUTOR_LOST, "the pod has finished"
		if i := slices.IndexFunc(state.Exits, func(e *collectorv1.ContainerExit) bool { return e.GetExitCode() != 0 }); i >= 0 {
			state.Cause, state.Message = state.Exits[i].GetCause(), state.Exits[i].GetMessage()
		}
	default:
		state.Stage, state.Message = p.stage(all)
		state.Ready = state.GetStage() == collectorv1.PodStage_POD_STAGE_RUNNING && !slices.ContainsFunc(all, p.isUnready)
	}
	return state
}

// stage is for a pod that lives.
func (p *progress) stage(all []manifest.Container) (collectorv1.PodStage, string) {
	next := slices.IndexFunc(all, func(c manifest.Container) bool { _, started := p.Started[c.Name]; return !started })
	switch {
	case next < 0:
		return collectorv1.PodStage_POD_STAGE_RUNNING, ""
	case next == 0 || p.letsNextStart(all[next-1]):
		return collectorv1.PodStage_POD_STAGE_STARTING, ""
	case all[next-1].Role == manifest.Setup:
		return collectorv1.PodStage_POD_STAGE_PREPARING, "its volumes and input artifacts are being prepared"
	case all[next-1].Role == manifest.Init:
		return collectorv1.PodStage_POD_STAGE_PREPARING, fmt.Sprintf("init container %q is running", all[next-1].Name)
	}
	// This has a deadline, since a sidecar whose startup probe fails is restarted for ever.
	return collectorv1.PodStage_POD_STAGE_STARTING, fmt.Sprintf("container %q has yet to pass its startup probe or postStart hook", all[next-1].Name)
}

func (p *progress) isUnready(c manifest.Container) bool {
	ready := p.Started[c.Name].Running && p.hasPassed(c, postStart) && p.hasPassed(c, startupProbe) && p.hasPassed(c, readinessProbe)
	return !ready && (c.Role == manifest.Declared || c.Role == manifest.NativeSidecar)
}

// exit has the causes and the words that a pod on Kubernetes gets, which retry expressions match.
func (p *progress) exit(name string, s status) *collectorv1.ContainerExit {
	exit := &collectorv1.ContainerExit{Container: name, ExitCode: int64(s.Code), FinishedAt: timestamppb.New(s.FinishedAt)}
	switch {
	case s.OOMKilled && s.Code != 0:
		exit.Cause, exit.Message = landfallv1.Cause_CAUSE_OOM_KILLED, fmt.Sprintf("%s: OOMKilled (exit code %d)", name, s.Code)
	case p.Failure != nil:
		exit.Cause, exit.Message = p.Failure.Cause, p.Failure.Message
	case s.Code != 0:
		exit.Cause, exit.Message = landfallv1.Cause_CAUSE_EXIT_CODE, fmt.Sprintf("%s: Error (exit code %d)", name, s.Code)
	default:
		exit.Cause, exit.Message = landfallv1.Cause_CAUSE_EXECUTOR_LOST, fmt.Sprintf("container %q exited with code 0", name)
	}
	return exit
}
