// Package lookup lets pure code read what lies outside a run: a ConfigMap, a stored template, a
// memoized result, a semaphore's limit or a step's result in an earlier run.
//
// Work that needs such a value calls a [Func]. The first call adds the question to a stored list and
// returns [ErrPending], which stops the work. The answer comes later as an event, and the work is then
// done again from its start. This package owns the list: what it holds, and when a question is repeated
// or given up.
package lookup

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const (
	// repeatAfter is how long a question may go unanswered before it is sent again.
	repeatAfter = time.Minute
	// delayPause follows an answer of "not now".
	delayPause = 5 * time.Second
	// timeout bounds the wait for anything but room in a quota.
	timeout = 15 * time.Minute
)

var (
	// ErrPending stops work whose question has no answer yet.
	ErrPending = errors.New("a question is still open")
	// ErrAbsent is wrapped by the error for something that does not exist.
	ErrAbsent = errors.New("not found")
)

// Func answers a question, or has it sent and returns ErrPending.
type Func func(*orchestratorv1.Question) (string, error)

// None is the Func for work that cannot wait.
func None(*orchestratorv1.Question) (string, error) {
	return "", errors.New("nothing can be looked up here")
}

// ConfigMap is the question for the value of a ConfigMap's key.
func ConfigMap(key *podmanagerv1.ConfigMapKey) *orchestratorv1.Question {
	return &orchestratorv1.Question{Kind: &orchestratorv1.Question_Cluster{
		Cluster: &podmanagerv1.Question{Kind: &podmanagerv1.Question_ConfigMapKey{ConfigMapKey: key}},
	}}
}

// Get returns the answer to a question. One that is not in the list is added, and must be sent.
func Get(list **orchestratorv1.LookupList, question *orchestratorv1.Question, now time.Time) (value string, added bool, err error) {
	l := find(*list, question)
	if l == nil {
		l = &orchestratorv1.Lookup{Question: question, AskedAt: timestamppb.New(now), AgainAt: timestamppb.New(now.Add(repeatAfter))}
		*list, added = &orchestratorv1.LookupList{Lookups: append((*list).GetLookups(), l)}, true
	}
	value, err = Read(l.Answer)
	return value, added, err
}

// Read gives an answer, which may be nil, as a Func does.
func Read(answer *podmanagerv1.Answer) (string, error) {
	switch answer := answer.GetKind().(type) {
	case *podmanagerv1.Answer_Value:
		return answer.Value, nil
	case *podmanagerv1.Answer_Absent:
		return "", fmt.Errorf("%w: %s", ErrAbsent, answer.Absent)
	case *podmanagerv1.Answer_Refused:
		return "", errors.New(answer.Refused)
	}
	return "", ErrPending
}

func find(list *orchestratorv1.LookupList, question *orchestratorv1.Question) *orchestratorv1.Lookup {
	for _, l := range list.GetLookups() {
		if proto.Equal(l.Question, question) {
			return l
		}
	}
	return nil
}

// Answer records an answer, and reports whether the list was waiting for it.
func Answer(list *orchestratorv1.LookupList, question *orchestratorv1.Question, answer *podmanagerv1.Answer, now time.Time) bool {
	l := find(list, question)
	if l.GetAgainAt() == nil {
		return false
	}
	if answer.GetBlocked() && !l.Answer.GetBlocked() {
		l.AskedAt = timestamppb.New(now) // The time spent waiting for a quota does not count.
	}
	l.Answer, l.AgainAt = answer, nil
	if answer.GetDelayed() != "" {
		l.AgainAt = timestamppb.New(now.Add(delayPause))
	}
	return true
}

// Repeat returns the questions that are due to be sent again, and refuses those that have timed out.
func Repeat(list *orchestratorv1.LookupList, now time.Time) (again []*orchestratorv1.Question, changed bool) {
	for _, l := range list.GetLookups() {
		if l.AgainAt == nil || now.Before(l.AgainAt.AsTime()) {
			continue
		}
		changed = true
		provisions := l.Question.GetCluster().GetProvision() != nil
		if provisions && !l.Answer.GetBlocked() || now.Sub(l.AskedAt.AsTime()) < timeout {
			again, l.AgainAt = append(again, l.Question), timestamppb.New(now.Add(repeatAfter))
			continue
		}
		verb := "read"
		if provisions {
			verb = "made"
		}
		refusal := fmt.Sprintf("%s could not be %s for %s: %s", subject(l.Question), verb, timeout,
			cmp.Or(l.Answer.GetDelayed(), "the pod-manager does not answer"))
		l.Answer, l.AgainAt = &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Refused{Refused: refusal}}, nil
	}
	return again, changed
}

// Next returns the pending lookup that is next to be repeated, or nil if none is pending.
func Next(list *orchestratorv1.LookupList) (next *orchestratorv1.Lookup) {
	for _, l := range list.GetLookups() {
		if l.AgainAt != nil && (next == nil || l.AgainAt.AsTime().Before(next.AgainAt.AsTime())) {
			next = l
		}
	}
	return next
}

// Wait describes a list that has a pending lookup.
func Wait(list *orchestratorv1.LookupList) *landfallv1.Wait {
	l := Next(list)
	wait := &landfallv1.Wait{
		Reason: landfallv1.WaitReason_WAIT_REASON_LOOKUP, Message: "it needs " + subject(l.Question),
		Since: l.AskedAt, Until: l.AgainAt, Next: "it asks again",
	}
	if delay := l.Answer.GetDelayed(); delay != "" {
		wait.Message += ": " + delay
	}
	return wait
}

func subject(question *orchestratorv1.Question) string {
	switch kind := question.Kind.(type) {
	case *orchestratorv1.Question_Memo:
		return "the cache " + kind.Memo.Cache
	case *orchestratorv1.Question_Template:
		return "the stored template " + kind.Template.Name
	case *orchestratorv1.Question_Limit:
		return "the limit of " + kind.Limit
	case *orchestratorv1.Question_StepStart, *orchestratorv1.Question_StepEnd:
		return "the journal"
	}
	if key := question.GetCluster().GetConfigMapKey(); key != nil {
		return "the ConfigMap " + key.Name
	}
	return "its volume claims and disruption budget"
}
