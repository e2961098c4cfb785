package attempt

import (
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Pause is an executor's word that it waits for a person, or no longer does.
type Pause struct{ *executorv1.SetPauseRequest }

func (e Pause) apply(s State, now time.Time) error {
	if _, err := s.ShouldStop(e.GetSession()); err != nil {
		return err
	}
	c := s.container(e.GetSession().GetContainer())
	if e.GetPause().GetMessage() != c.Pause.GetMessage() {
		c.Pause, c.PausedAt = e.GetPause(), timestamppb.New(now)
	}
	return nil
}

func isPaused(c *container) bool { return isOpen(c) && c.Pause != nil }

// waitForPerson tells of one paused container at a time. Its lease runs as it does under a command.
func (s State) waitForPerson() wait {
	c := s.Containers[slices.IndexFunc(s.Containers, isPaused)]
	w := wait{reason: landfallv1.WaitReason_WAIT_REASON_PAUSED, text: c.Pause.GetMessage(), next: c.Pause.GetNext(), since: c.PausedAt.AsTime()}
	if c.Pause.GetShell() {
		w.reason = landfallv1.WaitReason_WAIT_REASON_SHELL
	}
	return w
}
