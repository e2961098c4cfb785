package workflowapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/google/uuid"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/api/largevalue"
	"github.com/landfall-workflows/landfall/pkg/language/definition"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// GetWorkflow implements landfall.v1.WorkflowService.
func (s *Server) GetWorkflow(ctx context.Context, request *landfallv1.GetWorkflowRequest) (*landfallv1.GetWorkflowResponse, error) {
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
	response.Outputs, response.StartOver = run.Outputs, cursor.rewindIfStale(run.Workflow)
	if request.PageToken == "" || response.StartOver {
		if err := s.fillFirstPage(ctx, response, run); err != nil {
			return nil, toStatus(err, request)
		}
	}
	return response, toStatus(s.fillPage(ctx, response, run, cursor, request.SeparateLargeValues), request)
}

// GetStep implements landfall.v1.WorkflowService.
func (s *Server) GetStep(ctx context.Context, request *landfallv1.GetStepRequest) (*landfallv1.GetStepResponse, error) {
	run, err := s.find(ctx, request)
	if err != nil {
		return nil, err
	}
	step, err := s.Runner.Step(ctx, run.RunRecord, request.NodeId)
	if err == nil && step == nil {
		return nil, status.Errorf(codes.NotFound, "workflow %q has no node with the ID %.300q", run.Workflow.Name, request.NodeId)
	}
	return &landfallv1.GetStepResponse{Step: step}, toStatus(err, request)
}

// LocateWorkflow implements landfall.v1.WorkflowService.
func (s *Server) LocateWorkflow(ctx context.Context, request *landfallv1.LocateWorkflowRequest) (*landfallv1.LocateWorkflowResponse, error) {
	run, err := s.findUID(ctx, request.Uid, func(*landfallv1.Workflow) bool { return true })
	return &landfallv1.LocateWorkflowResponse{Namespace: run.GetWorkflow().GetNamespace()}, err
}

// resolveUID fills in the name of a request that gives a UID.
func (s *Server) resolveUID(ctx context.Context, request *landfallv1.GetWorkflowRequest) error {
	if request.Uid == "" {
		return nil
	}
	matches := func(w *landfallv1.Workflow) bool {
		return w.Namespace == request.Namespace && (request.Name == "" || request.Name == w.Name)
	}
	run, err := s.findUID(ctx, request.Uid, matches)
	if status.Code(err) == codes.NotFound && uuid.Validate(request.Uid) == nil {
		return s.notFound(ctx, request.Uid, matches)
	}
	request.Name = run.GetWorkflow().GetName()
	return err
}

// notFound tells a run that was deleted recently from one that is unknown.
func (s *Server) notFound(ctx context.Context, uid string, matches func(*landfallv1.Workflow) bool) error {
	switch last, err := (store.Change{UID: uid, Deleted: true}).Summary(s.DB.Read(ctx)); {
	case err == nil && matches(last):
		return apierror.Deleted(codes.NotFound, fmt.Sprintf("workflow with UID %q not found: it has been deleted", uid))
	case err == nil || errors.Is(err, store.ErrNotFound):
		return noSuchUID(uid)
	default:
		return apierror.StoreFailure(err)
	}
}

// nodeCursor is a position in a run's changes. It is both Get's page token and Watch's cursor.
type nodeCursor struct {
	uid      string
	retries  int32
	revision int64
}

func (c nodeCursor) String() string { return fmt.Sprintf("%s.%d.%d", c.uid, c.retries, c.revision) }

// rewindIfStale goes back to the start if the run has been retried, which removes nodes, or if the database has
// lost its last changes. It reports whether the client must discard the earlier pages.
func (c *nodeCursor) rewindIfStale(workflow *landfallv1.Workflow) (startOver bool) {
	if c.retries == workflow.Retries && c.revision <= workflow.Revision {
		return false
	}
	startOver = c.revision > 0
	c.retries, c.revision = workflow.Retries, 0
	return startOver
}

