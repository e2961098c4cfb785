package mesh

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
)

const (
	// injectionLifetime spares nearly every pod the dry run.
	injectionLifetime = time.Minute
	injectionsKept    = 1024
)

// Pods are those of one namespace.
type Pods interface {
	Create(context.Context, *corev1.Pod) (*corev1.Pod, error)
	// DryRun returns what Create would, and stores nothing.
	DryRun(context.Context, *corev1.Pod) (*corev1.Pod, error)
}

// Creator creates pods that are fit for whichever mesh takes them.
type Creator struct {
	injections *cache.LRUExpireCache
	dryRuns    singleflight.Group
}

// NewCreator knows of no mesh yet.
func NewCreator() *Creator { return &Creator{injections: cache.NewLRUExpireCache(injectionsKept)} }

// Create leaves the pod that it is given as it is. Its errors are the API server's.
func (c *Creator) Create(ctx context.Context, pods Pods, plain *corev1.Pod, needs Needs) (*corev1.Pod, error) {
	if plain.Spec.HostNetwork {
		return pods.Create(ctx, plain) // No mesh takes it.
	}
	seen, err := c.injection(ctx, pods, plain)
	if err != nil {
		return nil, err
	}
	pod := cloneAnnotations(plain)
	if seen.blocksInit && len(needs.Sources) > 0 && !seen.orderIsChosen {
		// A proxy that starts first takes none of the user's traffic out of the mesh.
		native := cloneAnnotations(plain)
		metav1.SetMetaDataAnnotation(&native.ObjectMeta, seen.kind.native, "true")
		switch then, err := c.injection(ctx, pods, native); {
		case err == nil && !then.blocksInit:
			pod, seen = native, then
		case err != nil && !forbidsAnnotations(err):
			return nil, err
		}
	}
	annotate(&pod.ObjectMeta, seen, needs)
	created, err := pods.Create(ctx, pod)
	if forbidsAnnotations(err) && !maps.Equal(pod.Annotations, plain.Annotations) {
		slog.WarnContext(ctx, "a policy refuses the annotations for service meshes, so the pod goes without", "pod", pod.Name, "error", err)
		created, err = pods.Create(ctx, plain)
	}
	switch {
	case err != nil:
	case inspect(created).kind != seen.kind:
		c.injections.Remove(keyOf(plain))
	case seen.kind == kind{}: // A real pod shows as well as a dry run that there is no mesh.
		c.injections.Add(keyOf(plain), seen, injectionLifetime)
	}
	return created, err
}

// injection has pods that start together share one dry run.
func (c *Creator) injection(ctx context.Context, pods Pods, pod *corev1.Pod) (injection, error) {
	key, isOwn := keyOf(pod), false
	find := func() (any, error) {
		isOwn = true
		if seen, ok := c.injections.Get(key); ok {
			return seen, nil
		}
		admitted, err := pods.DryRun(ctx, pod)
		if apierrors.IsBadRequest(err) && strings.Contains(err.Error(), "does not support dry run") {
			admitted = pod // A webhook from before Kubernetes 1.22 may declare side effects. It must not stop every step.
		} else if err != nil {
			return injection{}, err
		}
		seen := inspect(admitted)
		c.injections.Add(key, seen, injectionLifetime)
		return seen, nil
	}
	seen, err, _ := c.dryRuns.Do(key, find)
	// Another pod's refusal says nothing of this one. But to wait twice for a webhook that hangs would outlast the caller's deadline.
	if err != nil && !isOwn && !apierrors.IsInternalError(err) && !apierrors.IsTimeout(err) {
		seen, err = find()
	}
	return seen.(injection), err
}

// keyOf is the same for pods that a mesh treats alike.
func keyOf(pod *corev1.Pod) string {
	labels, annotations := maps.Clone(pod.Labels), maps.Clone(pod.Annotations)
	for _, entries := range []map[string]string{labels, annotations} {
		maps.DeleteFunc(entries, func(key, _ string) bool { return !namesMesh(key) })
	}
	var inits []string
	for _, container := range pod.Spec.InitContainers {
		inits = append(append(inits, container.Name), httpProxies(container)...)
	}
	return fmt.Sprintf("%s %q %q %q", pod.Namespace, inits, labels, annotations)
}

func namesMesh(text string) bool {
	return strings.Contains(text, "istio.io") || strings.Contains(text, "linkerd.io")
}

func forbidsAnnotations(err error) bool {
	refused := apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
	return refused && (namesMesh(err.Error()) || strings.Contains(strings.ToLower(err.Error()), "annotation"))
}

func cloneAnnotations(pod *corev1.Pod) *corev1.Pod {
	clone := *pod
	clone.Annotations = maps.Clone(pod.Annotations)
	return &clone
}
