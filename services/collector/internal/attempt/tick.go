package attempt

import (
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/platform/fault"
)

// Tick is the passing of time. Only it and Silence make anything run out.
type Tick struct {
	// ResumedAt is when Landfall last came back after being down.
	ResumedAt time.Time
	// Silent names the containers whose leases have run out.
	Silent []string
}

func (e Tick) apply(s State, now time.Time) error {
	if s.Ended() {
		return nil
	}
	// An attempt's own long lease allows a long silence, but delays none of its deadlines.
	if until := e.ResumedAt.Add(s.Limits.Lease); now.Before(until) {
		s.HeldUntil = timestamppb.New(until)
	} else if !now.Before(e.ResumedAt.Add(s.Lease.AsDuration())) {
		s.endIfSilent(e.Silent, now)
	}
	if w := s.wait(); !s.Ended() && !w.until.IsZero() && !now.Before(w.until) {
		s.end(s.outcomeIfEndedNow(w.expiry), now)
	}
	return nil
}

// Silence says that a collector has waited a whole lease for a heartbeat of the container's executor, and got none.
type Silence struct{ Container string }

func (e Silence) apply(s State, now time.Time) error {
	s.endIfSilent([]string{e.Container}, now)
	return nil
}

func (s State) endIfSilent(silent []string, now time.Time) {
	for _, name := range silent {
		if c := s.container(name); c != nil && isLive(c) && !s.Ended() && !fault.Hit(fault.NoLease) {
			s.end(s.outcomeIfEndedNow(s.silence(c)), now)
		}
	}
}

func (s State) silence(c *container) outcome {
	if s.stage() == leaving {
		return s.podOutcome()
	}
	return outcome{causeNodeLost, fmt.Sprintf(
		"%s: its executor was silent for %s; check %s and its network", c.Name, s.Lease.AsDuration(), s.nodeName())}
}

// Due is when the attempt needs a Tick, leases apart. It is zero for never.
func (s State) Due() time.Time {
	if s.Ended() {
		return time.Time{}
	}
	return s.wait().until
}
