package attempt

import (
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	recordv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/record/v1"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

// defaultGracePeriod is Kubernetes' own, for a task that names none.
const defaultGracePeriod = 30 * time.Second

type container = recordv1.Container

func isMain(c *container) bool          { return c.Role != executorv1.Role_ROLE_SIDECAR }
func isClaimed(c *container) bool       { return len(c.KeyHash) > 0 }
func isOpen(c *container) bool          { return c.End == nil }
func isLive(c *container) bool          { return isClaimed(c) && isOpen(c) }
func isOpenMain(c *container) bool      { return isMain(c) && isOpen(c) }
func isUnclaimed(c *container) bool     { return isOpen(c) && !isClaimed(c) }
func isUnclaimedMain(c *container) bool { return isMain(c) && isUnclaimed(c) }

func (s State) has(match func(*container) bool) bool {
	return slices.ContainsFunc(s.Containers, match)
}

func (s State) container(name string) *container {
	for _, c := range s.Containers {
		if c.Name == name {
			return c
		}
	}
	return nil
}

// markEnded must come before the container is given its end.
func (s State) markEnded(c *container, now time.Time) {
	c.EndedAt = timestamppb.New(now)
	c.EndedEarly = s.has(isOpenMain)
}

// mainsEndedAt is when the last main container ended, of those that have.
func (s State) mainsEndedAt() time.Time {
	var last time.Time
	for _, c := range s.Containers {
		if isMain(c) && !isOpen(c) {
			last = later(last, c.EndedAt.AsTime())
		}
	}
	return last
}

func (s State) gracePeriod() time.Duration {
	var longest time.Duration
	for _, c := range s.Containers {
		if c.GracePeriod == nil {
			longest = max(longest, defaultGracePeriod)
		}
		longest = max(longest, c.GracePeriod.AsDuration())
	}
	return longest
}

// Lease is the hold that a live executor has on its attempt.
type Lease struct {
	Container string
	KeyHash   []byte
	// Stop says that its command is to stop.
	Stop bool
}

// HeartbeatLease is the lease that an executor spaces its heartbeats by. They also deliver a stop and
// find a dead connection, and a long lease must not delay those.
func HeartbeatLease(lease time.Duration) time.Duration { return min(lease, 45*time.Second) }

// Leases lists the executors that must keep renewing.
func (s State) Leases() []Lease {
	var leases []Lease
	for _, c := range s.Containers {
		if isLive(c) && !s.Ended() {
			leases = append(leases, Lease{c.Name, c.KeyHash, s.wantsStop()})
		}
	}
	return leases
}

func (s State) wantsStop() bool { return s.Cancellation != nil || !s.has(isOpenMain) }

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Unreported lists the main containers that were claimed and have made no report.
func (s State) Unreported() (names []string) {
	for _, c := range s.Containers {
		if isMain(c) && isClaimed(c) && c.GetReport() == nil {
			names = append(names, c.Name)
		}
	}
	return names
}

// OutputSince reports whether a container's executor is still counted on for its log. If so, the
// container's output is this attempt's from that time on.
func (s State) OutputSince(container string) (since time.Time, live bool) {
	if s.SharedPodId != "" {
		since = s.ClaimedAt.AsTime()
	}
	c := s.container(container)
	return since, c != nil && isLive(c) && !s.Ended()
}
