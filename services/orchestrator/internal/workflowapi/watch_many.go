package workflowapi

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

const (
	// pollInterval is how often a watch of many workflows polls. It is not notified, so that it costs a reconciliation nothing.
	pollInterval = 250 * time.Millisecond
	// pollOverlap is how far each poll reaches back before the last. A row's time comes from its
	// writer's clock, and is taken before its commit.
	pollOverlap = 30 * time.Second
	// cursorInterval is how often an idle watcher gets a newer cursor.
	cursorInterval = time.Minute
)

func changesCursor(at time.Time) string { return at.UTC().Format(time.RFC3339Nano) }

// manyWatch is one call of WatchWorkflows.
type manyWatch struct {
	*Server

	request *landfallv1.WatchWorkflowsRequest
	stream  grpc.ServerStreamingServer[landfallv1.WatchWorkflowsResponse]
	view    *view
	// All that was written before polledAt has been sent. recent is what that poll found.
	polledAt time.Time
	recent   map[store.Change]bool
	sentAt   time.Time
}

// WatchWorkflows implements landfall.v1.WorkflowService.
func (s *Server) WatchWorkflows(request *landfallv1.WatchWorkflowsRequest, stream grpc.ServerStreamingServer[landfallv1.WatchWorkflowsResponse]) error {
	ctx := stream.Context()
	w := &manyWatch{Server: s, request: request, stream: stream}
	if err := w.start(ctx); err != nil {
		return err
	}
	for {
		if err := w.poll(ctx); err != nil {
			return err
		}
		select {
		case <-time.After(pollInterval):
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
		if w.polledAt, err = time.Parse(time.RFC3339Nano, w.request.Cursor); err != nil {
			return status.Errorf(codes.InvalidArgument, "cursor: %.80q is not a cursor that this server gave", w.request.Cursor)
		}
	}
	w.view = newView(filter.NamePrefix, filter.Labels, w.polledAt)
	if w.request.Cursor != "" {
		return nil
	}
	// What has been written by now is in the list, so the first poll must not send it again.
	w.polledAt = time.Now()
	if _, err := w.newChanges(ctx); err != nil {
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
			message.Changes = w.view.update(message.Changes, workflow, false)
		}
		if list.PageToken = page.NextPageToken; list.PageToken == "" {
			return w.send(message)
		}
		if err := w.stream.Send(message); err != nil {
			return err
		}
	}
}

// newChanges returns the changes that the last poll did not find.
func (w *manyWatch) newChanges(ctx context.Context) (fresh []store.Change, err error) {
	changes, err := store.ChangedSince(w.DB.Read(ctx), w.request.Namespace, w.polledAt.Add(-pollOverlap))
	found := make(map[store.Change]bool, len(changes))
	for _, change := range changes {
		if found[change] = true; !w.recent[change] {
			fresh = append(fresh, change)
		}
	}
	w.recent = found
	return fresh, err
}

func (w *manyWatch) poll(ctx context.Context) error {
	now := time.Now()
	if now.Sub(w.polledAt) > store.DeletionRetention {
		return status.Error(codes.OutOfRange, "cursor: it is more than an hour old, so list again and watch from there")
	}
	fresh, err := w.newChanges(ctx)
	if err != nil {
		return apierror.StoreFailure(err)
	}
	message, size := &landfallv1.WatchWorkflowsResponse{}, 0
	for _, change := range fresh {
		workflow, err := change.Summary(w.DB.Read(ctx))
		if errors.Is(err, store.ErrNotFound) {
			continue // The next poll finds its deletion.
		} else if err != nil {
			return apierror.StoreFailure(err)
		}
		archived := workflow.ArchivedAt != nil
		if archived && workflow.ArchivedAt.AsTime().Before(w.polledAt.Add(-pollOverlap)) {
			continue // Its removal has been sent already.
		}
		message.Changes = w.view.update(message.Changes, workflow, change.Deleted || archived)
		if size += proto.Size(workflow); size > maxListBytes {
			if err := w.send(message); err != nil {
				return err
			}
			message, size = &landfallv1.WatchWorkflowsResponse{}, 0
		}
	}
	if w.polledAt = now; len(message.Changes) == 0 && now.Sub(w.sentAt) < cursorInterval {
		return nil
	}
	return w.send(message)
}

func (w *manyWatch) send(message *landfallv1.WatchWorkflowsResponse) error {
	message.Cursor, w.sentAt = changesCursor(w.polledAt), time.Now()
	return w.stream.Send(message)
}

// view is what a watcher has been told.
type view struct {
	prefix   string
	selector labels.Selector
	// stable is the part of the selector that a workflow does not enter and leave as it runs.
	stable labels.Selector
	// resumed is when an earlier watch left off, whose watcher may show any workflow older than that.
	resumed time.Time
	// shown says by UID whether the watcher shows a workflow.
	shown map[string]bool
}

// newView starts a view. resumed is zero for a watcher that has been told nothing.
func newView(prefix string, requirements labels.Requirements, resumed time.Time) *view {
	stable := slices.DeleteFunc(slices.Clone(requirements), func(r labels.Requirement) bool {
		return r.Key() == spec.LabelPhase || r.Key() == spec.LabelCompleted
	})
	return &view{
		prefix: prefix, resumed: resumed, shown: map[string]bool{},
		selector: labels.NewSelector().Add(requirements...), stable: labels.NewSelector().Add(stable...),
	}
}

// update records a workflow's newest state, and appends the change that the watcher must be sent, if any.
func (v *view) update(changes []*landfallv1.WorkflowChange, workflow *landfallv1.Workflow, deleted bool) []*landfallv1.WorkflowChange {
	set := labels.Set(workflow.Labels)
	wasShown, known := v.shown[workflow.Uid]
	if !strings.HasPrefix(workflow.Name, v.prefix) || !known && !v.stable.Matches(set) {
		return changes
	}
	if !known {
		wasShown = workflow.CreatedAt.AsTime().Before(v.resumed)
	}
	selected := v.selector.Matches(set)
	if v.shown[workflow.Uid] = selected; deleted {
		delete(v.shown, workflow.Uid)
	}
	change := &landfallv1.WorkflowChange{Workflow: workflow}
	switch {
	case !selected && !wasShown:
		return changes
	case deleted || !selected:
		change.Type = landfallv1.ChangeType_CHANGE_TYPE_REMOVED
	case wasShown:
		change.Type = landfallv1.ChangeType_CHANGE_TYPE_CHANGED
	default:
		change.Type = landfallv1.ChangeType_CHANGE_TYPE_ADDED
	}
	return append(changes, change)
}
