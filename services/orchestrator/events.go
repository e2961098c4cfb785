package orchestrator

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/api/idempotency"
	"github.com/landfall-workflows/landfall/pkg/api/identity"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/events"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// SendEvent implements landfall.v1.EventService.
func (s *eventServer) SendEvent(ctx context.Context, request *landfallv1.SendEventRequest) (*landfallv1.SendEventResponse, error) {
	if err := apierror.CheckNamespace(request.Namespace); err != nil {
		return nil, err
	}
	key, err := idempotency.KeyOf(ctx, request)
	if err != nil {
		return nil, err
	}
	evaluator := s.eventWorkers.Evaluator(ctx)
	event, err := events.New(request, evaluator)
	if err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "payload: it is not JSON: %v", err)
	}
	// Each binding starts at most one workflow for a key.
	hash := sha256.Sum256([]byte(request.IdempotencyKey))
	keyFor := func(binding *landfallv1.EventBinding) idempotency.Key {
		if key.Text == "" {
			return key
		}
		return idempotency.Key{Text: identity.ScopeKey(ctx, fmt.Sprintf("event/%s/%x", binding.Name, hash)), Digest: key.Digest}
	}
	// Another event with this key may have been selected by other bindings, so all are asked before any starts.
	if key.Text != "" {
		err := s.eachBinding(ctx, request.Namespace, func(binding *landfallv1.EventBinding) error {
			_, err := s.repeated(ctx, request.Namespace, keyFor(binding))
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	response := &landfallv1.SendEventResponse{}
	return response, s.eachBinding(ctx, request.Namespace, func(binding *landfallv1.EventBinding) error {
		workflow, err := s.offer(ctx, event, binding, keyFor(binding))
		if evaluator.Err() != nil {
			return status.Error(codes.Unavailable, evaluator.Err().Error())
		}
		if code := status.Code(err); code == codes.Unavailable || code == codes.ResourceExhausted || idempotency.Reused(err) {
			return err // It is the sender's to deal with, and no fault of the binding.
		}
		if workflow != nil || err != nil {
			response.Outcomes = append(response.Outcomes,
				&landfallv1.EventOutcome{Binding: binding.Name, Workflow: workflow, Error: status.Convert(err).Message()})
		}
		return nil
	})
}

// eachBinding visits a namespace's bindings until that fails.
func (s *eventServer) eachBinding(ctx context.Context, namespace string, visit func(*landfallv1.EventBinding) error) error {
	for last := (*landfallv1.EventBinding)(nil); ; {
		bindings, err := store.Bindings(s.db.Read(ctx), namespace, last, defaultPageSize)
		for _, last = range bindings {
			if err := visit(last); err != nil {
				return err
			}
		}
		if len(bindings) < defaultPageSize {
			return apierror.StoreFailure(err)
		}
	}
}

// offer returns the workflow that one binding starts, if any.
func (s *eventServer) offer(ctx context.Context, event events.Event, stored *landfallv1.EventBinding, key idempotency.Key) (*landfallv1.Workflow, error) {
	var binding spec.EventBinding
	if err := json.Unmarshal([]byte(stored.Manifest), &binding); err != nil {
		return nil, err
	}
	workflow, err := event.Workflow(&binding)
	if workflow == nil || err != nil {
		return nil, err
	}
	manifest, err := json.Marshal(workflow)
	if err != nil {
		return nil, err
	}
	submitted, err := s.submitManifest(ctx, &landfallv1.SubmitWorkflowRequest{Namespace: stored.Namespace, Manifest: string(manifest)}, key)
	return submitted.GetWorkflow(), err
}
