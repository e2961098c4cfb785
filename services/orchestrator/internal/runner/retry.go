package runner

import (
	"context"
	"time"

	"github.com/landfall-workflows/landfall/pkg/argo/nodeselector"
	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/language/overrides"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/archive"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/reuse"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/retention"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// Retry opens an ended run again, even an archived one, with some of its parameters changed. It fails
// with an engine.Refusal if the run's state does not allow that. After ErrPanic, the run is as it was.
func (r *Runner) Retry(
	ctx context.Context, uid string, ifRetries *int32, restart *nodeselector.Selector, parameters []*landfallv1.Parameter,
) (*landfallv1.Workflow, error) {
	decide := func(in input) (decision, error) {
		reader, stored := in.reader, in.stored
		def, documents, err := withParameters(reader, uid, parameters)
		if err != nil {
			return decision{}, err
		}
		was, archived := baseline(stored.RunRecord), stored.Workflow.ArchivedAt != nil
		if archived {
			if err := archive.Reopen(stored.RunRecord, restart != nil); err != nil {
				return decision{}, err
			}
		}
		run := r.newEngineRun(def, stored.RunRecord)
		run.Evaluator = in.evaluator
		if err := engine.CheckRetries(stored.Workflow, ifRetries); err != nil {
			return decision{}, err
		}
		if err := loadNodes(reader, run, stored.RunRecord, 0); err != nil {
			return decision{}, err
		}
		retry := func(run *engine.Run, now time.Time) (engine.Changes, error) { return run.Retry(now, restart) }
		changes, err := AsActor(ctx, "Retry", retry)(run, time.Now())
		keys := retention.InDefinition(def, documents)
		return decision{workflow: stored.Workflow, run: run, change: func(tx *database.Tx) error {
			if archived {
				if err := store.Restore(tx, changes.Run.Workflow); err != nil {
					return err
				}
			}
			if err := retention.Open(tx, changes.Run.Workflow, keys); err != nil {
				return err
			}
			if err := r.commit(tx, was, changes); err != nil {
				return err
			}
			return store.SaveDefinition(tx, uid, documents)
		}}, err
	}
	return r.reconcile(ctx, uid, func(in input) (d decision, err error) {
		err = recovering(in.stored.RunRecord, func() (err error) {
			d, err = decide(in)
			return err
		})
		return d, err
	})
}

// withParameters returns a run's definition with some parameters changed, and what is to be stored of that.
func withParameters(reader database.Reader, uid string, parameters []*landfallv1.Parameter) (*definition.Resolved, store.Documents, error) {
	def, err := store.Definition(reader, uid)
	if err != nil {
		return nil, store.Documents{}, err
	}
	for _, parameter := range parameters {
		overrides.SetParameter(&def.Workflow.Spec.Arguments, parameter.Name, parameter.Value)
		overrides.SetParameter(&def.Spec().Arguments, parameter.Name, parameter.Value)
	}
	documents, err := store.Encode(def)
	return def, documents, err
}

// Reusable returns what a memoized resubmission can reuse of a run.
func (r *Runner) Reusable(ctx context.Context, record *orchestratorv1.RunRecord) (reuse.Results, error) {
	run, err := r.catchUp(r.DB.Read(ctx), nil, record)
	if err != nil {
		return reuse.Results{}, err
	}
	evaluator := r.slowWorkers.Evaluator(ctx) // A step that has no stored fingerprint is resolved again.
	run.Evaluator = evaluator
	return run.Reusable(), evaluator.Err()
}
