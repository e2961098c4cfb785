package retry_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
	"sigs.k8s.io/yaml"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/retry"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree/treetest"
)

const antiAffinity = `{retryStrategy: {affinity: {nodeAntiAffinity: {}}}, templates: [{name: main}]}`

// failedTries all started and ended at once.
func failedTries(t *testing.T, count int, claimedAt *timestamppb.Timestamp) []*tree.Node {
	_, nodes := treetest.New(t, antiAffinity)
	root := treetest.Add(nodes, nil, tree.Retry, "", "main")
	for i := range count {
		try := treetest.Settle(treetest.Add(nodes, root, tree.Pod, "", "main"), status.Failed)
		try.Attempts = []*landfallv1.Attempt{{ClaimedAt: claimedAt, HostNodeName: fmt.Sprint("host-", (i+1)%2)}}
	}
	return root.Members
}

func TestDecideAfterThreeFailures(t *testing.T) {
	tries := failedTries(t, 3, timestamppb.New(treetest.Now))
	for declared, want := range map[string]string{
		`{limit: 3}`:                                             "0s",
		`{limit: 2}`:                                             "No more retries left",
		`{retryPolicy: OnError}`:                                 "retryPolicy OnError does not cover this failure",
		`{retryPolicy: OnTransientError}`:                        "retryPolicy OnTransientError does not cover this failure",
		`{expression: "1 > 2"}`:                                  "retryStrategy.expression evaluated to false",
		`{backoff: {duration: 2s, factor: 3}}`:                   "18s",
		`{backoff: {duration: 2s, factor: 3, cap: 5s}}`:          "5s",
		`{backoff: {duration: 2s, factor: 3, maxDuration: 10s}}`: "Backoff would exceed max duration limit",
		`{backoff: {duration: 1000h, factor: 2000000000}}`:       "876000h0m0s",
	} {
		var strategy spec.RetryStrategy
		if err := yaml.UnmarshalStrict([]byte(declared), &strategy); err != nil {
			t.Fatal(err)
		}
		d, err := retry.Decide(&strategy, tries, treetest.Now, expression.Vars{})
		if got := cmp.Or(d.Refusal, d.At.Sub(treetest.Now).String()); got != want || err != nil {
			t.Errorf("%s gives %s, %v, want %s", declared, got, err, want)
		}
	}
}

func TestTriesThatStartNoCommandSlowDown(t *testing.T) {
	for count, want := range map[int]time.Duration{1: time.Second, 3: 4 * time.Second, 100: time.Minute} {
		if d, _ := retry.Decide(&spec.RetryStrategy{}, failedTries(t, count, nil), treetest.Now, expression.Vars{}); d.At.Sub(treetest.Now) != want {
			t.Errorf("after %d tries the pause is %s, want %s", count, d.At.Sub(treetest.Now), want)
		}
	}
}

func TestHostsToAvoid(t *testing.T) {
	_, nodes := treetest.New(t, antiAffinity)
	if hosts := retry.HostsToAvoid(failedTries(t, 3, nil)[2], nodes.Library); !slices.Equal(hosts, []string{"host-0", "host-1"}) {
		t.Errorf("got %v", hosts)
	}
}

func TestReplacement(t *testing.T) {
	now := timestamppb.New(treetest.Now)
	for _, c := range []struct {
		cause   landfallv1.Cause
		claimed *timestamppb.Timestamp
		count   int
		want    bool
		at      time.Time
	}{
		{cause: landfallv1.Cause_CAUSE_EVICTED, count: 1, want: true},
		{cause: landfallv1.Cause_CAUSE_EVICTED, count: 3, want: true, at: treetest.Now.Add(20 * time.Second)},
		{cause: landfallv1.Cause_CAUSE_EVICTED, count: 5},
		{cause: landfallv1.Cause_CAUSE_EVICTED, count: 1, claimed: now},
		{cause: landfallv1.Cause_CAUSE_NODE_LOST, count: 3, want: true},
		{cause: landfallv1.Cause_CAUSE_COLLECTOR_UNREACHABLE, count: 2},
		{cause: landfallv1.Cause_CAUSE_INIT_CONTAINER, count: 1},
	} {
		attempts := slices.Repeat([]*landfallv1.Attempt{{Cause: c.cause, ClaimedAt: c.claimed, FinishedAt: now}}, c.count)
		if got, at := retry.Replaceable(attempts), retry.ReplaceAt(attempts); got != c.want || !at.Equal(c.at) {
			t.Errorf("%+v: replaced: %t, at %v", c, got, at)
		}
	}
}
