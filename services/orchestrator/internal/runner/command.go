package runner

import (
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"maps"
	"runtime/debug"
	"time"

	"github.com/landfall-workflows/landfall/pkg/api/largevalue"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// errPanic is wrapped by the error of work that panicked.
var errPanic = errors.New("a fault in Landfall ended this workflow")

// commanding decides by a command. A run that cannot be loaded, or that makes the engine panic, ends
// in Error, and takes nothing else with it.
func (r *Runner) commanding(command Command) decider {
	return func(t turn) (decision, error) {
		record, was := t.stored.RunRecord, baseline(t.stored.RunRecord)
		uid := record.Workflow.Uid
		var run *engine.Run
		var changes engine.Changes
		err := recovering(record, func() (err error) {
			if run, err = r.catchUp(t.reader, t.cached, record); err == nil {
				run.Evaluator = t.evaluator
				changes, err = command(run, time.Now())
			}
			return err
		})
		if errors.Is(err, errPanic) || errors.Is(err, store.ErrDamaged) {
			return r.abandon(t.reader, uid, err)
		} else if err != nil {
			return decision{}, err
		}
		d := decision{workflow: run.Record().Workflow, run: run}
		switch {
		case changes.Expired:
			d.change = func(tx *database.Tx) error { return r.retire(tx, record) }
		case changes.Run != nil:
			d.change = func(tx *database.Tx) error { return r.commit(tx, was, changes) }
		case store.Micros(changes.WakeAt) != t.stored.WakeAt:
			d.change = func(tx *database.Tx) error { return store.SetTimer(tx, uid, changes.WakeAt) }
		}
		return d, nil
	}
}

// abandon reads the run anew, since the turn that failed may have changed its records halfway.
func (r *Runner) abandon(reader database.Reader, uid string, cause error) (decision, error) {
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
	if err := fillWhatIsLeft(reader, stored.RunRecord, nodes); err != nil {
		return decision{}, err
	}
	was := baseline(stored.RunRecord)
	changes := engine.Abandon(stored.RunRecord, nodes, time.Now(), cause.Error())
	d.change = func(tx *database.Tx) error { return r.commit(tx, was, changes) }
	return d, nil
}

// fillWhatIsLeft gives records the large values that they are to be stored with again.
func fillWhatIsLeft(reader database.Reader, record *orchestratorv1.RunRecord, nodes []*orchestratorv1.NodeRecord) error {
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
			err = fmt.Errorf("%w (%v); the orchestrator's log has the details", errPanic, cause)
		}
	}()
	return work()
}

// catchUp brings a copy of a run, which may be nil, up to a stored record. A manual retry removes
// nodes, so a copy from before one is of no use.
func (r *Runner) catchUp(reader database.Reader, run *engine.Run, record *orchestratorv1.RunRecord) (*engine.Run, error) {
	if run == nil || run.Record().Workflow.Retries != record.Workflow.Retries {
		p, err := store.Program(reader, record.Workflow.Uid)
		if err != nil {
			return nil, err
		}
		run = engine.New(p, record, r.settingsFor(record))
		return run, absorb(reader, run, record, 0)
	}
	if revision := run.Record().Workflow.Revision; revision != record.Workflow.Revision {
		return run, absorb(reader, run, record, revision)
	}
	return run, nil
}

func absorb(reader database.Reader, run *engine.Run, record *orchestratorv1.RunRecord, after int64) error {
	nodes, err := store.NodesAfter(reader, record.Workflow.Uid, after)
	if err == nil {
		err = store.FillValues(reader, record.Workflow.Uid, store.RunValues(record), largevalue.Texts{})
	}
	if err == nil {
		run.Restore(record, nodes)
	}
	return err
}
