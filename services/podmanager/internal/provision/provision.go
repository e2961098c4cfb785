package provision

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

func (s Service) provide(ctx context.Context, request *podmanagerv1.AskRequest) error {
	asked := request.GetQuestion().GetProvision()
	objects, err := decode(asked)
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
	err = s.Provisioner.Provision(ctx, podruntime.Run{RunUID: request.GetRunUid(), Namespace: request.GetNamespace(), Retries: asked.GetRetries()}, objects)
	if taken, ok := errors.AsType[podruntime.TakenError](err); ok {
		// Nothing will remove the objects of a run that a restored database does not know.
		if known, _, readErr := s.Store.Run(ctx, taken.RunUID); readErr == nil && !known {
			return &podruntime.Refusal{Message: err.Error() + ", and this database does not know that workflow: delete what it left, or name this one differently"}
		}
	}
	return err
}

func decode(asked *podmanagerv1.Provision) (objects podruntime.Objects, err error) {
	for _, text := range asked.GetVolumeClaims() {
		claim := new(corev1.PersistentVolumeClaim)
		if err := json.Unmarshal(text, claim); err != nil {
			return objects, fmt.Errorf("a volume claim is malformed: %w", err)
		}
		objects.Claims = append(objects.Claims, claim)
	}
	if text := asked.GetDisruptionBudget(); len(text) > 0 {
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
	objects, err := decode(provision.Asked)
	if err != nil {
		return 0, err
	}
	owner := func(retries int32) podruntime.Run {
		return podruntime.Run{RunUID: provision.RunUID, Namespace: provision.Namespace, Retries: retries}
	}
	err = s.Provisioner.Deprovision(ctx, owner(provision.BudgetEnded), podruntime.Objects{Budget: objects.Budget})
	if provision.ClaimsEnded != store.NotEnded {
		err = errors.Join(err, s.Provisioner.Deprovision(ctx, owner(provision.ClaimsEnded), podruntime.Objects{Claims: objects.Claims, Owner: provision.DropsOwner()}))
	}
	if busy {
		again = max(time.Until(provision.BusyUntil), time.Millisecond)
	}
	return again, err
}
