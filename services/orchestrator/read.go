package orchestrator

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/api/largevalue"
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

// nodeCursor is a place in a run's changes. It is both Get's page token and Watch's cursor.
type nodeCursor struct {
	uid      string
	retries  int32
	revision int64
}

func (c nodeCursor) String() string { return fmt.Sprintf("%s.%d.%d", c.uid, c.retries, c.revision) }

// follow goes back to the start if the run has been retried, which removes nodes, or if the database has
// lost its last changes. It reports whether that makes earlier pages void.
func (c *nodeCursor) follow(workflow *landfallv1.Workflow) (startOver bool) {
	if c.retries == workflow.Retries && c.revision <= workflow.Revision {
		return false
	}
	startOver = c.revision > 0
	c.retries, c.revision = workflow.Retries, 0
	return startOver
}

// open finds a run, and the place in it that a token names.
func (s *Service) open(ctx context.Context, ref workflowRef, token string) (store.Run, nodeCursor, error) {
	if token == "" {
		run, err := s.find(ctx, ref)
		return run, nodeCursor{uid: run.GetWorkflow().GetUid()}, err
	}
	var cursor nodeCursor
	uid, numbers, _ := strings.Cut(token, ".")
	if _, err := fmt.Sscanf(numbers, "%d.%d", &cursor.retries, &cursor.revision); err != nil || uuid.Validate(uid) != nil {
		return store.Run{}, nodeCursor{}, status.Errorf(codes.InvalidArgument, "%.80q is not a token that this server gave", token)
	}
	run, err := store.RunByUID(s.db.Read(ctx), uid)
	if w := run.GetWorkflow(); err == nil && (w.Namespace != ref.GetNamespace() || (w.Name != ref.GetName() && ref.GetName() != store.Latest)) {
		err = store.ErrNotFound
	}
	cursor.uid = uid
	return run, cursor, toStatus(err, ref)
}

// nextNodes returns a page of nodes and moves the cursor past them. It is called after the run's own
// row was read, so the last page of a run that has ended completes it.
func (s *Service) nextNodes(ctx context.Context, cursor *nodeCursor, separate bool) (store.Page, error) {
	page, err := store.PageAfter(s.db.Read(ctx), cursor.uid, cursor.revision, separate)
	cursor.revision = page.Revision
	return page, err
}

// GetWorkflow implements landfall.v1.WorkflowService.
func (s *workflowServer) GetWorkflow(ctx context.Context, request *landfallv1.GetWorkflowRequest) (*landfallv1.GetWorkflowResponse, error) {
	if err := s.resolveUID(ctx, request); err != nil {
		return nil, err
	}
	run, cursor, err := s.open(ctx, request, request.PageToken)
	if err != nil {
		return nil, err
	}
	if request.Uid != "" && request.Uid != cursor.uid {
		return nil, noSuchUID(request.Uid)
	}
	response := &landfallv1.GetWorkflowResponse{Workflow: run.Workflow}
	if request.SummaryOnly {
		return response, nil
	}
	response.Outputs, response.StartOver = run.Outputs, cursor.follow(run.Workflow)
	if request.PageToken == "" || response.StartOver {
		if err := s.fillFirstPage(ctx, response, run); err != nil {
			return nil, toStatus(err, request)
		}
	}
	return response, toStatus(s.fillPage(ctx, response, run, cursor, request.SeparateLargeValues), request)
}

func (s *Service) fillPage(ctx context.Context, response *landfallv1.GetWorkflowResponse, run store.Run, cursor nodeCursor, separate bool) error {
	page, err := s.nextNodes(ctx, &cursor, separate)
	if err != nil {
		return err
	}
	if response.Nodes, response.LargeValues = page.Nodes, page.LargeValues; page.More {
		response.NextPageToken = cursor.String()
	}
	if outputs := largevalue.Fields(response.Outputs); separate {
		_, err = store.FetchValues(s.db.Read(ctx), cursor.uid, outputs, page.LargeValues)
	} else {
		err = store.FillValues(s.db.Read(ctx), cursor.uid, outputs, largevalue.Texts{})
	}
	if err == nil {
		response.CalledTemplates, err = s.calledTemplates(ctx, run, response.Nodes)
	}
	return err
}

func (s *Service) fillFirstPage(ctx context.Context, page *landfallv1.GetWorkflowResponse, run store.Run) error {
	documents, err := store.ProgramDocuments(s.db.Read(ctx), page.Workflow.Uid)
	if err != nil {
		return err
	}
	merged, err := documents.MergedSpec()
	if err != nil {
		return err
	}
	page.Manifest, page.MergedSpec = string(documents.Manifest), string(merged)
	if page.Workflow.ArchivedAt == nil {
		page.VolumeClaims = run.VolumeClaims
	}
	if source := run.RepositorySource; run.Repository != "" {
		page.ArtifactRepository = &landfallv1.ArtifactRepository{ConfigMap: source.GetName(), Key: source.GetKey(), Definition: run.Repository}
	}
	page.Locks, err = store.LockUses(s.db.Read(ctx), page.Workflow.Uid)
	return err
}

// WatchWorkflow implements landfall.v1.WorkflowService. It reads only from the database, so a slow
// watcher holds up nothing but itself.
func (s *workflowServer) WatchWorkflow(request *landfallv1.WatchWorkflowRequest, stream grpc.ServerStreamingServer[landfallv1.WatchWorkflowResponse]) error {
	ctx := stream.Context()
	_, cursor, err := s.open(ctx, request, request.Cursor)
	if err != nil {
		return err
	}
	changed, unsubscribe := s.db.Subscribe(store.Topic(cursor.uid))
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

func (s *Service) nextUpdate(ctx context.Context, cursor *nodeCursor, request *landfallv1.WatchWorkflowRequest) (*landfallv1.WatchWorkflowResponse, error) {
	run, err := store.RunByUID(s.db.Read(ctx), cursor.uid)
	if err != nil {
		return nil, err
	}
	update := &landfallv1.WatchWorkflowResponse{Workflow: run.Workflow, StartOver: cursor.follow(run.Workflow)}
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
