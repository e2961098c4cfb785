package gateway_test

import (
	"slices"
	"testing"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/gateway/internal/guard"
)

var (
	lockWaiter = &landfallv1.Workflow{Namespace: "team", Name: "waiter", Wait: &landfallv1.Wait{Reason: landfallv1.WaitReason_WAIT_REASON_LOCK}}
	sharedLock = &orchestratorv1.ListAwaitedLocksResponse{Locks: []*landfallv1.AwaitedLock{{
		Holders: []*landfallv1.LockUser{{Namespace: "team", Name: "ours"}, {Namespace: "other", Name: "theirs"}},
		KeptFor: []*landfallv1.LockUser{{Namespace: "other", Name: "next"}},
	}}}
)

func TestWhyNamesOnlyTheHoldersThatTheCallerCouldGet(t *testing.T) {
	g := startGuarded(t, guard.RateLimit{})
	for token, want := range map[string][]string{teamToken: {"team/ours", "/", "/"}, viewerToken: {"team/ours", "other/theirs", "other/next"}} {
		explanation, err := landfallv1.NewExplainServiceClient(g.conn).ExplainWorkflow(g.as(token), &landfallv1.ExplainWorkflowRequest{Namespace: "team", Name: "waiter"})
		check(t, err)
		var got []string
		for _, lock := range explanation.GetAwaitedLocks() {
			for _, user := range slices.Concat(lock.GetHolders(), lock.GetKeptFor()) {
				got = append(got, user.GetNamespace()+"/"+user.GetName())
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s is told of %q, want %q", token, got, want)
		}
	}
}
