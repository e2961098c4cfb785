// Package simulation runs one workflow on the real engine, in memory and on a virtual clock. It admits the
// workflow as a server would, and serves its lookups, locks and memoized results. It starts no pod: the
// caller takes the orders for the pod-manager, and says what becomes of each attempt.
package simulation

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/language/expression/worker"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/admission"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/locks"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/standalone"
)

// NameSuffix completes a generateName, and UID is the UID of a workflow that has none.
const (
	NameSuffix = "xxxxx"
	UID        = "00000000-0000-0000-0000-000000000000"
)

// Options are what a run is made from.
type Options struct {
	// Workflow has its namespace, and the submitter's overrides. It is not changed.
	Workflow *spec.Workflow
	// Templates are the WorkflowTemplates of its namespace, and the ClusterWorkflowTemplates.
	Templates []*spec.Workflow
	// ConfigMaps answers a lookup in the workflow's namespace.
	ConfigMaps func(namespace string, key *podmanagerv1.ConfigMapKey) *podmanagerv1.Answer
	// Provision, if set, is told of the volume claims that the run asks for. They count as made at once.
	Provision func(*podmanagerv1.Question)
	// Semaphores are the limits of the database's semaphores, by key. Any other has the limit 1.
	Semaphores map[string]int32
	// Config gives the workflow's defaults and its artifact repository.
	Config orchestrator.Config
	// Start is when the workflow is created.
	Start time.Time
	// Planner is for package plan. With one, a generated name and the UID are known only at run time.
	Planner engine.Planner
}

// Run is one workflow. It is not safe for concurrent use.
type Run struct {
	definition  *definition.Resolved
	engine      *engine.Run
	server      standalone.Server
	now, wakeAt time.Time

	nodes []*orchestratorv1.NodeRecord
	byID  map[string]*orchestratorv1.NodeRecord
	// byAttempt has the node of each attempt that was launched.
	byAttempt map[string]*orchestratorv1.NodeRecord
	orders    []*podmanagerv1.Order
	suspended []*orchestratorv1.NodeRecord
	spans     map[string]Span
	// reconciliations counts them.
	reconciliations int
	// mayDeadlock is set if a ticket has joined a queue since the last search for deadlocks.
	mayDeadlock bool
}

// workers evaluate the expressions that may run away, under a server's limits.
var workers = worker.NewPool()

// New admits a workflow. The run is nil if the problems refuse it. Otherwise it starts with the first [Run.AdvanceTo].
func New(ctx context.Context, options Options) (*Run, spec.Problems) {
	r := &Run{
		now: options.Start, wakeAt: options.Start, spans: map[string]Span{},
		byID: map[string]*orchestratorv1.NodeRecord{}, byAttempt: map[string]*orchestratorv1.NodeRecord{},
		server: standalone.Server{Templates: options.Templates, Cluster: options.cluster, Limit: options.limit},
	}
	def, problems, _ := definition.Resolve(ctx, options.Workflow, options.Config.WorkflowDefaults, r.server.Source) // This source cannot fail.
	if problems.Refuse() {
		return nil, problems
	}
	m, suffix := def.Workflow, NameSuffix
	if options.Planner != nil {
		suffix, m.UID = expression.Unknown(NameSuffix), types.UID(expression.Unknown("workflow.uid"))
	}
	if m.Name == "" {
		generated := admission.GenerateName(m.GenerateName)
		m.Name = generated[:len(generated)-len(NameSuffix)] + suffix
	}
	m.UID, m.CreationTimestamp = cmp.Or(m.UID, UID), metav1.NewTime(options.Start)
	workflow := &landfallv1.Workflow{
		Uid: string(m.UID), Namespace: m.Namespace, Name: m.Name, Labels: maps.Clone(m.Labels), Annotations: m.Annotations,
		Phase: landfallv1.Phase_PHASE_PENDING, CreatedAt: timestamppb.New(options.Start), Priority: *cmp.Or(def.Spec().Priority, new(int32)),
	}
	r.definition = def
	r.engine = engine.New(def, &orchestratorv1.RunRecord{Workflow: workflow}, engine.Settings{Repository: options.Config.ArtifactRepository})
	r.engine.Planner = options.Planner
	return r, problems
}

// Answers gives what the run's lookups would be answered with, for a Planner.
func (r *Run) Answers(ctx context.Context) func(*orchestratorv1.Question) *podmanagerv1.Answer {
	return func(question *orchestratorv1.Question) *podmanagerv1.Answer {
		return r.server.Answer(ctx, r.definition, question, r.now)
	}
}

func (o Options) cluster(question *podmanagerv1.Question) *podmanagerv1.Answer {
	if key := question.GetConfigMapKey(); key != nil {
		return o.ConfigMaps(o.Workflow.Namespace, key)
	}
	if o.Provision != nil {
		o.Provision(question)
	}
	return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Value{}}
}

func (o Options) limit(lock string) int32 {
	for key, limit := range o.Semaphores {
		if lock == locks.Database(o.Workflow.Namespace, key) {
			return limit
		}
	}
	return 1
}

// command is one call of the engine.
type command func() (engine.Changes, error)

func (r *Run) apply(ctx context.Context, events ...engine.Event) error {
	return r.do(ctx, func() (engine.Changes, error) { return r.engine.Apply(r.now, events...), nil })
}

// do reconciles with a command, and then until nothing more can happen at this instant.
func (r *Run) do(ctx context.Context, next command) error {
	for {
		if err := cmp.Or(r.reconcile(ctx, next), context.Cause(ctx)); err != nil {
			return err
		}
		if len(r.server.Inbox) == 0 && !r.due() && r.mayDeadlock {
			r.server.BreakDeadlocks(r.engine, r.userOf)
			r.mayDeadlock = len(r.server.Inbox) > 0 // One deadlock may have hidden another.
		}
		events := r.server.Inbox
		if r.server.Inbox = nil; len(events) == 0 && !r.due() {
			return nil
		}
		next = func() (engine.Changes, error) { return r.engine.Apply(r.now, events...), nil }
	}
}

func (r *Run) due() bool { return !r.wakeAt.IsZero() && !r.wakeAt.After(r.now) }

func (r *Run) reconcile(ctx context.Context, next command) error {
	evaluator := workers.Evaluator(ctx)
	r.engine.Evaluator = virtualEvaluator{evaluator, r.now}
	changes, err := next()
	if unfinished := evaluator.Err(); unfinished != nil {
		return fmt.Errorf("evaluate an expression: %w", unfinished)
	} else if err != nil {
		return err
	}
	if r.wakeAt = changes.WakeAt; r.Ended() {
		r.wakeAt = time.Time{} // Nothing is deleted here.
	}
	r.orders, r.mayDeadlock = append(r.orders, changes.Orders...), r.mayDeadlock || len(changes.Tickets) > 0
	r.index(changes.Nodes)
	r.server.Serve(ctx, r.definition, changes, r.now)
	return nil
}

// virtualEvaluator gives expressions the virtual time.
type virtualEvaluator struct {
	workers *worker.Evaluator
	now     time.Time
}

func (e virtualEvaluator) Evaluate(job expression.Job) (expression.Result, error) {
	job.Now = e.now
	return e.workers.Evaluate(job)
}

// Took keeps the speed of this machine from deciding where a reconciliation stops.
func (virtualEvaluator) Took() time.Duration { return 0 }

func (r *Run) userOf(ticket locks.Ticket) locks.User {
	return locks.User{Namespace: r.Workflow().Namespace, Name: cmp.Or(r.byID[ticket.NodeID].GetNode().GetName(), r.Workflow().Name)}
}
