package podruntime

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
)

// Provisioner gives a run what it needs beside pods. Like a Runtime's, its calls may be repeated, a
// *Refusal is final, and any other error is the reason for a wait.
type Provisioner interface {
	// ConfigMap returns nil if there is none by that name.
	ConfigMap(ctx context.Context, namespace, name string) (*corev1.ConfigMap, error)
	// Provision creates the objects. Those that the run has already, it marks with the run's Retries.
	Provision(ctx context.Context, run Run, objects Objects) error
	// Deprovision deletes the objects, but none that is another run's or is marked with more Retries.
	// It returns ErrStillThere until they are gone.
	Deprovision(ctx context.Context, run Run, objects Objects) error
}

// Run is a run after a number of manual retries.
type Run struct {
	RunUID    string
	Namespace string
	Retries   int32
}

// Objects last as long as a run.
type Objects struct {
	Claims []*corev1.PersistentVolumeClaim
	// Budget is nil if there is none.
	Budget *policyv1.PodDisruptionBudget
	// Owner stands for the owner that Runtime.Create made for a launch with NeedsOwner. It is only ever deleted.
	Owner bool
}

// ErrStillThere says that an object has been deleted, but has not been seen to go yet.
var ErrStillThere = errors.New("it has been deleted, but is still there")

// TakenError says that an object of another run has the name that is wanted.
type TakenError struct{ RunUID string }

func (TakenError) Error() string { return "an earlier workflow still has one of that name" }
