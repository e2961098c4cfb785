// Package objectapi serves landfall.v1.ObjectService, from the files of package objects.
package objectapi

import (
	"cmp"
	"context"
	"errors"
	"maps"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/platform/disk"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/objects"
)

// A page of a list ends at either of these.
const pageSize, pageBytes = 100, 1 << 20

// Server implements ObjectService.
type Server struct {
	landfallv1.UnimplementedObjectServiceServer

	Store objects.Store
	// Refusal, if set, says why this server keeps none.
	Refusal string
}

// SaveSecret implements landfall.v1.ObjectService.
func (s *Server) SaveSecret(_ context.Context, r *landfallv1.SaveSecretRequest) (*landfallv1.SaveSecretResponse, error) {
	data := map[string][]byte{}
	maps.Copy(data, r.Data)
	for key, text := range r.StringData {
		data[key] = []byte(text)
	}
	created, unchanged, err := s.save(objects.Object{
		Key: objects.Key{Kind: objects.KindSecret, Namespace: r.Namespace, Name: r.Name}, Labels: r.Labels, Annotations: r.Annotations,
		Type: cmp.Or(corev1.SecretType(r.Type), corev1.SecretTypeOpaque), Immutable: r.Immutable, Binary: data,
	}, r.DryRun)
	return &landfallv1.SaveSecretResponse{Created: created, Unchanged: unchanged}, err
}

// SaveConfigMap implements landfall.v1.ObjectService.
func (s *Server) SaveConfigMap(_ context.Context, r *landfallv1.SaveConfigMapRequest) (*landfallv1.SaveConfigMapResponse, error) {
	created, unchanged, err := s.save(objects.Object{
		Key: objects.Key{Kind: objects.KindConfigMap, Namespace: r.Namespace, Name: r.Name}, Labels: r.Labels, Annotations: r.Annotations,
		Immutable: r.Immutable, Text: r.Data, Binary: r.BinaryData,
	}, r.DryRun)
	return &landfallv1.SaveConfigMapResponse{Created: created, Unchanged: unchanged}, err
}

// ListSecrets implements landfall.v1.ObjectService.
func (s *Server) ListSecrets(_ context.Context, r *landfallv1.ListSecretsRequest) (*landfallv1.ListSecretsResponse, error) {
	page, next, err := s.list(objects.KindSecret, r.Namespace, r.PageToken)
	return &landfallv1.ListSecretsResponse{Secrets: page, NextPageToken: next}, err
}

// ListConfigMaps implements landfall.v1.ObjectService.
func (s *Server) ListConfigMaps(_ context.Context, r *landfallv1.ListConfigMapsRequest) (*landfallv1.ListConfigMapsResponse, error) {
	page, next, err := s.list(objects.KindConfigMap, r.Namespace, r.PageToken)
	return &landfallv1.ListConfigMapsResponse{ConfigMaps: page, NextPageToken: next}, err
}

// DeleteSecret implements landfall.v1.ObjectService.
func (s *Server) DeleteSecret(_ context.Context, r *landfallv1.DeleteSecretRequest) (*landfallv1.DeleteSecretResponse, error) {
	return &landfallv1.DeleteSecretResponse{}, s.delete(objects.Key{Kind: objects.KindSecret, Namespace: r.Namespace, Name: r.Name})
}

// DeleteConfigMap implements landfall.v1.ObjectService.
func (s *Server) DeleteConfigMap(_ context.Context, r *landfallv1.DeleteConfigMapRequest) (*landfallv1.DeleteConfigMapResponse, error) {
	return &landfallv1.DeleteConfigMapResponse{}, s.delete(objects.Key{Kind: objects.KindConfigMap, Namespace: r.Namespace, Name: r.Name})
}

func (s *Server) admit(namespace string) error {
	if s.Refusal != "" {
		return status.Error(codes.FailedPrecondition, s.Refusal)
	}
	return apierror.CheckNamespace(namespace)
}

func (s *Server) save(o objects.Object, dryRun bool) (created, unchanged bool, err error) {
	if err := s.admit(o.Namespace); err != nil {
		return false, false, err
	}
	delete(o.Annotations, corev1.LastAppliedConfigAnnotation) // kubectl's copy holds the values.
	created, unchanged, err = s.Store.Save(o, dryRun)
	return created, unchanged, toStatus(err)
}

// list takes the name at which the page starts, and returns the next page's.
func (s *Server) list(kind, namespace, from string) (page []*landfallv1.ObjectSummary, next string, _ error) {
	if err := s.admit(namespace); err != nil {
		return nil, "", err
	}
	names, err := s.Store.Names(kind, namespace)
	size := 0
	for _, name := range names {
		if name < from {
			continue
		}
		if len(page) == pageSize || size > pageBytes {
			return page, name, nil
		}
		switch o, err := s.Store.Get(objects.Key{Kind: kind, Namespace: namespace, Name: name}); {
		case err != nil:
			return nil, "", toStatus(err)
		case o != nil:
			summary := &landfallv1.ObjectSummary{
				Namespace: namespace, Name: name, Keys: o.Keys(), Type: string(o.Type), Immutable: o.Immutable, Labels: o.Labels, SavedAt: timestamppb.New(o.SavedAt),
			}
			page, size = append(page, summary), size+proto.Size(summary)
		}
	}
	return page, "", toStatus(err)
}

func (s *Server) delete(key objects.Key) error {
	if err := s.admit(key.Namespace); err != nil {
		return err
	}
	if found, err := s.Store.Delete(key); found || err != nil {
		return toStatus(err)
	}
	return status.Errorf(codes.NotFound, "%s %.80q not found in namespace %q", key.Kind, key.Name, key.Namespace)
}

func toStatus(err error) error {
	switch problems, refused := errors.AsType[spec.Problems](err); {
	case err == nil:
		return nil
	case refused:
		return apierror.Refusal(problems)
	case disk.IsFull(err):
		return status.Error(codes.ResourceExhausted, disk.ErrFull.Error())
	default:
		return status.Error(codes.Internal, err.Error())
	}
}
