package orchestrator_test

import (
	"context"
	"maps"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/platform/database/databasetest"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
)

func (p *podManager) ListNamespaceLimits(context.Context, *podmanagerv1.ListNamespaceLimitsRequest, ...grpc.CallOption) (*podmanagerv1.ListNamespaceLimitsResponse, error) {
	switch limits := p.limits.Load(); {
	case p.forbidden.Load():
		return &podmanagerv1.ListNamespaceLimitsResponse{Unreadable: true}, nil
	case limits == nil:
		return &podmanagerv1.ListNamespaceLimitsResponse{}, nil
	case *limits == nil:
		return nil, status.Error(codes.Unavailable, "the API server is away")
	default:
		return &podmanagerv1.ListNamespaceLimitsResponse{Limits: maps.Clone(*limits)}, nil
	}
}

// onFakeClock always uses SQLite, since such a clock would wait for ever for a connection to PostgreSQL.
func onFakeClock(t *testing.T, test func(f *fixture)) {
	t.Setenv(databasetest.PostgresVariable, "")
	synctest.Test(t, func(t *testing.T) { test(newFixture(t)) })
}

// label sets the namespace's limit, or with no argument removes it, and lets the orchestrator see that.
func (f *fixture) label(limit ...int32) {
	limits := map[string]int32{}
	for _, limit := range limit {
		limits[namespace] = limit
	}
	f.pods.limits.Store(&limits)
	time.Sleep(5 * time.Second)
}

// wantStarts returns the launches that come in the next minute, which is time for a sweep too.
func (f *fixture) wantStarts(count int) (orders []*podmanagerv1.Order) {
	f.t.Helper()
	time.Sleep(time.Minute)
	if got := len(f.pods.launches); got != count {
		f.t.Fatalf("%d workflows started, want %d", got, count)
	}
	for range count {
		orders = append(orders, f.launch())
	}
	return orders
}

func (f *fixture) submitPlain(names ...string) {
	for _, name := range names {
		f.submit(locked(name, "priority: 0"))
	}
}

func TestANamespacesLabelTakesThePlaceOfTheConfigsLimit(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.config.NamespaceParallelism = 4
		f.restart()
		f.label(1)
		f.submitPlain("a", "b", "c", "d", "e", "f", "g", "h")
		f.succeed(f.wantStarts(1)[0])
		f.wantStarts(1)
		f.label(2)
		f.wantStarts(1)
		f.label()
		f.wantStarts(2)
		f.label(0)
		f.wantStarts(3)
	})
}

func TestANewLabelCountsWorkflowsThatRunAndHoldsThoseThatWait(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.submitPlain("early")
		early := f.wantStarts(1)[0]
		holder := f.wantLaunchOf(f.submit(locked("holder", mutex)))
		f.submit(locked("waiter", mutex))
		f.label(1)
		f.submitPlain("late")
		f.succeed(holder)
		f.wantStarts(0)
		f.succeed(early)
		f.succeed(f.wantStarts(1)[0])
		f.wantStarts(1)
	})
}

func TestALabelsLimitOutlastsARestartDuringAnOutage(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.label(1)
		f.pods.limits.Store(new(map[string]int32))
		f.restart()
		f.submitPlain("a", "b")
		f.wantStarts(1)
	})
}

func TestALabelsLimitOutlastsABriefRefusalToReadIt(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.label(1)
		f.submitPlain("a", "b", "c")
		f.wantStarts(1)
		f.pods.forbidden.Store(true)
		time.Sleep(5 * time.Second)
		f.pods.forbidden.Store(false)
		f.wantStarts(0)

		f.pods.forbidden.Store(true)
		time.Sleep(time.Minute)
		f.wantStarts(2)
	})
}
