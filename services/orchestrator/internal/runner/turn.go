package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"runtime/debug"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/database"
	"github.com/landfall-workflows/landfall/pkg/largevalue"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// Command is one call of the engine. After an error, the run must be as it was.
type Command func(run *engine.Run, now time.Time) (engine.Changes, error)

// errPanic is wrapped by the error of a command that panicked.
var errPanic = errors.New("a fault in Landfall ended this workflow")

// Do gives a run a turn, and returns its summary once that is durable.
func (r *Runner) Do(ctx context.Context, uid string, command Command) (*landfallv1.Workflow, error) {
	entry := r.cache.acquire(uid)
	defer r.cache.release(entry)
	var run *engine.Run
	err := r.db.Update(ctx, uid, func(reader database.Reader) (func(*database.Tx) error, error) {
		stored, err := store.RunByUID(reader, uid)
		if err != nil {
			return nil, err
		}
		// The copy goes back only after a commit, since until then it is ahead of the database.
		run, entry.run = entry.run, nil
		was := baseline(stored.RunRecord)
		var changes engine.Changes
		if run, changes, err = r.playSafely(reader, run, stored.RunRecord, command); err != nil {
			return nil, err
		}
		if changes.Expired {
			return func(tx *database.Tx) error { return r.retire(tx, stored.RunRecord) }, nil
		}
		if changes.Run != nil {
			return func(tx *database.Tx) error { return r.commit(tx, was, changes) }, nil
		}
		if store.Micros(changes.WakeAt) != stored.WakeAt {
			return func(tx *database.Tx) error { return store.SetTimer(tx, uid, changes.WakeAt) }, nil
		}
		return nil, nil
	})
	if err != nil {
		return nil, err
	}
	return entry.keep(run), nil
}

func baseline(record *orchestratorv1.RunRecord) store.Baseline {
	return store.Baseline{Revision: record.Workflow.Revision, Labels: maps.Clone(record.Workflow.Labels)}
}

// playSafely confines a panic to its workflow, which ends in Error.
func (r *Runner) playSafely(
	reader database.Reader, cached *engine.Run, record *orchestratorv1.RunRecord, command Command,
) (*engine.Run, engine.Changes, error) {
	pristine := proto.CloneOf(record)
	run, err := r.catchUp(reader, cached, record)
	if err != nil {
		return nil, engine.Changes{}, err
	}
	changes, failure := recovering(run, command)
	if !errors.Is(failure, errPanic) {
		return run, changes, failure
	}
	if run, err = r.catchUp(reader, nil, pristine); err != nil {
		return nil, engine.Changes{}, err
	}
	return run, run.Abandon(time.Now(), failure.Error()), nil
}

func recovering(run *engine.Run, command Command) (changes engine.Changes, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("the engine panicked", "workflow", run.Record().Workflow.Name, "panic", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("%w (%v); the orchestrator's log has the details", errPanic, cause)
		}
	}()
	return command(run, time.Now())
}

// catchUp brings a copy of a run, which may be nil, up to a stored record. A manual retry removes
// nodes, so a copy from before one is of no use.
func (r *Runner) catchUp(reader database.Reader, run *engine.Run, record *orchestratorv1.RunRecord) (*engine.Run, error) {
	if run == nil || run.Record().Workflow.Retries != record.Workflow.Retries {
		p, err := store.Program(reader, record.Workflow.Uid)
		if err != nil {
			return nil, err
		}
		run = engine.New(p, record, r.options.Settings)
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
		run.Absorb(record, nodes)
	}
	return err
}
