// Package provision answers a run's lookups in its namespace: it reads ConfigMaps, and creates volume claims
// and disruption budgets, which it removes once the run has ended.
//
// A provision is stored before its objects are created, so none is forgotten. Its removal is
// repeated once no call can be creating them any more, so none is created after it.
package provision

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

// Service is safe for concurrent use.
type Service struct {
	Store       *store.Store
	Provisioner podruntime.Provisioner
	// Timeout bounds the calls to the provisioner for one lookup or one removal.
	Timeout time.Duration
	// HowToAdd, if set, tells the user what to do about a ConfigMap that is missing.
	HowToAdd string
}

// Answer answers a lookup, which must be of a known kind.
func (s Service) Answer(ctx context.Context, request *podmanagerv1.AskRequest) *podmanagerv1.Answer {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	if key := request.GetQuestion().GetConfigMapKey(); key != nil {
		namespace := request.GetNamespace()
		return LookUp(namespace, key, s.HowToAdd, func(name string) (*corev1.ConfigMap, error) { return s.Provisioner.ConfigMap(ctx, namespace, name) })
	}
	if err := s.provision(ctx, request); err != nil {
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

func (s Service) provision(ctx context.Context, request *podmanagerv1.AskRequest) error {
	requested := request.GetQuestion().GetProvision()
	objects, err := decode(requested)
	if err != nil {
		return &podruntime.Refusal{Message: err.Error()}
	}
	// Twice the timeout allows for a server that goes on with a request whose caller has given up.
	switch err := s.Store.Provision(ctx, request, time.Now().Add(2*s.Timeout)); {
	case errors.Is(err, store.ErrRunEnded):
		return &podruntime.Refusal{Message: err.Error()}
	case err != nil:
		return err
	}
	err = s.Provisioner.Provision(ctx, podruntime.Run{RunUID: request.GetRunUid(), Namespace: request.GetNamespace(), Retries: requested.GetRetries()}, objects)
	if taken, ok := errors.AsType[podruntime.TakenError](err); ok {
		// Nothing will remove the objects of a run that a restored database does not know.
		if known, _, readErr := s.Store.Run(ctx, taken.RunUID); readErr == nil && !known {
			return &podruntime.Refusal{Message: err.Error() + ", and this database does not know that workflow: delete what it left, or name this one differently"}
		}
	}
	return err
}

func decode(requested *podmanagerv1.Provision) (objects podruntime.Objects, err error) {
	for _, text := range requested.GetVolumeClaims() {
		claim := new(corev1.PersistentVolumeClaim)
		if err := json.Unmarshal(text, claim); err != nil {
			return objects, fmt.Errorf("a volume claim is malformed: %w", err)
		}
		objects.Claims = append(objects.Claims, claim)
	}
	if text := requested.GetDisruptionBudget(); len(text) > 0 {
		if err := json.Unmarshal(text, &objects.Budget); err != nil {
			return objects, fmt.Errorf("the disruption budget is malformed: %w", err)
		}
	}
	return objects, nil
}

// Deprovision removes what a run no longer needs. It returns how long until it must be called again, or 0.
func (s Service) Deprovision(ctx context.Context, provision store.Provision) (again time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	busy := time.Now().Before(provision.BusyUntil)
	objects, err := decode(provision.Requested)
	if err != nil {
		return 0, err
	}
	run := func(retries int32) podruntime.Run {
		return podruntime.Run{RunUID: provision.RunUID, Namespace: provision.Namespace, Retries: retries}
	}
	err = s.Provisioner.Deprovision(ctx, run(provision.BudgetEnded), podruntime.Objects{Budget: objects.Budget})
	if provision.ClaimsEnded != store.NotEnded {
		err = errors.Join(err, s.Provisioner.Deprovision(ctx, run(provision.ClaimsEnded), podruntime.Objects{Claims: objects.Claims, Owner: provision.DropsOwner()}))
	}
	if busy {
		again = max(time.Until(provision.BusyUntil), time.Millisecond)
	}
	return again, err
}
