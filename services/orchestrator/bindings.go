package orchestrator

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/language/lint"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// maxBindingBytes lets a whole page of bindings fit in a message.
const maxBindingBytes = 32 << 10

type eventServer struct {
	landfallv1.UnimplementedEventServiceServer
	*Service
}

// SaveEventBinding implements landfall.v1.EventService.
func (s *eventServer) SaveEventBinding(ctx context.Context, request *landfallv1.SaveEventBindingRequest) (*landfallv1.SaveEventBindingResponse, error) {
	if err := apierror.CheckNamespace(request.Namespace); err != nil {
		return nil, err
	}
	manifest, problems := loadBinding(request)
	if problems.Refuse() {
		return nil, apierror.Refusal(problems)
	}
	text, err := json.Marshal(manifest)
	if err != nil {
		return nil, status.Error(codes.Internal, err.Error())
	}
	if len(text) > maxBindingBytes {
		return nil, status.Errorf(codes.InvalidArgument, "manifest: a binding may have at most %d KiB", maxBindingBytes>>10)
	}
	binding := &landfallv1.EventBinding{Namespace: manifest.Namespace, Name: manifest.Name, Manifest: string(text), SavedAt: timestamppb.Now()}
	err = s.db.Write(ctx, func(tx *database.Tx) error { return store.SaveBinding(tx, binding) })
	return &landfallv1.SaveEventBindingResponse{Binding: binding, Warnings: apierror.Problems(problems)}, apierror.StoreFailure(err)
}

func loadBinding(request *landfallv1.SaveEventBindingRequest) (*spec.EventBinding, spec.Problems) {
	documents, problems := spec.Load("", []byte(request.Manifest))
	if problems.Refuse() {
		return nil, problems
	}
	if len(documents) != 1 || documents[0].EventBinding == nil {
		return nil, spec.Problems{{Message: "the manifest must hold exactly one document, of kind " + spec.KindWorkflowEventBinding}}
	}
	manifest := documents[0].EventBinding
	found := lint.EventBinding(manifest)
	if manifest.Namespace != "" && manifest.Namespace != request.Namespace {
		found = append(found, spec.Problem{Field: "metadata.namespace", Message: fmt.Sprintf("is %q, but it was sent to %q", manifest.Namespace, request.Namespace)})
	}
	if manifest.Namespace = request.Namespace; manifest.Name == "" {
		manifest.Name = generateName(manifest.GenerateName)
	}
	return manifest, append(problems, documents[0].Locate(found)...)
}

// ListEventBindings implements landfall.v1.EventService.
func (s *eventServer) ListEventBindings(ctx context.Context, request *landfallv1.ListEventBindingsRequest) (*landfallv1.ListEventBindingsResponse, error) {
	if err := checkScope(request.Namespace); err != nil {
		return nil, err
	}
	namespace, name, _ := strings.Cut(request.PageToken, "/")
	if checkScope(namespace) != nil || strings.ContainsRune(name, 0) {
		return nil, foreignToken(request.PageToken)
	}
	const size = defaultPageSize
	found, err := store.Bindings(s.db.Read(ctx), request.Namespace, &landfallv1.EventBinding{Namespace: namespace, Name: name}, size+1)
	if len(found) > size {
		return &landfallv1.ListEventBindingsResponse{Bindings: found[:size], NextPageToken: found[size-1].Namespace + "/" + found[size-1].Name}, nil
	}
	return &landfallv1.ListEventBindingsResponse{Bindings: found}, apierror.StoreFailure(err)
}

// DeleteEventBinding implements landfall.v1.EventService.
func (s *eventServer) DeleteEventBinding(ctx context.Context, request *landfallv1.DeleteEventBindingRequest) (*landfallv1.DeleteEventBindingResponse, error) {
	if err := apierror.CheckNamespace(request.Namespace); err != nil {
		return nil, err
	}
	err := store.ErrNotFound
	if !strings.ContainsRune(request.Name, 0) {
		err = s.db.Write(ctx, func(tx *database.Tx) error { return store.DeleteBinding(tx, request.Namespace, request.Name) })
	}
	if errors.Is(err, store.ErrNotFound) {
		return nil, status.Errorf(codes.NotFound, "event binding %.80q not found in namespace %q", request.Name, request.Namespace)
	}
	return &landfallv1.DeleteEventBindingResponse{}, apierror.StoreFailure(err)
}
