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
	// An attempt's own long lease excuses its silence, and puts off none of its deadlines.
	lease := s.Lease.AsDuration()
	if until := e.ResumedAt.Add(s.Limits.Lease); now.Before(until) {
		s.HeldUntil = timestamppb.New(until)
	} else if c := e.lost(s); c != nil && !now.Before(e.ResumedAt.Add(lease)) {
		s.end(s.outcome(s.silence(c)), now)
		return nil
	}
	if w := s.wait(); !w.until.IsZero() && !now.Before(w.until) {
		s.end(s.outcome(w.expiry), now)
	}
	return nil
}

// Silence says that a collector has listened to a container's executor for all of its lease, and heard nothing.
type Silence struct{ Container string }

func (e Silence) apply(s State, now time.Time) error {
	if c := (Tick{Silent: []string{e.Container}}).lost(s); c != nil && !s.Ended() {
		s.end(s.outcome(s.silence(c)), now)
	}
	return nil
}

func (e Tick) lost(s State) *container {
	for _, name := range e.Silent {
		if c := s.container(name); c != nil && isLive(c) && !fault.Hit(fault.NoLease) {
			return c
		}
	}
	return nil
}

func (s State) silence(c *container) verdict {
	if s.stage() == leaving {
		return s.podVerdict()
	}
	return verdict{causeNodeLost, fmt.Sprintf(
		"%s: its executor was silent for %s; check %s and its network", c.Name, s.Lease.AsDuration(), s.nodeName())}
}

// Due is when the attempt needs a Tick, leases apart. It is zero for never.
func (s State) Due() time.Time {
	if s.Ended() {
		return time.Time{}
	}
	return s.wait().until
}
