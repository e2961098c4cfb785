package reconciler

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/metrics"
	"github.com/landfall-workflows/landfall/pkg/platform/tracing"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/ledger"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/store"
)

const (
	// takeOverAfter is how long other replicas leave the calls to the one that planned them. It only saves effort.
	takeOverAfter = time.Second
	callTimeout   = 10 * time.Second
)

// call is a request to the orchestrator. A reconciliation plans it, and it is made after the commit.
type call func(context.Context) (result, error)

// result records the outcome of a call, in the next reconciliation. It is nil if the cron workflow is gone.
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
		var calls []call
		err := r.write(ctx, func(tx *database.Tx, evaluator expression.Evaluator) (err error) {
			calls, err = r.plan(tx, evaluator, cron, results)
			return err
		})
		if err != nil || failure != nil {
			return errors.Join(failure, err)
		}
		if results, failure = perform(ctx, calls); len(results) == 0 {
			return failure
		}
	}
}

// plan records the results of the last calls and the slots that are due, and returns the next calls.
func (r *Reconciler) plan(tx *database.Tx, evaluator expression.Evaluator, cron store.Cron, results []result) ([]call, error) {
	t, err := r.begin(tx, evaluator, cron)
	if err != nil || len(results) == 0 && (t.wasDue.IsZero() || t.wasDue.After(t.Now)) {
		return nil, err
	}
	if t.Record.Deleted {
		return []call{r.forget(t.uid)}, t.end(t.Now.Add(takeOverAfter))
	}
	for _, apply := range results {
		if err := apply(t); err != nil {
			return nil, err
		}
	}
	t.Tick()
	var calls []call
	for _, start := range t.StartRequests() {
		calls = append(calls, r.startSlot(start))
	}
	if err := t.saveSlots(); err != nil {
		return nil, err
	}
	cleanup, err := r.cleanupCalls(t)
	if err != nil {
		return nil, err
	}
	if calls = append(calls, cleanup...); len(calls) == 0 {
		return nil, t.end(t.Due())
	}
	return calls, t.end(t.Now.Add(takeOverAfter))
}

// perform stops at the first call that fails.
func perform(ctx context.Context, calls []call) (results []result, _ error) {
	for _, call := range calls {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		result, err := call(ctx)
		cancel()
		if err != nil || result == nil {
			return results, err
		}
		results = append(results, result)
	}
	return results, nil
}

// startSlot asks the orchestrator to start a slot, and begins the trace of its run.
func (r *Reconciler) startSlot(start ledger.StartRequest) call {
	return func(ctx context.Context) (_ result, err error) {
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
}

// forget has the runs of a deleted cron workflow removed, and then its rows.
func (r *Reconciler) forget(uid string) call {
	return func(ctx context.Context) (result, error) {
		if _, err := r.slots.ForgetCron(ctx, &orchestratorv1.ForgetCronRequest{CronUid: uid}); err != nil {
			return nil, fmt.Errorf("delete the runs: %w", err)
		}
		return nil, r.db.Write(ctx, func(tx *database.Tx) error { return store.Delete(tx, uid) })
	}
}
