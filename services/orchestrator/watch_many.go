package orchestrator

import (
	"context"
	"errors"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/changes"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

const (
	// changesInterval is how often a watch of many looks. It is not notified, so that it costs a turn nothing.
	changesInterval = 250 * time.Millisecond
	// changesOverlap is how far each look reaches back before the last. A row's time comes from its
	// writer's clock, and is taken before its commit.
	changesOverlap = 30 * time.Second
	// cursorInterval is how often an idle watcher gets a newer cursor.
	cursorInterval = time.Minute
)

func changesCursor(at time.Time) string { return at.UTC().Format(time.RFC3339Nano) }

// manyWatch is one call of WatchWorkflows.
type manyWatch struct {
	*workflowServer

	request *landfallv1.WatchWorkflowsRequest
	stream  grpc.ServerStreamingServer[landfallv1.WatchWorkflowsResponse]
	view    *changes.View
	// All that was written before lookedAt has been sent. recent is what that look found.
	lookedAt time.Time
	recent   map[store.Touch]bool
	sentAt   time.Time
}

// WatchWorkflows implements landfall.v1.WorkflowService.
func (s *workflowServer) WatchWorkflows(request *landfallv1.WatchWorkflowsRequest, stream grpc.ServerStreamingServer[landfallv1.WatchWorkflowsResponse]) error {
	ctx := stream.Context()
	w := &manyWatch{workflowServer: s, request: request, stream: stream}
	if err := w.start(ctx); err != nil {
		return err
	}
	for {
		if err := w.look(ctx); err != nil {
			return err
		}
		select {
		case <-time.After(changesInterval):
		case <-ctx.Done():
			return status.FromContextError(ctx.Err()).Err()
		}
	}
}

func (w *manyWatch) start(ctx context.Context) error {
	list := &landfallv1.ListWorkflowsRequest{Namespace: w.request.Namespace, LabelSelector: w.request.LabelSelector, NamePrefix: w.request.NamePrefix}
	filter, err := listFilter(list)
	if err != nil {
		return err
	}
	if w.request.Cursor != "" {
		if w.lookedAt, err = time.Parse(time.RFC3339Nano, w.request.Cursor); err != nil {
			return status.Errorf(codes.InvalidArgument, "cursor: %.80q is not a cursor that this server gave", w.request.Cursor)
		}
	}
	w.view = changes.NewView(filter.NamePrefix, filter.Labels, w.lookedAt)
	if w.request.Cursor != "" {
		return nil
	}
	// What has been written by now is in the list, so it is no news at the first look.
	w.lookedAt = time.Now()
	if _, err := w.touched(ctx); err != nil {
		return apierror.StoreFailure(err)
	}
	return w.addAll(ctx, list)
}

func (w *manyWatch) addAll(ctx context.Context, list *landfallv1.ListWorkflowsRequest) error {
	for {
		page, err := w.ListWorkflows(ctx, list)
		if err != nil {
			return err
		}
		message := &landfallv1.WatchWorkflowsResponse{}
		for _, workflow := range page.Workflows {
			message.Changes = w.view.See(message.Changes, workflow, false)
		}
		if list.PageToken = page.NextPageToken; list.PageToken == "" {
			return w.send(message)
		}
		if err := w.stream.Send(message); err != nil {
			return err
		}
	}
}

// touched returns what the last look did not find.
func (w *manyWatch) touched(ctx context.Context) (fresh []store.Touch, err error) {
	touches, err := store.TouchedSince(w.db.Read(ctx), w.request.Namespace, w.lookedAt.Add(-changesOverlap))
	found := make(map[store.Touch]bool, len(touches))
	for _, touch := range touches {
		if found[touch] = true; !w.recent[touch] {
			fresh = append(fresh, touch)
		}
	}
	w.recent = found
	return fresh, err
}

func (w *manyWatch) look(ctx context.Context) error {
	now := time.Now()
	if now.Sub(w.lookedAt) > store.DeletionMemory {
		return status.Error(codes.OutOfRange, "cursor: it is more than an hour old, so list again and watch from there")
	}
	fresh, err := w.touched(ctx)
	if err != nil {
		return apierror.StoreFailure(err)
	}
	message, size := &landfallv1.WatchWorkflowsResponse{}, 0
	for _, touch := range fresh {
		workflow, err := touch.Summary(w.db.Read(ctx))
		if errors.Is(err, store.ErrNotFound) {
			continue // The next look finds its deletion.
		} else if err != nil {
			return apierror.StoreFailure(err)
		}
		archived := workflow.ArchivedAt != nil
		if archived && workflow.ArchivedAt.AsTime().Before(w.lookedAt.Add(-changesOverlap)) {
			continue // Its removal is old news.
		}
		message.Changes = w.view.See(message.Changes, workflow, touch.Deleted || archived)
		if size += proto.Size(workflow); size > maxListBytes {
			if err := w.send(message); err != nil {
				return err
			}
			message, size = &landfallv1.WatchWorkflowsResponse{}, 0
		}
	}
	if w.lookedAt = now; len(message.Changes) == 0 && now.Sub(w.sentAt) < cursorInterval {
		return nil
	}
	return w.send(message)
}

func (w *manyWatch) send(message *landfallv1.WatchWorkflowsResponse) error {
	message.Cursor, w.sentAt = changesCursor(w.lookedAt), time.Now()
	return w.stream.Send(message)
}
