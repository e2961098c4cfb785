package workflowapi

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

const (
	// rereadInterval makes up for a lost notification.
	rereadInterval = 2 * time.Second
	// watchPause gathers a busy run's changes into fewer messages.
	watchPause = 20 * time.Millisecond
)

// WatchWorkflow implements landfall.v1.WorkflowService. It reads only from the database, so a slow
// watcher delays only itself.
func (s *Server) WatchWorkflow(request *landfallv1.WatchWorkflowRequest, stream grpc.ServerStreamingServer[landfallv1.WatchWorkflowResponse]) error {
	ctx := stream.Context()
	_, cursor, err := s.open(ctx, request, request.Cursor)
	if err != nil {
		return err
	}
	changed, unsubscribe := s.DB.Subscribe(store.Topic(cursor.uid))
	defer unsubscribe()
	for sent := int64(-1); ; {
		update, err := s.nextUpdate(ctx, &cursor, request)
		if err != nil {
			return toStatus(err, request)
		}
		if update.Workflow.Revision != sent || update.StartOver || len(update.Nodes) > 0 {
			if err := stream.Send(update); err != nil {
				return err
			}
			sent = update.Workflow.Revision
		}
		switch {
		case !update.CaughtUp:
		case engine.Ended(update.Workflow.Phase):
			return nil
		case !awaitChange(ctx, changed):
			return status.FromContextError(ctx.Err()).Err()
		}
	}
}

func (s *Server) nextUpdate(ctx context.Context, cursor *nodeCursor, request *landfallv1.WatchWorkflowRequest) (*landfallv1.WatchWorkflowResponse, error) {
	run, err := store.RunByUID(s.DB.Read(ctx), cursor.uid)
	if err != nil {
		return nil, err
	}
	update := &landfallv1.WatchWorkflowResponse{Workflow: run.Workflow, StartOver: cursor.rewindIfStale(run.Workflow)}
	var page store.Page
	if !request.SummaryOnly {
		page, err = s.nextNodes(ctx, cursor, request.SeparateLargeValues)
	}
	update.Nodes, update.LargeValues, update.Cursor, update.CaughtUp = page.Nodes, page.LargeValues, cursor.String(), !page.More
	return update, err
}

func awaitChange(ctx context.Context, changed <-chan struct{}) bool {
	time.Sleep(watchPause)
	select {
	case <-changed:
	case <-time.After(rereadInterval):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
