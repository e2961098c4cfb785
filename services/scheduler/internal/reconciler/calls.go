package reconciler

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/metrics"
	"github.com/landfall-workflows/landfall/pkg/platform/tracing"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/ledger"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/store"
)

const (
	// takeOverAfter is how long other replicas leave the calls to the one that planned them. It only saves effort.
	takeOverAfter = time.Second
	callTimeout   = 10 * time.Second
	// maxRemovals keeps a long history from holding up the next slot.
	maxRemovals = 10
)

// calls are what a reconciliation wants of the orchestrator.
type calls struct {
	uid, namespace string
	starts         []ledger.StartRequest
	surplus        []surplusRun
	prune          *landfallv1.Period
	forget         bool
}

func (c calls) isEmpty() bool {
	return len(c.starts) == 0 && len(c.surplus) == 0 && c.prune == nil && !c.forget
}

// result records the outcome of one call, in the next reconciliation.
type result func(*Tx) error

// reconcile alternates between a transaction and the calls that it plans, until there are none.
func (r *Reconciler) reconcile(ctx context.Context, uid string) error {
	cron, err := store.ByUID(r.db.Read(ctx), uid)
	if err != nil {
		return err
	}
	var results []result
	var failure error
	for {
		var next calls
		err := r.write(ctx, func(tx *database.Tx, evaluator expression.Evaluator) (err error) {
			next, err = r.plan(tx, evaluator, cron, results)
			return err
		})
		if err != nil || failure != nil || next.isEmpty() {
			return errors.Join(failure, err)
		}
		if next.forget {
			return r.forget(ctx, uid)
		}
		if results, failure = r.perform(ctx, next); len(results) == 0 {
			return failure
		}
	}
}

// plan records the results of the last calls and the slots that are due, and returns the next calls.
func (r *Reconciler) plan(tx *database.Tx, evaluator expression.Evaluator, cron store.Cron, results []result) (calls, error) {
	t, err := r.begin(tx, evaluator, cron)
	if err != nil || len(results) == 0 && (t.wasDue.IsZero() || t.wasDue.After(t.Now)) {
		return calls{}, err
	}
	if t.Record.Deleted {
		return calls{forget: true}, t.end(t.Now.Add(takeOverAfter))
	}
	for _, apply := range results {
		if err := apply(t); err != nil {
			return calls{}, err
		}
	}
	t.Tick()
	starts := t.StartRequests()
	if err := t.saveSlots(); err != nil {
		return calls{}, err
	}
	next, err := t.cleanupCalls()
	if err != nil {
		return calls{}, err
	}
	next.starts = starts
	if next.isEmpty() {
		return next, t.end(t.Due())
	}
	return next, t.end(t.Now.Add(takeOverAfter))
}

// cleanupCalls plans all calls but those that start slots. It reads the slots as they are stored.
func (t *Tx) cleanupCalls() (calls, error) {
	next := calls{uid: t.uid, namespace: t.Manifest.Namespace, forget: t.Record.Deleted}
	if t.Record.Tidied != t.Record.RunChanges {
		var err error
		if next.surplus, err = t.surplus(); err != nil {
			return next, err
		}
		if len(next.surplus) == 0 {
			t.Record.Tidied = t.Record.RunChanges
		}
	}
	if !t.Record.PruneUntold {
		return next, nil
	}
	// The orchestrator must keep the verdict of any slot that is still pending here.
	pending, err := store.AnyPending(t.tx.Reader, t.uid, t.Record.Pruned)
	if !pending {
		next.prune = t.Record.Pruned
	}
	return next, err
}

// perform stops at the first call that fails.
func (r *Reconciler) perform(ctx context.Context, c calls) (results []result, err error) {
	try := func(call func(context.Context) (result, error)) {
		if err != nil {
			return
		}
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		var next result
		if next, err = call(ctx); err == nil {
			results = append(results, next)
		}
	}
	for _, start := range c.starts {
		try(func(ctx context.Context) (result, error) { return r.startSlot(ctx, start) })
	}
	for _, run := range c.surplus {
		try(func(ctx context.Context) (result, error) { return r.removeSurplus(ctx, c.namespace, run) })
	}
	if c.prune != nil {
		try(func(ctx context.Context) (result, error) { return r.pruneSlots(ctx, c.uid, c.prune) })
	}
	return results, err
}

// startSlot also begins the trace of the slot's run.
func (r *Reconciler) startSlot(ctx context.Context, start ledger.StartRequest) (_ result, err error) {
	request := start.Request
	if request.Manifest, err = json.Marshal(start.Workflow); err != nil {
		return nil, err
	}
	ctx, span := tracing.Scheduler.Start(ctx, "start slot", trace.WithNewRoot(), trace.WithAttributes(
		attribute.String("landfall.cron.uid", request.Slot.CronUid),
		attribute.String("landfall.slot.instant", request.Slot.Instant.AsTime().Format(time.RFC3339))))
	request.Traceparent = tracing.Traceparent(span.SpanContext())
	response, err := r.slots.StartSlot(ctx, request)
	span.SetAttributes(metrics.Label("landfall.slot.verdict", response.GetVerdict().GetKind()))
	tracing.End(span, err)
	if err != nil {
		return nil, fmt.Errorf("start a slot: %w", err)
	}
	return func(t *Tx) error {
		err := t.loadAt(start.Affected(response.Verdict)...)
		t.RecordVerdict(start, response.Verdict)
		return err
	}, nil
}

func (r *Reconciler) pruneSlots(ctx context.Context, uid string, period *landfallv1.Period) (result, error) {
	if _, err := r.slots.PruneSlots(ctx, &orchestratorv1.PruneSlotsRequest{CronUid: uid, From: period.From, Through: period.Through}); err != nil {
		return nil, fmt.Errorf("prune slots: %w", err)
	}
	return func(t *Tx) error {
		t.Record.PruneUntold = !proto.Equal(t.Record.Pruned, period)
		return nil
	}, nil
}

func (r *Reconciler) forget(ctx context.Context, uid string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if _, err := r.slots.ForgetCron(ctx, &orchestratorv1.ForgetCronRequest{CronUid: uid}); err != nil {
		return fmt.Errorf("delete the runs: %w", err)
	}
	return r.db.Write(ctx, func(tx *database.Tx) error { return store.Delete(tx, uid) })
}
