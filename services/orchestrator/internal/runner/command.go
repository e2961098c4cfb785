package runner

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"maps"
	"runtime/debug"
	"time"

	"github.com/landfall-workflows/landfall/pkg/api/identity"
	"github.com/landfall-workflows/landfall/pkg/api/largevalue"
	"github.com/landfall-workflows/landfall/pkg/language/expression/worker"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// ErrPanic is wrapped by the error of work that panicked.
var ErrPanic = errors.New("a fault in Landfall ended this workflow")

// AsActor wraps a command. If that changes the run, the run is labelled with the user and with Argo's name for the action.
func AsActor(ctx context.Context, action string, command Command) Command {
	return func(run *engine.Run, now time.Time) (engine.Changes, error) {
		changes, err := command(run, now)
		if err == nil && changes.Run != nil {
			changes.Run.Workflow.Labels = identity.AsActor(ctx, changes.Run.Workflow.Labels, action)
		}
		return changes, err
	}
}

// Nesting is a [lockmanager.NestingFunc].
func (r *Runner) Nesting(ctx context.Context, uid string, held map[int64]bool) (inside map[int64][]int64, _ error) {
	_, err := r.TryDo(ctx, uid, func(run *engine.Run, now time.Time) (engine.Changes, error) {
		inside = run.Nesting(held)
		return run.Apply(now), nil
	})
	if errors.Is(err, worker.ErrSlow) {
		err = nil // The nesting was read before that.
	}
	return inside, err
}

// deciderFor returns the decider that applies a command. A run that cannot be loaded, or that makes
// the engine panic, ends in Error, and affects no other run.
func (r *Runner) deciderFor(command Command) decider {
	return func(in input) (decision, error) {
		record, was := in.stored.RunRecord, baseline(in.stored.RunRecord)
		uid := record.Workflow.Uid
		var run *engine.Run
		var changes engine.Changes
		err := recovering(record, func() (err error) {
			if run, err = r.catchUp(in.reader, in.cached, record); err == nil {
				run.Evaluator = in.evaluator
				changes, err = command(run, time.Now())
			}
			return err
		})
		if errors.Is(err, ErrPanic) || errors.Is(err, store.ErrDamaged) {
			return r.abandon(in.reader, uid, landfallv1.Cause_CAUSE_INTERNAL, time.Now(), err.Error())
		} else if err != nil {
			return decision{}, err
		}
		d := decision{workflow: run.Record().Workflow, run: run}
		switch {
		case changes.Expired:
			d.change = func(tx *database.Tx) error { return r.archiveOrPurge(tx, record) }
		case changes.Run != nil:
			d.change = func(tx *database.Tx) error { return r.commit(tx, was, changes) }
		case store.Micros(changes.WakeAt) != in.stored.WakeAt:
			d.change = func(tx *database.Tx) error { return store.SetTimer(tx, uid, changes.WakeAt) }
		}
		return d, nil
	}
}

// EndAll ends the open runs in Error, as of a time, and waits for none of their steps.
func (r *Runner) EndAll(ctx context.Context, at time.Time, message string) error {
	open, err := store.OpenRevisions(r.DB.Read(ctx))
	for uid := range open {
		_, failure := r.reconcile(ctx, uid, func(in input) (decision, error) {
			return r.abandon(in.reader, uid, landfallv1.Cause_CAUSE_INTERRUPTED, at, message)
		})
		err = errors.Join(err, failure)
	}
	return err
}

// abandon ends a run in Error. It reads the run again, since the reconciliation that failed
// may have changed its records halfway.
func (r *Runner) abandon(reader database.Reader, uid string, cause landfallv1.Cause, at time.Time, message string) (decision, error) {
	stored, err := store.RunByUID(reader, uid)
	if err != nil {
		return decision{}, err
	}
	d := decision{workflow: stored.Workflow}
	if engine.Ended(stored.Workflow.Phase) {
		d.change = func(tx *database.Tx) error { return store.SetTimer(tx, uid, time.Time{}) }
		return d, nil
	}
	nodes, err := store.UnsettledNodes(reader, uid)
	if err != nil {
		return decision{}, err
	}
	if err := fillValues(reader, stored.RunRecord, nodes); err != nil {
		return decision{}, err
	}
	was := baseline(stored.RunRecord)
	changes := engine.AbandonFor(cause, stored.RunRecord, nodes, at, message)
	d.change = func(tx *database.Tx) error { return r.commit(tx, was, changes) }
	return d, nil
}

// fillValues fills in the large values that can still be read, so that the records can be stored again.
func fillValues(reader database.Reader, record *orchestratorv1.RunRecord, nodes []*orchestratorv1.NodeRecord) error {
	texts, all := largevalue.Texts{}, []iter.Seq[largevalue.Field]{store.RunValues(record)}
	for _, node := range nodes {
		all = append(all, largevalue.Of(node.Node))
	}
	for _, fields := range all {
		if _, err := store.FetchValues(reader, record.Workflow.Uid, fields, texts); err != nil && !errors.Is(err, store.ErrDamaged) {
			return err
		}
		texts.Fill(fields)
	}
	return nil
}

func baseline(record *orchestratorv1.RunRecord) store.Baseline {
	return store.Baseline{Revision: record.Workflow.Revision, Labels: maps.Clone(record.Workflow.Labels)}
}

// recovering turns a panic in some work on a run into an error.
func recovering(record *orchestratorv1.RunRecord, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("the engine panicked", "workflow", record.Workflow.Name, "panic", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("%w (%v); the orchestrator's log has the details", ErrPanic, cause)
		}
	}()
	return work()
}

// catchUp brings a copy of a run, which may be nil, up to a stored record. A manual retry removes
// nodes, so a copy from before one is of no use.
func (r *Runner) catchUp(reader database.Reader, run *engine.Run, record *orchestratorv1.RunRecord) (*engine.Run, error) {
	if run == nil || run.Record().Workflow.Retries != record.Workflow.Retries {
		def, err := store.Definition(reader, record.Workflow.Uid)
		if err != nil {
			return nil, err
		}
		run = r.newEngineRun(def, record)
		return run, loadNodes(reader, run, record, 0)
	}
	if revision := run.Record().Workflow.Revision; revision != record.Workflow.Revision {
		return run, loadNodes(reader, run, record, revision)
	}
	return run, nil
}

// loadNodes gives a run the nodes that have changed after a revision.
func loadNodes(reader database.Reader, run *engine.Run, record *orchestratorv1.RunRecord, after int64) error {
	nodes, err := store.NodesAfter(reader, record.Workflow.Uid, after)
	if err == nil {
		err = store.FillValues(reader, record.Workflow.Uid, store.RunValues(record), largevalue.Texts{})
	}
	if err == nil {
		run.Restore(record, nodes)
	}
	return err
}
