package lookup_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/lookup"
)

var (
	start    = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	question = lookup.ConfigMap(&podmanagerv1.ConfigMapKey{Name: "settings"})
)

func asked(question *orchestratorv1.Question) (list *orchestratorv1.LookupList) {
	_, _, _ = lookup.Get(&list, question, start)
	return list
}

func TestAQuestionIsSentOnceAndAnsweredOnce(t *testing.T) {
	var list *orchestratorv1.LookupList
	for _, want := range []bool{true, false} {
		if _, added, err := lookup.Get(&list, question, start); added != want || !errors.Is(err, lookup.ErrPending) {
			t.Fatalf("added is %t, want %t, with %v", added, want, err)
		}
	}
	for _, value := range []string{"first", "second"} {
		answer := &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Value{Value: value}}
		if taken := lookup.Answer(list, question, answer, start); taken != (value == "first") {
			t.Errorf("the %s answer was taken: %t", value, taken)
		}
	}
	if value, _, err := lookup.Get(&list, question, start); value != "first" || err != nil || lookup.Next(list) != nil {
		t.Errorf("got %q, %v", value, err)
	}
}

func TestADelayedQuestionIsRepeatedAndThenGivenUp(t *testing.T) {
	list := asked(question)
	lookup.Answer(list, question, &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Delayed{Delayed: "busy"}}, start)
	if wait := lookup.Wait(list); wait.Message != "it needs the ConfigMap settings: busy" {
		t.Errorf("it waits with %q", wait.Message)
	}
	for _, c := range []struct {
		after time.Duration
		want  int
	}{{4 * time.Second, 0}, {5 * time.Second, 1}, {6 * time.Second, 0}, {15 * time.Minute, 0}} {
		if again, _ := lookup.Repeat(list, start.Add(c.after)); len(again) != c.want {
			t.Errorf("after %s, %d are repeated", c.after, len(again))
		}
	}
	if _, _, err := lookup.Get(&list, question, start); fmt.Sprint(err) != "the ConfigMap settings could not be read for 15m0s: busy" {
		t.Errorf("got %v", err)
	}
}

func TestProvisioningWaitsWithoutLimitUnlessItIsBlocked(t *testing.T) {
	provision := &orchestratorv1.Question{Kind: &orchestratorv1.Question_Cluster{
		Cluster: &podmanagerv1.Question{Kind: &podmanagerv1.Question_Provision{Provision: &podmanagerv1.Provision{}}},
	}}
	for _, blocked := range []bool{false, true} {
		list := asked(provision)
		lookup.Answer(list, provision, &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Delayed{Delayed: "no"}, Blocked: blocked}, start)
		if again, _ := lookup.Repeat(list, start.Add(time.Hour)); (len(again) == 0) != blocked {
			t.Errorf("blocked: %t, and %d are repeated", blocked, len(again))
		}
	}
}
