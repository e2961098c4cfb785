package engine

import (
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/call"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/cleanup"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/launch"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/library"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/lookup"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/reuse"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/variables"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/repository"
)

// Settings are the part of the configuration that shapes a run.
type Settings struct {
	Repository repository.Repository
	// Parallelism and NamespaceParallelism limit how many workflows run at once, unless they are 0.
	Parallelism, NamespaceParallelism int32
	// Journal is nil unless the run's steps are told to a journal.
	Journal *reuse.Journaling
}

// Run is the state of one workflow. It is not safe for concurrent use.
type Run struct {
	// Evaluator is for the next reconciliation. With none, expressions run in this process and have no time limit.
	Evaluator Evaluator
	// Planner is set for a run that is only planned.
	Planner Planner

	record   *orchestratorv1.RunRecord
	workflow *landfallv1.Workflow
	spec     *spec.WorkflowSpec
	settings Settings
	tree     *tree.Tree
	earlier  *reuse.Source
	// hookClaims is the answer of hookMayMountClaim, once it has been asked.
	hookClaims *bool

	reconciliation
}

// reconciliation is the state of one call of Apply.
type reconciliation struct {
	now time.Time
	// stamp is now, shared by all that is recorded, so it must not be changed.
	stamp   *timestamppb.Timestamp
	scopes  *variables.Scopes
	calls   call.Resolver
	pods    launch.Resolver
	changes Changes
	// changed must be set with every change to the run's own record.
	changed bool
	// lastEnding is when the attempt ended whose end was heard of last.
	lastEnding *timestamppb.Timestamp
}

// New returns a run with no nodes, for a definition that package lint has accepted.
func New(resolved *definition.Resolved, record *orchestratorv1.RunRecord, settings Settings) *Run {
	workflow := record.GetWorkflow()
	nodes := tree.New(workflow.GetName(), library.New(resolved))
	earlier := reuse.NewSource(workflow.GetName(), nodes, reuse.Results{Steps: resolved.Inherited, LargeValues: resolved.InheritedValues})
	return &Run{record: record, workflow: workflow, spec: resolved.Spec(), settings: settings, tree: nodes, earlier: earlier}
}

// Ended reports whether a phase is final.
func Ended(phase landfallv1.Phase) bool { return status.Ended(phase) }

// Record returns the run's record, which belongs to the Run.
func (r *Run) Record() *orchestratorv1.RunRecord { return r.record }

// Template returns the template of a node, or nil if it has none.
func (r *Run) Template(nodeID string) *spec.Template {
	if n := r.tree.Node(nodeID); n != nil {
		return n.Template()
	}
	return nil
}

// Restore brings the run up to date with stored records: all of them, or those newer than its revision.
func (r *Run) Restore(record *orchestratorv1.RunRecord, nodes []*orchestratorv1.NodeRecord) {
	r.record, r.workflow = record, record.GetWorkflow()
	r.tree.Library.Restore(record.LateTemplates)
	r.tree.Restore(nodes)
}

// Apply reconciles the run once: it applies the events, which may be none, and does all that is due.
func (r *Run) Apply(now time.Time, events ...Event) Changes {
	r.reset(now)
	if expiry := cleanup.Expiry(r.spec.TTLStrategy, r.workflow); len(events) == 0 && !expiry.IsZero() && !now.Before(expiry) {
		return Changes{Expired: true}
	}
	r.obeyManifest()
	if !Ended(r.workflow.Phase) {
		r.enforceDeadline()
		r.enforceSize(false)
	}
	for _, event := range events {
		event.apply(r)
	}
	r.fireTimers()
	for more := true; more; more = r.tree.HasWoken() || r.wakeHeld() {
		for r.tree.HasWoken() {
			r.advance(r.tree.NextWoken())
		}
		r.advanceWorkflow()
	}
	return r.collectChanges(r.nextWake())
}

// Postpone stands in for a first reconciliation whose expressions are slow, so that the run is stored without waiting for them.
func (r *Run) Postpone(now time.Time) Changes {
	r.reset(now)
	r.obeyManifest()
	r.waitAsWorkflow(&landfallv1.Wait{
		Reason: landfallv1.WaitReason_WAIT_REASON_LOOKUP, Message: "its first expressions are being evaluated", Next: "it starts when they have been",
	})
	return r.collectChanges(now)
}

// reset starts a reconciliation. Every exported method that works out tags begins with it.
func (r *Run) reset(now time.Time) {
	var evaluator expression.Evaluator = r.Evaluator
	if r.Planner != nil {
		evaluator = expression.Partial{Evaluator: r.Evaluator}
	}
	scopes := variables.New(r.record, r.tree, now, evaluator)
	r.reconciliation = reconciliation{now: now, stamp: timestamppb.New(now), scopes: scopes}
	r.calls = call.Resolver{Library: r.tree.Library, Scopes: scopes}
	r.pods = launch.Resolver{Run: r.record, Library: r.tree.Library, Scopes: scopes}
	r.tree.Start(r.stamp)
}

func (r *Run) fireTimers() {
	for _, n := range r.tree.WakeDue(r.now) {
		if !tree.TimeOf(n.Record.WakeAt).After(r.now) {
			n.SetTimer(time.Time{})
		}
		r.repeatLookups(n)
	}
	r.repeatLookups(nil)
}

