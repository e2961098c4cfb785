// Package provision answers what runs ask of their namespace, and removes their volume claims and
// disruption budgets once they have ended.
//
// A provision is stored before its objects are created, so none is forgotten. Its removal is
// repeated once no call can be creating them any more, so none is created behind its back.
package provision

import (
	"context"
	"errors"
	"strings"
	"time"

	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

// Service is safe for concurrent use.
type Service struct {
	Store       *store.Store
	Provisioner podruntime.Provisioner
	// Timeout bounds the calls to the provisioner for one question or one removal.
	Timeout time.Duration
}

// Answer answers a question, which must be of a known kind.
func (s Service) Answer(ctx context.Context, request *podmanagerv1.AskRequest) *podmanagerv1.Answer {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	if key := request.GetQuestion().GetConfigMapKey(); key != nil {
		return s.lookUp(ctx, request.GetNamespace(), key)
	}
	if err := s.provide(ctx, request); err != nil {
		return failure(err)
	}
	return value("")
}

func value(text string) *podmanagerv1.Answer {
	return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Value{Value: text}}
}

func failure(err error) *podmanagerv1.Answer {
	why := strings.ToValidUTF8(err.Error(), "\uFFFD")
	if _, refused := errors.AsType[*podruntime.Refusal](err); refused {
		return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Refused{Refused: why}}
	}
	return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Delayed{Delayed: why}, Blocked: errors.As(err, new(podruntime.BlockedError))}
}
