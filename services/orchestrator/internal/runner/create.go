package runner

import (
	"context"
	"maps"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/tracing"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/observe"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/references"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/retention"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// Submission is a workflow that is ready to run.
type Submission struct {
	store.Origin

	// Program's workflow has its final name, its UID and its time of creation.
	Program *definition.Resolved

	chore       bool
	traceparent string
	estimate    *durationpb.Duration
}

// Summary is the workflow as it stands before its first turn.
func (s Submission) Summary() *landfallv1.Workflow {
	m := s.Program.Workflow
	workflow := &landfallv1.Workflow{
		Uid: string(m.UID), Namespace: m.Namespace, Name: m.Name, Labels: maps.Clone(m.Labels), Annotations: m.Annotations,
		Phase: landfallv1.Phase_PHASE_PENDING, CreatedAt: timestamppb.New(m.CreationTimestamp.Time), TraceId: tracing.RecordedID(s.traceparent),
		EstimatedDuration: s.estimate,
	}
	if priority := s.Program.Spec().Priority; priority != nil {
		workflow.Priority = *priority
	}
	return workflow
}

// trace begins the span under which the run's own will be, and returns the function that ends it.
func (s *Submission) trace(caller string) (end func()) {
	s.traceparent, end = observe.Creation(caller, s.Program.Workflow)
	return end
}

// newRun is a run that has had its first turn, and is not stored yet.
type newRun struct {
	origin  store.Origin
	run     *engine.Run
	changes engine.Changes
	// keys are those that its program refers to.
	keys references.Set
}

// firstTurn leaves slow expressions to the run's timer.
func (r *Runner) firstTurn(ctx context.Context, s Submission) *newRun {
	fresh := func() *orchestratorv1.RunRecord {
		return &orchestratorv1.RunRecord{Workflow: s.Summary(), Slot: s.Slot, Chore: s.chore, Traceparent: s.traceparent}
	}
	record, evaluator := fresh(), r.quickEvaluator(ctx)
	var run *engine.Run
	var changes engine.Changes
	failure := recovering(record, func() error {
		run = engine.New(s.Program, record, r.settingsFor(record))
		run.Evaluator = evaluator
		if changes = run.Apply(time.Now()); evaluator.Err() != nil {
			run = engine.New(s.Program, fresh(), r.settingsFor(record))
			changes = run.Postpone(time.Now())
		}
		return nil
	})
	if failure != nil {
		run, changes = nil, engine.Abandon(fresh(), nil, time.Now(), failure.Error())
	}
	created := &newRun{origin: s.Origin, run: run, changes: changes}
	if !s.chore {
		created.keys = retention.InProgram(s.Program, s.Documents)
	}
	return created
}

func (r *Runner) insert(tx *database.Tx, created *newRun) error {
	if err := store.Insert(tx, created.changes.Run.Workflow, created.origin); err != nil {
		return err
	}
	if err := retention.Open(tx, created.changes.Run.Workflow, created.keys); err != nil {
		return err
	}
	return r.commit(tx, store.Baseline{}, created.changes)
}

// Create stores a run together with its first turn. It fails with store.ErrExists if the name or
// the idempotency key is taken.
func (r *Runner) Create(ctx context.Context, submission Submission) (_ *landfallv1.Workflow, err error) {
	if submission.estimate, err = r.estimate(ctx, submission.Program.Workflow); err != nil {
		return nil, err
	}
	entry := r.cache.acquire(string(submission.Program.Workflow.UID))
	defer r.cache.release(entry)
	defer submission.trace(tracing.Incoming(ctx))()
	created := r.firstTurn(ctx, submission)
	var serverStart int64
	err = r.db.Write(ctx, func(tx *database.Tx) (err error) {
		if err = r.insert(tx, created); err == nil {
			serverStart, err = tx.ServerStart()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return entry.keep(serverStart, created.run, created.changes.Run.Workflow), nil
}