func (r *Run) nextWake() time.Time {
	if Ended(r.workflow.Phase) {
		return cleanup.Expiry(r.spec.TTLStrategy, r.workflow)
	}
	if r.overBudget() {
		return r.now
	}
	return tree.Earliest(tree.Earliest(r.tree.NextTimer(), r.deadline()), tree.TimeOf(lookup.Next(r.record.LookupList).GetAgainAt()))
}

// touch must follow a change to the record of a node or, for nil, of the run.
func (r *Run) touch(n *tree.Node) {
	if n == nil {
		r.changed = true
	} else {
		n.Touch()
	}
}

func (r *Run) collectChanges(wakeAt time.Time) Changes {
	if templates := r.tree.Library; len(templates.Late) > len(r.record.LateTemplates) {
		r.record.LateTemplates, r.workflow.Templates, r.changed = templates.Late, templates.Revisions, true
	}
	changes := r.changes
	changes.Nodes, changes.WakeAt = r.tree.Flush(), wakeAt
	if r.changed || len(changes.Nodes)+len(changes.Orders) > 0 {
		r.workflow.Progress = r.tree.Progress()
		changes.finish(r.record)
	}
	return changes
}

// Reusable returns what a memoized resubmission may take over from the run.
func (r *Run) Reusable() reuse.Results {
	r.reset(r.now)
	return reuse.Collect(r.pods, r.tree)
}

// History describes a restored run as if one reconciliation had made it all: every node, and the artifacts
// of every attempt's launch that can be worked out again. It is not to be stored.
func (r *Run) History() Changes {
	r.reset(r.now)
	history := Changes{Run: r.record}
	for n := range r.tree.All() {
		history.Nodes = append(history.Nodes, n.Record)
		for _, attempt := range launch.PastAttempts(r.workflow, n.Node) {
			pod, err := r.pods.Resolve(n, attempt)
			if err != nil {
				continue
			}
			whole, generated, err := pod.Launch()
			if history.GeneratedKeys = append(history.GeneratedKeys, generated...); err == nil {
				history.orderLaunch(&podmanagerv1.Launch{
					AttemptId: attempt.Id, Action: whole.Action,
					InputArtifacts: whole.InputArtifacts, OutputArtifacts: whole.OutputArtifacts, LogArtifacts: whole.LogArtifacts,
				})
			}
		}
	}
	return history
}

// Audit looks for nodes that nothing would ever wake, and repairs them. There should be none: it is
// the check on the promise that every wait has a reason and something that ends it.
func (r *Run) Audit(now time.Time) (changes Changes, repaired int) {
	unsettled := r.tree.Unsettled()
	if !Ended(r.workflow.Phase) && len(unsettled) == 0 && r.workflow.Wait.GetReason() == landfallv1.WaitReason_WAIT_REASON_CHILDREN {
		repaired++ // the workflow itself waits for nothing
	}
	stranded := slices.DeleteFunc(unsettled, func(n *tree.Node) bool { return !n.Stranded() })
	return r.Apply(now, eventFunc(func() {
		for _, n := range slices.Backward(stranded) {
			if r.advance(n); !n.Ended() && n.Stranded() && !n.HasOpenMembers() && n.OpenAttempt() == nil {
				r.end(n, status.Because(landfallv1.Cause_CAUSE_INTERNAL, "the node waited for nothing; please report this as a bug in Landfall"))
				n.Wake()
			}
		}
	})), repaired + len(stranded)
}

// Event is something that has happened to a run.
type Event interface {
	apply(r *Run)
}

// Shutdown is a user's request to end a workflow early.
type Shutdown struct {
	Strategy landfallv1.Shutdown
	Message  string
}

func (s Shutdown) apply(r *Run) { r.shutDown(s.Strategy, s.Message) }

// InboxEvent is an event from outside the run. One that is stale or repeated, or that nothing waits for, changes nothing.
type InboxEvent struct {
	*orchestratorv1.InboxEvent
}

func (e InboxEvent) apply(r *Run) {
	switch kind := e.Kind.(type) {
	case *orchestratorv1.InboxEvent_Snapshot:
		r.updateAttempt(kind.Snapshot)
	case *orchestratorv1.InboxEvent_LookupResult:
		r.answer(kind.LookupResult.Request, kind.LookupResult.Answer)
	case *orchestratorv1.InboxEvent_Grant:
		r.grant(kind.Grant)
	case *orchestratorv1.InboxEvent_Deadlock:
		r.breakDeadlock(kind.Deadlock)
	case *orchestratorv1.InboxEvent_Terminate:
		r.shutDown(landfallv1.Shutdown_SHUTDOWN_TERMINATE, kind.Terminate)
	}
}

// eventFunc is a request that has been checked against the run already.
type eventFunc func()

func (f eventFunc) apply(*Run) { f() }

// Refusal is the error of a request that the workflow's state does not allow. Nothing has changed.
type Refusal struct{ error }

func refuse(format string, args ...any) error { return Refusal{fmt.Errorf(format, args...)} }
