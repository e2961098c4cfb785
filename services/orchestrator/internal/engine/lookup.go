package engine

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
	// askAgainAfter is how long a question may go unanswered before it is sent again.
	askAgainAfter = time.Minute
	// delayPause follows an answer of "not now".
	delayPause = 5 * time.Second
	// lookupLimit bounds the wait for anything but room in a quota.
	lookupLimit = 15 * time.Minute
)

var (
	// errUnanswered stops work that needs an answer. The work is done again, from its start, once
	// the answer has come.
	errUnanswered = errors.New("a question is still open")
	// errAbsent is wrapped by the error for something that does not exist.
	errAbsent = errors.New("not found")
)

// oracle answers a question, or puts it to the world and returns errUnanswered.
type oracle func(*orchestratorv1.Question) (string, error)

// noOracle is for work that cannot wait.
func noOracle(*orchestratorv1.Question) (string, error) {
	return "", errors.New("nothing can be looked up here")
}

// LookupResult answers a LookupRequest. One that nobody waits for changes nothing.
type LookupResult struct {
	Request *orchestratorv1.LookupRequest
	Answer  *podmanagerv1.Answer
}

func (a LookupResult) apply(r *Run) {
	asker := r.nodes[a.Request.NodeId]
	if asker == nil && a.Request.NodeId != "" {
		return
	}
	lookup := findLookup(*r.inquiry(asker), a.Request.Question)
	if lookup.GetAgainAt() == nil {
		return
	}
	if a.Answer.GetBlocked() && !lookup.Answer.GetBlocked() {
		lookup.AskedAt = r.stamp() // The time spent waiting for a quota does not count.
	}
	lookup.Answer, lookup.AgainAt = a.Answer, nil
	if a.Answer.GetDelayed() != "" {
		lookup.AgainAt = timestamppb.New(r.now.Add(delayPause))
	}
	r.touch(asker)
	r.wake(asker)
}

// inquiry is where a node keeps its questions or, for nil, where the workflow does.
func (r *Run) inquiry(asker *node) **orchestratorv1.LookupList {
	if asker == nil {
		return &r.record.LookupList
	}
	return &asker.record.LookupList
}

func findLookup(inquiry *orchestratorv1.LookupList, question *orchestratorv1.Question) *orchestratorv1.Lookup {
	for _, lookup := range inquiry.GetLookups() {
		if proto.Equal(lookup.Question, question) {
			return lookup
		}
	}
	return nil
}

func (r *Run) oracle(asker *node) oracle {
	return func(question *orchestratorv1.Question) (string, error) {
		inquiry := r.inquiry(asker)
		lookup := findLookup(*inquiry, question)
		if lookup == nil {
			lookup = &orchestratorv1.Lookup{Question: question, AskedAt: r.stamp()}
			*inquiry = &orchestratorv1.LookupList{Lookups: append((*inquiry).GetLookups(), lookup)}
			r.send(asker, lookup)
		}
		switch answer := lookup.Answer.GetKind().(type) {
		case *podmanagerv1.Answer_Value:
			return answer.Value, nil
		case *podmanagerv1.Answer_Absent:
			return "", fmt.Errorf("%w: %s", errAbsent, answer.Absent)
		case *podmanagerv1.Answer_Refused:
			return "", errors.New(answer.Refused)
		}
		return "", errUnanswered
	}
}

func (r *Run) send(asker *node, lookup *orchestratorv1.Lookup) {
	ask := &orchestratorv1.LookupRequest{RunUid: r.workflow.Uid, Namespace: r.workflow.Namespace, Question: lookup.Question}
	if asker != nil {
		ask.NodeId = asker.Id
	}
	r.changes.Lookups = append(r.changes.Lookups, ask)
	lookup.AgainAt = timestamppb.New(r.now.Add(askAgainAfter))
	r.touch(asker)
}

// askAgain repeats the questions that are due, and gives up on those that have had their time.
func (r *Run) askAgain(asker *node) {
	for _, lookup := range (*r.inquiry(asker)).GetLookups() {
		if lookup.AgainAt == nil || r.now.Before(lookup.AgainAt.AsTime()) {
			continue
		}
		makes := lookup.Question.GetCluster().GetProvision() != nil
		if makes && !lookup.Answer.GetBlocked() || r.now.Sub(lookup.AskedAt.AsTime()) < lookupLimit {
			r.send(asker, lookup)
			continue
		}
		verb := "read"
		if makes {
			verb = "made"
		}
		refusal := fmt.Sprintf("%s could not be %s for %s: %s", subject(lookup.Question), verb, lookupLimit,
			cmp.Or(lookup.Answer.GetDelayed(), "the pod-manager does not answer"))
		lookup.Answer, lookup.AgainAt = &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Refused{Refused: refusal}}, nil
		r.touch(asker)
	}
}

// forgetAnswers follows work that has had all that it asked for, so that later work reads anew.
func (r *Run) forgetAnswers(asker *node) {
	if inquiry := r.inquiry(asker); *inquiry != nil && openLookup(*inquiry) == nil {
		*inquiry = nil
		r.touch(asker)
	}
}

// openLookup returns the open question that is next to be asked again, or nil.
func openLookup(inquiry *orchestratorv1.LookupList) (next *orchestratorv1.Lookup) {
	for _, lookup := range inquiry.GetLookups() {
		if lookup.AgainAt != nil && (next == nil || lookup.AgainAt.AsTime().Before(next.AgainAt.AsTime())) {
			next = lookup
		}
	}
	return next
}

func lookupWait(inquiry *orchestratorv1.LookupList) *landfallv1.Wait {
	lookup := openLookup(inquiry)
	wait := &landfallv1.Wait{
		Reason: landfallv1.WaitReason_WAIT_REASON_LOOKUP, Message: "it needs " + subject(lookup.Question),
		Since: lookup.AskedAt, Until: lookup.AgainAt, Next: "it asks again",
	}
	if delay := lookup.Answer.GetDelayed(); delay != "" {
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
	}
	if key := question.GetCluster().GetConfigMapKey(); key != nil {
		return "the ConfigMap " + key.Name
	}
	return "its volume claims and disruption budget"
}

func configMapQuestion(key *podmanagerv1.ConfigMapKey) *orchestratorv1.Question {
	return &orchestratorv1.Question{Kind: &orchestratorv1.Question_Cluster{
		Cluster: &podmanagerv1.Question{Kind: &podmanagerv1.Question_ConfigMapKey{ConfigMapKey: key}},
	}}
}
