package monitoring

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"go.opentelemetry.io/otel/metric"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/metrics"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

type gauges struct {
	workflows, attempts, waits, longest metric.Float64ObservableGauge

	db *database.DB
	// mu is needed because a scrape and an export may happen at once.
	mu       sync.Mutex
	openRuns openRuns
}

// PublishGauges exports the gauges of what is open, until ctx ends. Every replica gives the same values.
func PublishGauges(ctx context.Context, db *database.DB) {
	initCounters(ctx)
	g := &gauges{
		workflows: meter.Gauge("landfall.workflows.open", "{workflow}", "Workflows that have not ended, by phase."),
		attempts:  meter.Gauge("landfall.attempts.open", "{attempt}", "Attempts that have not ended: pending until they are claimed, and then running."),
		waits:     meter.Gauge("landfall.waits.open", "{wait}", "Open workflows and nodes, by what they wait for."),
		longest:   meter.Gauge("landfall.wait.oldest", "s", "The age of the oldest wait for each reason, or 0."),
		db:        db, openRuns: openRuns{},
	}
	meter.Publish(ctx, g.read, g.workflows, g.attempts, g.waits, g.longest)
}

func (g *gauges) read(ctx context.Context, observer metric.Observer) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := g.openRuns.catchUp(g.db.Read(ctx)); err != nil {
		return fmt.Errorf("count the open workflows: %w", err)
	}
	now := time.Now()
	workflows, attempts := map[landfallv1.Phase]int{}, map[landfallv1.Phase]int{}
	waits, longest := map[landfallv1.WaitReason]int{}, map[landfallv1.WaitReason]time.Duration{}
	count := func(w wait) {
		waits[w.reason]++
		longest[w.reason] = max(longest[w.reason], now.Sub(w.since))
	}
	for _, run := range g.openRuns {
		workflows[run.phase]++
		count(run.wait)
		for _, node := range run.nodes {
			attempts[node.attempt]++
			count(node.wait)
		}
	}
	for _, phase := range []landfallv1.Phase{landfallv1.Phase_PHASE_PENDING, landfallv1.Phase_PHASE_RUNNING} {
		label := metric.WithAttributes(metrics.Label("phase", phase))
		observer.ObserveFloat64(g.workflows, float64(workflows[phase]), label)
		observer.ObserveFloat64(g.attempts, float64(attempts[phase]), label)
	}
	for number := range landfallv1.WaitReason_name {
		if reason := landfallv1.WaitReason(number); number != 0 {
			label := metric.WithAttributes(metrics.Label("reason", reason))
			observer.ObserveFloat64(g.waits, float64(waits[reason]), label)
			observer.ObserveFloat64(g.longest, longest[reason].Seconds(), label)
		}
	}
	return nil
}

// openRuns holds the open runs of all replicas, by UID. It catches up only when the gauges are read, from
// the rows that have changed since, so that it costs a reconciliation nothing.
type openRuns map[string]*openRun

type openRun struct {
	// revision is that of the run when it had last been read whole, and cursor that of the last node read.
	revision, cursor int64
	retries          int32
	phase            landfallv1.Phase
	wait             wait
	nodes            map[string]openNode
}

type openNode struct {
	wait wait
	// attempt is unspecified if it has no open one.
	attempt landfallv1.Phase
}

type wait struct {
	reason landfallv1.WaitReason
	since  time.Time
}

func waitOf(w *landfallv1.Wait) wait { return wait{w.GetReason(), w.GetSince().AsTime()} }

// catchUp keeps what it has read if it fails, so that a large backlog is worked off over several calls.
func (runs openRuns) catchUp(reader database.Reader) error {
	revisions, err := store.OpenRevisions(reader)
	if err != nil {
		return err
	}
	maps.DeleteFunc(runs, func(uid string, _ *openRun) bool {
		_, open := revisions[uid]
		return !open
	})
	for uid, revision := range revisions {
		if run := runs[uid]; run != nil && run.revision == revision {
			continue
		}
		if err := runs.read(reader, uid); errors.Is(err, store.ErrNotFound) {
			delete(runs, uid)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (runs openRuns) read(reader database.Reader, uid string) error {
	stored, err := store.RunByUID(reader, uid)
	if err != nil {
		return err
	}
	run, workflow := runs[uid], stored.Workflow
	if run == nil || run.retries != workflow.Retries { // A manual retry removes nodes.
		run = &openRun{retries: workflow.Retries, nodes: map[string]openNode{}}
		runs[uid] = run
	}
	run.phase, run.wait = workflow.Phase, waitOf(workflow.Wait)
	for {
		page, more, err := store.NodePage(reader, uid, run.cursor)
		if err != nil {
			return err
		}
		for _, record := range page {
			run.update(record.Node)
			run.cursor = record.Revision
		}
		if !more {
			run.revision = workflow.Revision
			return nil
		}
	}
}

func (r *openRun) update(node *landfallv1.Node) {
	if engine.Ended(node.Phase) {
		delete(r.nodes, node.Id)
		return
	}
	open := openNode{wait: waitOf(node.Wait)}
	for _, attempt := range node.Attempts {
		switch {
		case attempt.FinishedAt != nil:
		case attempt.ClaimedAt != nil:
			open.attempt = landfallv1.Phase_PHASE_RUNNING
		default:
			open.attempt = landfallv1.Phase_PHASE_PENDING
		}
	}
	r.nodes[node.Id] = open
}
