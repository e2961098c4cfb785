// Package eventapi serves landfall.v1.EventService. It stores event bindings, and submits the workflows
// that package events makes of a binding and an event.
package eventapi

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/api/idempotency"
	"github.com/landfall-workflows/landfall/pkg/api/identity"
	"github.com/landfall-workflows/landfall/pkg/language/expression/worker"
	"github.com/landfall-workflows/landfall/pkg/language/lint"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/admission"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/events"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/submit"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/validate"
)

// maxBindingBytes lets a whole page of bindings fit in a message.
const maxBindingBytes = 32 << 10

// Server implements EventService.
type Server struct {
	landfallv1.UnimplementedEventServiceServer

	DB        *database.DB
	Submitter *submit.Submitter
	// Workers evaluate the expressions of bindings.
	Workers *worker.Pool
}

// SendEvent implements landfall.v1.EventService.
func (s *Server) SendEvent(ctx context.Context, request *landfallv1.SendEventRequest) (*landfallv1.SendEventResponse, error) {
	if err := apierror.CheckNamespace(request.Namespace); err != nil {
		return nil, err
	}
	key, err := idempotency.KeyOf(ctx, request)
	if err != nil {
		return nil, err
	}
	evaluator := s.Workers.Evaluator(ctx)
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
	// Another event with this key may have been selected by other bindings, so all are checked before any starts.
	if key.Text != "" {
		err := s.eachBinding(ctx, request.Namespace, func(binding *landfallv1.EventBinding) error {
			_, err := s.Submitter.Repeated(ctx, request.Namespace, keyFor(binding))
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	response := &landfallv1.SendEventResponse{}
	return response, s.eachBinding(ctx, request.Namespace, func(binding *landfallv1.EventBinding) error {
		workflow, err := s.dispatch(ctx, event, binding, keyFor(binding))
		if evaluator.Err() != nil {
			return status.Error(codes.Unavailable, evaluator.Err().Error())
		}
		if code := status.Code(err); code == codes.Unavailable || code == codes.ResourceExhausted || idempotency.Reused(err) {
			return err // The binding is not to blame, so the sender must deal with it.
		}
		if workflow != nil || err != nil {
			response.Outcomes = append(response.Outcomes,
				&landfallv1.EventOutcome{Binding: binding.Name, Workflow: workflow, Error: status.Convert(err).Message()})
		}
		return nil
	})
}

// eachBinding visits a namespace's bindings until that fails.
func (s *Server) eachBinding(ctx context.Context, namespace string, visit func(*landfallv1.EventBinding) error) error {
	for last := (*landfallv1.EventBinding)(nil); ; {
		bindings, err := store.Bindings(s.DB.Read(ctx), namespace, last, validate.DefaultPageSize)
		for _, last = range bindings {
			if err := visit(last); err != nil {
				return err
			}
		}
		if len(bindings) < validate.DefaultPageSize {
			return apierror.StoreFailure(err)
		}
	}
}

// dispatch returns the workflow that one binding starts, if any.
func (s *Server) dispatch(ctx context.Context, event events.Event, stored *landfallv1.EventBinding, key idempotency.Key) (*landfallv1.Workflow, error) {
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
	submitted, err := s.Submitter.Submit(ctx, &landfallv1.SubmitWorkflowRequest{Namespace: stored.Namespace, Manifest: string(manifest)}, key)
	return submitted.GetWorkflow(), err
}

// SaveEventBinding implements landfall.v1.EventService.
func (s *Server) SaveEventBinding(ctx context.Context, request *landfallv1.SaveEventBindingRequest) (*landfallv1.SaveEventBindingResponse, error) {
	binding, warnings, err := checkBinding(request.Namespace, request.Manifest)
	if err != nil {
		return nil, err
	}
	err = s.DB.Write(ctx, func(tx *database.Tx) error { return store.SaveBinding(tx, binding) })
	return &landfallv1.SaveEventBindingResponse{Binding: binding, Warnings: warnings}, apierror.StoreFailure(err)
}

// CheckEventBinding implements landfall.v1.EventService.
func (s *Server) CheckEventBinding(ctx context.Context, request *landfallv1.CheckEventBindingRequest) (*landfallv1.CheckEventBindingResponse, error) {
	binding, warnings, err := checkBinding(request.Namespace, request.Manifest)
	if err != nil {
		return nil, err
	}
	stored, err := store.Binding(s.DB.Read(ctx), binding.Namespace, binding.Name)
	return &landfallv1.CheckEventBindingResponse{Created: stored == nil, Unchanged: stored.GetManifest() == binding.Manifest, Warnings: warnings}, apierror.StoreFailure(err)
}

// checkBinding returns a binding as it is to be stored. The error is a gRPC status.
func checkBinding(namespace, sent string) (*landfallv1.EventBinding, []*landfallv1.Problem, error) {
	if err := apierror.CheckNamespace(namespace); err != nil {
		return nil, nil, err
	}
	manifest, problems := loadBinding(namespace, sent)
	if problems.Refuse() {
		return nil, nil, apierror.Refusal(problems)
	}
	text, err := json.Marshal(manifest)
	if err != nil {
		return nil, nil, status.Error(codes.Internal, err.Error())
	}
	if len(text) > maxBindingBytes {
		return nil, nil, status.Errorf(codes.InvalidArgument, "manifest: a binding may have at most %d KiB", maxBindingBytes>>10)
	}
	return &landfallv1.EventBinding{Namespace: namespace, Name: manifest.Name, Manifest: string(text), SavedAt: timestamppb.Now()}, apierror.Problems(problems), nil
}

func loadBinding(namespace, text string) (*spec.EventBinding, spec.Problems) {
	document, problems := admission.Load(text, spec.KindWorkflowEventBinding)
	if document == nil {
		return nil, problems
	}
	manifest := document.EventBinding
	found := lint.EventBinding(manifest)
	if manifest.Namespace != "" && manifest.Namespace != namespace {
		found = append(found, spec.Problem{Field: "metadata.namespace", Message: fmt.Sprintf("is %q, but it was sent to %q", manifest.Namespace, namespace)})
	}
	if manifest.Namespace = namespace; manifest.Name == "" {
		manifest.Name = admission.GenerateName(manifest.GenerateName)
	}
	return manifest, append(problems, document.Locate(found)...)
}

// ListEventBindings implements landfall.v1.EventService.
func (s *Server) ListEventBindings(ctx context.Context, request *landfallv1.ListEventBindingsRequest) (*landfallv1.ListEventBindingsResponse, error) {
	if err := validate.Scope(request.Namespace); err != nil {
		return nil, err
	}
	namespace, name, _ := strings.Cut(request.PageToken, "/")
	if validate.Scope(namespace) != nil || strings.ContainsRune(name, 0) {
		return nil, validate.TokenError(request.PageToken)
	}
	const size = validate.DefaultPageSize
	found, err := store.Bindings(s.DB.Read(ctx), request.Namespace, &landfallv1.EventBinding{Namespace: namespace, Name: name}, size+1)
	if len(found) > size {
		return &landfallv1.ListEventBindingsResponse{Bindings: found[:size], NextPageToken: found[size-1].Namespace + "/" + found[size-1].Name}, nil
	}
	return &landfallv1.ListEventBindingsResponse{Bindings: found}, apierror.StoreFailure(err)
}

// DeleteEventBinding implements landfall.v1.EventService.
func (s *Server) DeleteEventBinding(ctx context.Context, request *landfallv1.DeleteEventBindingRequest) (*landfallv1.DeleteEventBindingResponse, error) {
	if err := apierror.CheckNamespace(request.Namespace); err != nil {
		return nil, err
	}
	err := store.ErrNotFound
	if !strings.ContainsRune(request.Name, 0) {
		err = s.DB.Write(ctx, func(tx *database.Tx) error { return store.DeleteBinding(tx, request.Namespace, request.Name) })
	}
	if errors.Is(err, store.ErrNotFound) {
		return nil, status.Errorf(codes.NotFound, "event binding %.80q not found in namespace %q", request.Name, request.Namespace)
	}
	return &landfallv1.DeleteEventBindingResponse{}, apierror.StoreFailure(err)
}
