// Package podruntime is the interface between the pod-manager and whatever runs its pods. Each
// runtime is a package below this one, and builds on the packages under pod.
//
// A runtime holds no policy and never retries. The pod-manager may repeat any call, from any
// replica and after a crash, and makes calls concurrently.
package podruntime

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// LabelRun has the UID of the run that a pod or another object was made for.
const LabelRun = "landfall.io/run"

// CallTimeout bounds a few calls to a runtime or the collector. It outlasts the longest that an admission webhook may take.
const CallTimeout = 45 * time.Second

// Runtime runs pods.
type Runtime interface {
	// Watch calls changed whenever a pod changes, in order for each pod, until ctx ends. changed
	// does not block. It only makes things faster: what it misses is found through List and Get.
	// It calls begun once it knows which pods there are. One that went before then is never reported.
	Watch(ctx context.Context, changed func(Pod), begun func()) error
	// Create starts a launch's pod, or returns the one that the attempt already has by that name.
	// The pod outlives ctx. A *Refusal ends the attempt and ErrNameTaken gets it another name;
	// any other error is shown to the user as the reason for a wait, and is retried. Only a
	// BlockedError gives that wait a deadline.
	Create(ctx context.Context, launch Launch) (Ref, error)
	// Get reads a pod itself, never a cache. It returns ErrGone if there is none with that UID,
	// or if it is another installation's.
	Get(ctx context.Context, ref Ref) (Pod, error)
	// List returns the pods made by this installation. Unless withKept is set, it may leave out those
	// that were passed to Keep.
	List(ctx context.Context, withKept bool) ([]Pod, error)
	// Keep marks a finished pod as completed. It is no error if the pod is gone.
	Keep(ctx context.Context, ref Ref) error
	// Delete starts to stop and remove a pod, and need not wait. It is no error if the pod is gone.
	Delete(ctx context.Context, ref Ref) error
}

// Placer is a Runtime that has several kinds of node.
type Placer interface {
	// Place adds to a pod's node selector what the cluster would add later.
	Place(ctx context.Context, pod *corev1.Pod) error
}

// Host is a Runtime whose pods run among this machine's files.
type Host interface {
	// Exposes reports whether an artifact at a path may be among the machine's own files, and not private.
	Exposes(path, workingDir string) bool
}

// Killer is a Runtime that can serve a Landfall which will not be back.
type Killer interface {
	// KillAll ends every pod with no grace period, and removes what the pods had. Watch must have returned.
	KillAll(ctx context.Context) error
}

// LogReader is a Runtime that keeps what containers print.
type LogReader interface {
	// LastOutput returns the end of that for one container.
	LastOutput(ctx context.Context, ref Ref, container string) (*collectorv1.ContainerOutput, error)
}

// Ref identifies a pod.
type Ref struct {
	AttemptID string
	Namespace string
	Name      string
	// UID is never empty, and tells apart pods that had the same name.
	UID string
}

// Pod is what a runtime sees of a pod at one moment.
type Pod struct {
	Ref
	// State must not be changed once it has been handed over.
	State *collectorv1.PodState
	// Finished says that nothing in the pod runs or will run, and that it is not being deleted.
	Finished bool
	// MayLag says that the pod may have finished, and a busy node has yet to say so.
	MayLag bool
	// Labels may be missing for a pod that has gone.
	Labels map[string]string
	// Token is that of the launch which made it, if the runtime can tell.
	Token string
	// WhyLeftOver is set for a pod that was deleted and will not go.
	WhyLeftOver string
}

// DeletedMessage is Argo's message for a step whose pod was deleted.
const DeletedMessage = "pod deleted"

// Deleted is what there is to say of a pod that is gone.
func Deleted(ref Ref) Pod {
	return Pod{Ref: ref, State: &collectorv1.PodState{
		Name: ref.Name, Stage: collectorv1.PodStage_POD_STAGE_DEAD, Cause: landfallv1.Cause_CAUSE_POD_DELETED, Message: DeletedMessage,
	}}
}

var (
	// ErrGone says that a pod no longer exists.
	ErrGone = errors.New("the pod is gone")
	// ErrNameTaken says that another attempt's pod has the name.
	ErrNameTaken = errors.New("another pod has that name")
)

// NoRoomError says that a pod could be created if another one left.
type NoRoomError struct{ Err error }

func (e NoRoomError) Error() string { return e.Err.Error() }

// BlockedError says that something cannot be created until someone fixes the cluster.
type BlockedError struct{ Err error }

func (e BlockedError) Error() string { return e.Err.Error() }

// Refusal says that a launch can never be carried out.
type Refusal struct {
	Cause   landfallv1.Cause
	Message string
}

func (r *Refusal) Error() string { return r.Message }
