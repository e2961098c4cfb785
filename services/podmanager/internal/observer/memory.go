package observer

import (
	"hash/crc32"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// observations holds the latest state of each pod, from the watch and from the comparison.
type observations struct {
	mu   sync.Mutex
	pods map[podruntime.Ref]*observation
}

type observation struct {
	pod     podruntime.Pod
	asOf    time.Time
	handled atomic.Bool
}

// add refuses a state that may be older than the one it has, such as a slow list's.
func (s *observations) add(pod podruntime.Pod, asOf time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.pods[pod.Ref]; known != nil && known.asOf.After(asOf) {
		return false
	}
	s.pods[pod.Ref] = &observation{pod: pod, asOf: asOf}
	return true
}

func (s *observations) latest(ref podruntime.Ref) *observation {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pods[ref]
}

func (s *observations) forgetHandled() {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.pods, func(_ podruntime.Ref, seen *observation) bool { return seen.handled.Load() })
}

// sentStates holds what the collector last acknowledged of each attempt.
type sentStates struct {
	attemptLocks [256]sync.Mutex
	mu           sync.Mutex
	states       map[string]sentState
}

type sentState struct {
	state *collectorv1.PodState
	at    time.Time
}

// lock keeps an attempt's observations in order.
func (s *sentStates) lock(attemptID string) (unlock func()) {
	mu := &s.attemptLocks[crc32.ChecksumIEEE([]byte(attemptID))%uint32(len(s.attemptLocks))]
	mu.Lock()
	return mu.Unlock
}

func (s *sentStates) has(attemptID string, state *collectorv1.PodState) bool {
	return proto.Equal(s.last(attemptID), state)
}

func (s *sentStates) last(attemptID string) *collectorv1.PodState {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.states[attemptID].state
}

func (s *sentStates) remember(attemptID string, state *collectorv1.PodState) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.states[attemptID] = sentState{state, time.Now()}
}

func (s *sentStates) forget(attemptID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.states, attemptID)
}

// forgetBefore bounds the memory. It also has an unchanged state sent again in the end, in case
// another replica overwrote it with a stale one and then died.
func (s *sentStates) forgetBefore(limit time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.states, func(_ string, last sentState) bool { return last.at.Before(limit) })
}

// forgetReleased drops the pods that are not among those that were open at a time, and so have no more states to send.
func (s *sentStates) forgetReleased(open []podruntime.Ref, asOf time.Time) {
	isOpen := make(map[string]bool, len(open))
	for _, pod := range open {
		isOpen[pod.AttemptID] = true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.states, func(attemptID string, last sentState) bool {
		return last.state.GetName() != "" && last.at.Before(asOf) && !isOpen[attemptID]
	})
}
