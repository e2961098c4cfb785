package observe

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/tracing"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// Creation begins the span from which all of a workflow's others descend, and which so decides
// whether they are sampled. With tracing off, the traceparent is empty.
func Creation(caller string, workflow *spec.Workflow) (traceparent string, end func()) {
	_, span := tracing.Orchestrator.Start(tracing.Within(context.Background(), caller), "create workflow",
		trace.WithAttributes(identity(workflow.Namespace, workflow.Name, string(workflow.UID))...))
	return tracing.Traceparent(span.SpanContext()), func() { span.End() }
}

// TraceLaunches gives each of a turn's launches the context of its attempt's span.
func TraceLaunches(changes engine.Changes) {
	for _, order := range changes.Orders {
		if launch := order.GetLaunch(); launch != nil {
			launch.Traceparent = tracing.Derive(changes.Run.Traceparent, launch.AttemptId)
		}
	}
}

// Deletion ends the open spans of a run that tx is about to delete. Those that have ended would
// otherwise lack their parents for ever.
func Deletion(tx *database.Tx, record *orchestratorv1.RunRecord) error {
	run := round{record}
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
