package monitoring

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/metrics"
	"github.com/landfall-workflows/landfall/pkg/platform/tracing"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// TraceCreation begins the span that is the ancestor of all of a workflow's others, and so decides
// whether they are sampled. With tracing off, the traceparent is empty.
func TraceCreation(parent string, workflow *spec.Workflow) (traceparent string, end func()) {
	_, span := tracing.Orchestrator.Start(tracing.Within(context.Background(), parent), "create workflow",
		trace.WithAttributes(workflowAttributes(workflow.Namespace, workflow.Name, string(workflow.UID))...))
	return tracing.Traceparent(span.SpanContext()), func() { span.End() }
}

// TraceLaunches gives each of a reconciliation's launches the context of its attempt's span.
func TraceLaunches(changes engine.Changes) {
	for _, order := range changes.Orders {
		if launch := order.GetLaunch(); launch != nil {
			launch.Traceparent = tracing.Derive(changes.Run.Traceparent, launch.AttemptId)
		}
	}
}

// TraceDeletion ends the open spans of a run that tx is about to delete. Those that have ended would
// otherwise lack their parents for ever.
func TraceDeletion(tx *database.Tx, record *orchestratorv1.RunRecord) error {
	run := execution{record}
	if !run.recorded() || engine.Ended(record.Workflow.Phase) {
		return nil
	}
	nodes, err := store.NodesAfter(tx.Reader, record.Workflow.Uid, 0)
	tx.AfterCommit(func() {
		now := time.Now()
		for _, node := range nodes {
			if !node.Settled {
				run.traceNode(node.Node, now)
			}
		}
		run.traceWorkflow(now)
	})
	return err
}

// execution is a run since its submission or its last manual retry. A span ends once, so each execution has its own.
type execution struct{ *orchestratorv1.RunRecord }

func (e execution) recorded() bool { return e.Workflow.TraceId != "" }

func (e execution) start() time.Time { return cmp.Or(e.RetriedAt, e.Workflow.CreatedAt).AsTime() }

// key is that of a node's span, or with no ID that of the workflow's.
func (e execution) key(nodeID string) string {
	return fmt.Sprintf("%s/%d/%s", e.Workflow.Uid, e.Workflow.Retries, nodeID)
}

func (e execution) spanOf(nodeID string) string { return tracing.Derive(e.Traceparent, e.key(nodeID)) }

// ending is what workflows, nodes and attempts have in common.
type ending interface {
	GetFinishedAt() *timestamppb.Timestamp
	GetCause() landfallv1.Cause
	GetMessage() string
}

// record ends a span as its work did, or at deletedAt if the work is still open.
func record(span tracing.Span, work ending, deletedAt time.Time) {
	span.End = work.GetFinishedAt().AsTime()
	if work.GetFinishedAt() == nil {
		span.End, span.Failure = deletedAt, "the workflow was deleted"
	} else if cause := work.GetCause(); cause != landfallv1.Cause_CAUSE_UNSPECIFIED {
		span.Failure = cmp.Or(work.GetMessage(), metrics.Name(cause))
		span.Attributes = append(span.Attributes, metrics.Label("landfall.cause", cause))
	}
	tracing.Orchestrator.Record(span)
}

func workflowAttributes(namespace, name, uid string) []attribute.KeyValue {
	return []attribute.KeyValue{
		attribute.String("landfall.workflow.namespace", namespace),
		attribute.String("landfall.workflow.name", name),
		attribute.String("landfall.workflow.uid", uid),
	}
}

func (e execution) traceWorkflow(deletedAt time.Time) {
	if w := e.Workflow; e.recorded() {
		record(tracing.Span{
			Parent: e.Traceparent, Key: e.key(""), Name: "workflow", Start: e.start(),
			Attributes: append(workflowAttributes(w.Namespace, w.Name, w.Uid),
				metrics.Label("landfall.phase", w.Phase), attribute.Int("landfall.workflow.retries", int(w.Retries))),
		}, w, deletedAt)
	}
}

func (e execution) traceNode(node *landfallv1.Node, deletedAt time.Time) {
	start := node.StartedAt.AsTime()
	if start.Before(e.start()) {
		start = e.start()
	}
	record(tracing.Span{
		Parent: e.spanOf(node.ParentId), Key: e.key(node.Id), Name: spanName(node), Start: start,
		Attributes: []attribute.KeyValue{
			attribute.String("landfall.node.id", node.Id),
			attribute.String("landfall.node.name", node.DisplayName),
			metrics.Label("landfall.phase", node.Phase),
		},
	}, node, deletedAt)
	for _, attempt := range node.Attempts {
		if e.RetriedAt == nil || !attempt.LaunchedAt.AsTime().Before(e.start()) {
			e.traceAttempt(node, attempt, deletedAt)
		}
	}
}

// spanName leaves out generated names and loops' items, since backends group spans by name.
func spanName(node *landfallv1.Node) string {
	return strings.TrimSpace(strings.ReplaceAll(metrics.Name(node.Type), "_", " ") + " " + node.TemplateName)
}

func (e execution) traceAttempt(node *landfallv1.Node, attempt *landfallv1.Attempt, deletedAt time.Time) {
	var outcome ending = attempt
	if attempt.Cause == landfallv1.Cause_CAUSE_CANCELLED && node.Phase == landfallv1.Phase_PHASE_SUCCEEDED {
		outcome = &landfallv1.Attempt{FinishedAt: attempt.FinishedAt} // It is a daemon that was no longer needed.
	}
	record(tracing.Span{
		Parent: e.spanOf(node.Id), Key: attempt.Id, Name: "attempt", Start: attempt.LaunchedAt.AsTime(),
		Attributes: []attribute.KeyValue{
			attribute.String("landfall.attempt.id", attempt.Id),
			attribute.String("k8s.pod.name", cmp.Or(attempt.SharedPodName, attempt.PodName)),
			attribute.String("k8s.node.name", attempt.HostNodeName),
		},
	}, outcome, deletedAt)
}