// open finds a run, and the position in it that a token names.
func (s *Server) open(ctx context.Context, ref workflowRef, token string) (store.Run, nodeCursor, error) {
	if token == "" {
		run, err := s.find(ctx, ref)
		return run, nodeCursor{uid: run.GetWorkflow().GetUid()}, err
	}
	var cursor nodeCursor
	uid, numbers, _ := strings.Cut(token, ".")
	if _, err := fmt.Sscanf(numbers, "%d.%d", &cursor.retries, &cursor.revision); err != nil || uuid.Validate(uid) != nil {
		return store.Run{}, nodeCursor{}, status.Errorf(codes.InvalidArgument, "%.80q is not a token that this server gave", token)
	}
	run, err := store.RunByUID(s.DB.Read(ctx), uid)
	if w := run.GetWorkflow(); err == nil && (w.Namespace != ref.GetNamespace() || (w.Name != ref.GetName() && ref.GetName() != store.Latest)) {
		err = store.ErrNotFound
	}
	cursor.uid = uid
	return run, cursor, toStatus(err, ref)
}

// nextNodes returns a page of nodes and moves the cursor past them. It is called after the run's own
// row was read, so the last page of a run that has ended completes it.
func (s *Server) nextNodes(ctx context.Context, cursor *nodeCursor, separate bool) (store.Page, error) {
	page, err := store.PageAfter(s.DB.Read(ctx), cursor.uid, cursor.revision, separate)
	cursor.revision = page.Revision
	return page, err
}

func (s *Server) fillFirstPage(ctx context.Context, page *landfallv1.GetWorkflowResponse, run store.Run) error {
	documents, err := store.DefinitionDocuments(s.DB.Read(ctx), page.Workflow.Uid)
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
	page.Locks, err = store.LockUses(s.DB.Read(ctx), page.Workflow.Uid)
	return err
}

func (s *Server) fillPage(ctx context.Context, response *landfallv1.GetWorkflowResponse, run store.Run, cursor nodeCursor, separate bool) error {
	page, err := s.nextNodes(ctx, &cursor, separate)
	if err != nil {
		return err
	}
	if response.Nodes, response.LargeValues = page.Nodes, page.LargeValues; page.More {
		response.NextPageToken = cursor.String()
	}
	if outputs := largevalue.Fields(response.Outputs); separate {
		_, err = store.FetchValues(s.DB.Read(ctx), cursor.uid, outputs, page.LargeValues)
	} else {
		err = store.FillValues(s.DB.Read(ctx), cursor.uid, outputs, largevalue.Texts{})
	}
	if err == nil {
		response.CalledTemplates, err = s.calledTemplates(ctx, run, response.Nodes)
	}
	return err
}

// maxCalledBytes keeps a large library from making a workflow too large to get.
const maxCalledBytes = 1 << 20

// calledTemplates returns the templates of stored templates that the nodes run, each once.
func (s *Server) calledTemplates(ctx context.Context, run store.Run, nodes []*landfallv1.Node) ([]*landfallv1.CalledTemplate, error) {
	type address struct {
		definition.Ref

		template string
	}
	wanted := map[address]*landfallv1.TemplateRevision{}
	for _, node := range nodes {
		if source := node.TemplateSource; source != nil {
			wanted[address{definition.Ref{Name: source.Name, ClusterScope: source.ClusterScope}, node.TemplateName}] = source
		}
	}
	if len(wanted) == 0 {
		return nil, nil
	}
	library, err := store.Library(s.DB.Read(ctx), run)
	if err != nil {
		return nil, err
	}
	var called []*landfallv1.CalledTemplate
	budget := maxCalledBytes
	for _, stored := range library {
		for _, template := range stored.Templates {
			at := address{stored.Ref, template.Name}
			if wanted[at] == nil {
				continue
			}
			definition, err := json.Marshal(template)
			if err != nil {
				return nil, err
			}
			if len(definition) <= budget {
				budget -= len(definition)
				called = append(called, &landfallv1.CalledTemplate{Source: wanted[at], Name: template.Name, Definition: string(definition)})
			}
			delete(wanted, at)
		}
	}
	return called, nil
}
