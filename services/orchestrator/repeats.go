package orchestrator

import (
	"context"
	"errors"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/api/idempotency"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// repeated returns the workflow that the same request has started before, or nil if its key is unused.
// The error is a gRPC status, which refuses a key that came with other content.
func (s *Service) repeated(ctx context.Context, namespace string, key idempotency.Key) (*landfallv1.Workflow, error) {
	if key.Text == "" {
		return nil, nil
	}
	workflow, digest, err := store.RunByKey(s.db.Read(ctx), namespace, key.Text)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, apierror.StoreFailure(err)
	}
	return workflow, key.Check(digest, "workflow", workflow.Name)
}

// repeatOr answers a request that cannot start a workflow. A repeat gets the first answer, whatever has
// changed since, and any other request gets the refusal.
func (s *Service) repeatOr(ctx context.Context, namespace string, key idempotency.Key, refusal error) (*landfallv1.SubmitWorkflowResponse, error) {
	workflow, err := s.repeated(ctx, namespace, key)
	if err != nil {
		return nil, err
	}
	if workflow == nil {
		return nil, refusal
	}
	documents, err := store.ProgramDocuments(s.db.Read(ctx), workflow.Uid)
	return &landfallv1.SubmitWorkflowResponse{Workflow: workflow, Manifest: string(documents.Manifest)}, apierror.StoreFailure(err)
}
