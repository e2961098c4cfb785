package runner

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall-workflows/landfall/pkg/api/idempotency"
	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/tracing"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/monitoring"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/references"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/retention"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// Submission is a workflow that is ready to run.
type Submission struct {
	store.Origin

	// Definition's workflow has its final name, its UID and its time of creation.
	Definition *definition.Resolved

	helper      bool
	traceparent string
	estimate    *durationpb.Duration
}

// NewSubmission gives a UID and a time of creation to a definition's workflow, which must have its name.
func NewSubmission(def *definition.Resolved, key idempotency.Key) (Submission, error) {
	manifest := def.Workflow
	// Version 7 starts with the time, which keeps the rows of recent runs together in every index.
	uid, err := uuid.NewV7()
	if err != nil {
		return Submission{}, err
	}
	manifest.UID, manifest.CreationTimestamp = types.UID(uid.String()), metav1.NewTime(time.Now().Truncate(time.Microsecond))
	documents, err := store.Encode(def)
	return Submission{Definition: def, Origin: store.Origin{Documents: documents, Key: key}}, err
}

// Summary is the workflow as it stands before its first reconciliation.
func (s Submission) Summary() *landfallv1.Workflow {
	m := s.Definition.Workflow
	workflow := &landfallv1.Workflow{
		Uid: string(m.UID), Namespace: m.Namespace, Name: m.Name, Labels: maps.Clone(m.Labels), Annotations: m.Annotations,
		Phase: landfallv1.Phase_PHASE_PENDING, CreatedAt: timestamppb.New(m.CreationTimestamp.Time), TraceId: tracing.RecordedID(s.traceparent),
		EstimatedDuration: s.estimate,
	}
	if priority := s.Definition.Spec().Priority; priority != nil {
		workflow.Priority = *priority
	}
	return workflow
}

// NewRun is a run that has had its first reconciliation, and is not stored yet.
type NewRun struct {
	origin  store.Origin
	run     *engine.Run
	changes engine.Changes
	// keys are those that its definition refers to.
	keys references.Set
}

// Workflow is the run's summary.
func (n *NewRun) Workflow() *landfallv1.Workflow { return n.changes.Run.Workflow }

// Create stores a run together with its first reconciliation. It fails with store.ErrExists if the
// name or the idempotency key is taken.
func (r *Runner) Create(ctx context.Context, submission Submission) (*landfallv1.Workflow, error) {
	created, endSpan, err := r.Prepare(ctx, submission, tracing.Incoming(ctx))
	if err != nil {
		return nil, err
	}
	defer endSpan()
	entry := r.cache.acquire(created.Workflow().Uid)
	defer r.cache.release(entry)
	var serverStart int64
	err = r.DB.Write(ctx, func(tx *database.Tx) (err error) {
		if err = r.Insert(tx, created); err == nil {
			serverStart, err = tx.ServerStart()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return entry.keep(serverStart, created.run, created.Workflow()), nil
}

// Prepare is the first half of Create, for a caller that has a transaction of its own. It begins a span
// under traceparent, of which the run's own spans are children.
func (r *Runner) Prepare(ctx context.Context, s Submission, traceparent string) (_ *NewRun, endSpan func(), err error) {
	if s.estimate, err = r.estimate(ctx, s.Definition.Workflow); err != nil {
		return nil, nil, err
	}
	s.traceparent, endSpan = monitoring.TraceCreation(traceparent, s.Definition.Workflow)
	return r.reconcileNew(ctx, s), endSpan, nil
}

// Insert is the second half of Create.
func (r *Runner) Insert(tx *database.Tx, created *NewRun) error {
	if err := store.Insert(tx, created.Workflow(), created.origin); err != nil {
		return err
	}
	if err := retention.Open(tx, created.Workflow(), created.keys); err != nil {
		return err
	}
	return r.commit(tx, store.Baseline{}, created.changes)
}

// reconcileNew is a run's first reconciliation. It leaves slow expressions to the run's timer.
func (r *Runner) reconcileNew(ctx context.Context, s Submission) *NewRun {
	fresh := func() *orchestratorv1.RunRecord {
		return &orchestratorv1.RunRecord{Workflow: s.Summary(), Slot: s.Slot, Chore: s.helper, Traceparent: s.traceparent}
	}
	record, evaluator := fresh(), r.quickEvaluator(ctx)
	var run *engine.Run
	var changes engine.Changes
	failure := recovering(record, func() error {
		run = r.newEngineRun(s.Definition, record)
		run.Evaluator = evaluator
		if changes = run.Apply(time.Now()); evaluator.Err() != nil {
			run = r.newEngineRun(s.Definition, fresh())
			changes = run.Postpone(time.Now())
		}
		return nil
	})
	if failure != nil {
		run, changes = nil, engine.Abandon(fresh(), nil, time.Now(), failure.Error())
	}
	created := &NewRun{origin: s.Origin, run: run, changes: changes}
	if !s.helper {
		created.keys = retention.InDefinition(s.Definition, s.Documents)
	}
	return created
}

// sameWorkLabels are the labels that runs of the same work share, the closest first.
var sameWorkLabels = []string{spec.LabelCronWorkflow, spec.LabelWorkflowTemplate, spec.LabelClusterWorkflowTemplate}

// estimate returns how long the same work took when it last succeeded, or nil.
func (r *Runner) estimate(ctx context.Context, manifest *spec.Workflow) (*durationpb.Duration, error) {
	for _, key := range sameWorkLabels {
		if manifest.Labels[key] == "" {
			continue
		}
		last, err := store.LastSuccess(r.DB.Read(ctx), manifest.Namespace, key, manifest.Labels[key])
		if err == nil {
			return durationpb.New(last.Workflow.FinishedAt.AsTime().Sub(last.Workflow.StartedAt.AsTime())), nil
		} else if !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
	}
	return nil, nil
}
