package attempt

import (
	"cmp"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// mainName is the container that stands for the step.
const mainName = "main"

func (s State) mains() []*container {
	return slices.DeleteFunc(slices.Clone(s.Containers), func(c *container) bool { return !isMain(c) })
}

// HasSeveralMains reports whether containers may have to wait for each other.
func (s State) HasSeveralMains() bool { return len(s.mains()) > 1 }

// commandEnding is nil until the container's command has ended, or is known never to start.
func (s State) commandEnding(c *container) *orchestratorv1.Ending {
	if c == nil || c.CommandEnding != nil || isOpen(c) {
		return c.GetCommandEnding()
	}
	o := s.containerOutcome(c)
	return &orchestratorv1.Ending{Cause: o.cause, Message: o.message, Outputs: &landfallv1.Values{ExitCode: exitCode(c)}, FinishedAt: c.EndedAt}
}

// startReadyCommands starts the commands whose dependencies have all succeeded.
func (s State) startReadyCommands(now time.Time) {
	isOutstanding := func(name string) bool {
		ending := s.commandEnding(s.container(name))
		return ending == nil || ending.Cause != causeNone
	}
	for _, c := range s.Containers {
		if isLive(c) && c.StartedAt == nil && !s.stopping() && !slices.ContainsFunc(c.After, isOutstanding) {
			c.StartedAt = timestamppb.New(now)
		}
	}
}

// MayStart says whether a container's command may start. While the attempt is stopping nothing is
// attributed to a dependency: the executor is about to be told to stop.
func (s State) MayStart(session *executorv1.Session) (*executorv1.AwaitTurnResponse, error) {
	if _, err := s.ShouldStop(session); err != nil || s.stopping() {
		return &executorv1.AwaitTurnResponse{}, err
	}
	c := s.container(session.GetContainer())
	for _, name := range c.After {
		if ending := s.commandEnding(s.container(name)); ending.GetCause() != causeNone {
			failed := &executorv1.FailedDependency{Container: name, ExitCode: cmp.Or(ending.GetOutputs().GetExitCode(), 1)}
			return &executorv1.AwaitTurnResponse{Failed: failed}, nil
		}
	}
	return &executorv1.AwaitTurnResponse{Start: c.StartedAt != nil}, nil
}

// CommandEnded says that an executor's command has ended, though it has yet to read the outputs.
type CommandEnded struct{ *executorv1.AwaitOthersRequest }

func (e CommandEnded) apply(s State, now time.Time) error {
	if _, err := s.ShouldStop(e.GetSession()); err != nil {
		return err
	}
	if c, report := s.container(e.GetSession().GetContainer()), e.GetReport(); s.commandEnding(c) == nil {
		c.CommandEnding = &orchestratorv1.Ending{
			Cause: report.GetCause(), Message: report.GetMessage(), FinishedAt: timestamppb.New(now),
			Outputs: &landfallv1.Values{ExitCode: new(report.GetOutputs().GetExitCode())},
		}
	}
	return nil
}

// CommandsEnded reports whether no main container can write an output any more.
func (s State) CommandsEnded() bool {
	return s.Ended() || !s.has(func(c *container) bool { return isMain(c) && s.commandEnding(c) == nil })
}

func (s State) containerSnapshots() (snapshots []*orchestratorv1.ContainerSnapshot) {
	mains := s.mains()
	if len(mains) == 1 && mains[0].Name == mainName {
		return nil
	}
	for _, c := range mains {
		snapshots = append(snapshots, &orchestratorv1.ContainerSnapshot{Name: c.Name, StartedAt: c.StartedAt, Ending: s.commandEnding(c)})
	}
	return snapshots
}
