// Package lifecycle makes every change to an attempt. It locks the attempt's row, applies one event by
// the rules of package attempt, and commits the new state together with the snapshot for the orchestrator.
// It also runs the timers that end an attempt whose lease or deadline has run out.
package lifecycle

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/metric"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/outbox"
	recordv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/record/v1"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/collector/internal/attempt"
	"github.com/landfall-workflows/landfall/services/collector/internal/store"
)

// Writer begins the transactions that change attempts.
type Writer struct {
	store      *store.Store
	snapshots  *outbox.Outbox[*orchestratorv1.AttemptSnapshot]
	unarchived *outbox.Outbox[*recordv1.UnarchivedEnding]
	endings    metric.Int64Counter
	// dueSoon wakes the timers for a deadline that comes before their next round.
	dueSoon chan struct{}
}

// NewWriter returns a writer that puts each new state into snapshots, or into unarchived if it is an
// ending whose logs have yet to be archived.
func NewWriter(ctx context.Context, tables *store.Store, snapshots *outbox.Outbox[*orchestratorv1.AttemptSnapshot], unarchived *outbox.Outbox[*recordv1.UnarchivedEnding]) *Writer {
	return &Writer{tables, snapshots, unarchived, newEndingCounter(ctx), make(chan struct{}, 1)}
}

// Tx is one transaction, at one time of the database's clock.
type Tx struct {
	*database.Tx

	Now    time.Time
	store  *store.Store
	writer *Writer
}

// Write runs do in a transaction, and again if that has to be retried.
func (w *Writer) Write(ctx context.Context, do func(Tx) error) error {
	now, err := w.store.Now(ctx)
	if err != nil {
		return err
	}
	return w.writeAt(ctx, now, do)
}

func (w *Writer) writeAt(ctx context.Context, now time.Time, do func(Tx) error) error {
	return w.store.Write(ctx, func(tx *database.Tx) error { return do(Tx{tx, now, w.store, w}) })
}

// Apply applies one event in a transaction of its own.
func (w *Writer) Apply(ctx context.Context, id string, event attempt.Event) error {
	return w.Write(ctx, func(tx Tx) error {
		_, err := tx.Apply(id, event)
		return err
	})
}

// Apply locks an attempt and takes it to the state that follows the event.
func (tx Tx) Apply(id string, event attempt.Event) (attempt.State, error) {
	before, err := tx.store.LockAttempt(tx.Tx, id)
	if err != nil {
		return before, err
	}
	after, err := before.Apply(event, tx.Now)
	if err != nil || proto.Equal(before.Attempt, after.Attempt) {
		return after, err
	}
	return after, tx.Update(before, after)
}

// Claim applies a claim, and returns the executor's session and task.
func (tx Tx) Claim(claim attempt.Claim) (*executorv1.ClaimResponse, error) {
	state, err := tx.Apply(claim.GetAttemptId(), claim)
	if err != nil {
		return nil, err
	}
	response := &executorv1.ClaimResponse{Session: claim.Session(), Lease: durationpb.New(attempt.HeartbeatLease(state.Lease.AsDuration())), SealKey: state.SealKey}
	// A repeated claim is as good a sign of life as a heartbeat.
	if err := tx.store.RenewOne(tx.Tx, attempt.Hash(response.Session.Key), tx.Now); err != nil {
		return nil, err
	}
	response.Task, err = tx.store.Task(tx.Reader, claim.GetAttemptId(), claim.GetContainer())
	outputFiles := len(response.Task.GetOutputParameters()) + len(response.Task.GetArtifacts().GetOutputs())
	response.SharesOutputs = state.HasSeveralMains() && outputFiles > 0
	return response, err
}

// Insert stores a new attempt of a locked run. The request is nil if it was never opened.
func (tx Tx) Insert(state attempt.State, req *collectorv1.OpenAttemptRequest) error {
	tx.allowOnFullDisk(state)
	if err := tx.store.InsertAttempt(tx.Tx, state, req); err != nil {
		return err
	}
	return tx.publish(state, nil)
}

// Update stores the next state of a locked attempt.
func (tx Tx) Update(before, after attempt.State) error {
	tx.allowOnFullDisk(after)
	unarchived, err := tx.unarchivedTasks(after) // The update removes an ended attempt's tasks.
	if err != nil {
		return err
	}
	if err := tx.store.UpdateAttempt(tx.Tx, before, after, tx.Now); err != nil || after.Version == before.Version {
		return err
	}
	return tx.publish(after, unarchived)
}

// allowOnFullDisk lets an attempt be cancelled on a full disk, since the deletion of its run waits for that.
func (tx Tx) allowOnFullDisk(state attempt.State) {
	if state.Cancellation != nil {
		tx.MakesRoom()
	}
}

// publish tells those who act on a new state: the orchestrator, the timers and the metrics.
func (tx Tx) publish(state attempt.State, unarchived []*executorv1.Task) error {
	w := tx.writer
	if state.Ended() {
		tx.AfterCommit(func() { w.observeEnding(state) })
	} else if due := state.Due(); !due.IsZero() && due.Sub(tx.Now) < w.stampInterval() {
		tx.AfterCommit(w.wakeTimers)
	}
	if len(unarchived) > 0 {
		return w.unarchived.Put(tx.Tx, &recordv1.UnarchivedEnding{Snapshot: state.Snapshot(), Tasks: unarchived})
	}
	return w.snapshots.Put(tx.Tx, state.Snapshot())
}
