package podruntime

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
)

// Supplier gives a run what it needs beside pods. Like a Runtime's, its calls may be repeated, a
// *Refusal is final, and any other error is the reason for a wait.
type Supplier interface {
	// ConfigMap returns nil if there is none by that name.
	ConfigMap(ctx context.Context, namespace, name string) (*corev1.ConfigMap, error)
	// Provide creates the objects. Those that the run has already, it marks with the owner's Retries.
	Provide(ctx context.Context, owner Owner, objects Objects) error
	// Withdraw deletes the objects, but none that is another run's or is marked with more Retries.
	// It returns ErrStillThere until they are gone.
	Withdraw(ctx context.Context, owner Owner, objects Objects) error
}

// Owner is a run, after so many manual retries.
type Owner struct {
	RunUID    string
	Namespace string
	Retries   int32
}

// Objects last as long as a run.
type Objects struct {
	Claims []*corev1.PersistentVolumeClaim
	// Budget is nil if there is none.
	Budget *policyv1.PodDisruptionBudget
	// Anchor is what Runtime.Create made for a launch with NeedsAnchor. It is only ever withdrawn.
	Anchor bool
}

// ErrStillThere says that only a later look can tell that something has gone.
var ErrStillThere = errors.New("it has been deleted, but is still there")

// TakenError says that an object of another run has the name that is wanted.
type TakenError struct{ RunUID string }

func (TakenError) Error() string { return "an earlier workflow still has one of that name" }
