// Package kube is the runtime that runs steps as Kubernetes pods.
//
// docs/operate/kubernetes-runtime.md lists the permissions that it needs.
package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/pager"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/platform/reserved"
	"github.com/landfall-workflows/landfall/pkg/platform/version"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/inject"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/kube/admission"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/kube/kubeapi"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/kube/mesh"
)

// Options say whose pods a Runtime makes.
type Options struct {
	// InstallationID marks the pods as this installation's.
	InstallationID string
	// InstanceID makes an Argo controller leave them alone.
	InstanceID string
	// Namespace, if set, is the only one that is used.
	Namespace string
	// Reserved is what no pod may use.
	Reserved reserved.Objects
	Executor inject.Options
}

// Runtime implements podruntime.Runtime and podruntime.Provisioner.
type Runtime struct {
	client      *kubeapi.Client
	options     Options
	watcher     *watcher
	routes      *routes
	mesh        *mesh.Creator
	admission   admission.Creator
	controllers *controllers
}

// New uses KUBECONFIG or ~/.kube/config, or else the service account of the pod that it runs in.
func New(options Options) (*Runtime, error) {
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("find a Kubernetes cluster (set KUBECONFIG, or use --runtime process): %w", err)
	}
	// No limit of the client's: the API server has flow control, and the pod-manager bounds its calls in flight.
	config.QPS = -1
	config.UserAgent = "landfall/" + version.String()
	config.WarningHandler = rest.NoWarnings{}
	client, err := kubeapi.New(config)
	if err != nil {
		return nil, fmt.Errorf("make a Kubernetes client: %w", err)
	}
	return &Runtime{client, options, newWatcher(client, options), newRoutes(), mesh.NewCreator(), admission.NewCreator(client), newControllers(client)}, nil
}

// Create implements podruntime.Runtime.
func (r *Runtime) Create(ctx context.Context, launch podruntime.Launch) (podruntime.Ref, error) {
	pod := manifest(launch, r.options)
	if err := r.checkNamespace(pod.Namespace); err != nil {
		return podruntime.Ref{}, err
	}
	if err := r.checkReserved(ctx, pod.Namespace, pod); err != nil {
		return podruntime.Ref{}, err
	}
	passReserved(pod, launch, r.options.Reserved)
	if launch.NeedsOwner {
		if err := r.addOwner(ctx, pod, launch); err != nil {
			return podruntime.Ref{}, err
		}
	}
	if err := r.controllers.assign(ctx, pod); err != nil {
		return podruntime.Ref{}, err
	}
	adviseAutoscalers(&pod.ObjectMeta)
	r.routes.addTo(ctx, &pod.Spec, launch)
	pods := r.client.Pods(pod.Namespace)
	created, createErr := r.admission.Create(ctx, pod, launch, func(ctx context.Context, pod *corev1.Pod) (*corev1.Pod, error) {
		return r.mesh.Create(ctx, pods, pod, mesh.NeedsOf(launch))
	})
	if createErr == nil {
		return refOf(created), nil
	}
	// Admission comes before the check for duplicates, so any error may hide a pod that is ours.
	existing, err := pods.Get(ctx, pod.Name)
	switch {
	case err == nil && executorVariable(existing, startup.EnvToken) == launch.Token:
		return refOf(existing), nil
	case err == nil && apierrors.IsAlreadyExists(createErr):
		return podruntime.Ref{}, podruntime.ErrNameTaken
	}
	return podruntime.Ref{}, kubeapi.ClassifyCreation("the pod cannot be created", createErr, err)
}

func (r *Runtime) checkNamespace(namespace string) error {
	if only := r.options.Namespace; only != "" && namespace != only {
		return &podruntime.Refusal{
			Cause:   landfallv1.Cause_CAUSE_POD_REFUSED,
			Message: fmt.Sprintf("the config's `namespace` confines pods to %q, and the workflow is in %q", only, namespace),
		}
	}
	return nil
}

// Get implements podruntime.Runtime.
func (r *Runtime) Get(ctx context.Context, ref podruntime.Ref) (podruntime.Pod, error) {
	pod, err := r.client.Pods(ref.Namespace).Get(ctx, ref.Name)
	if apierrors.IsNotFound(err) || err == nil && (string(pod.UID) != ref.UID || r.isForeign(pod)) {
		return podruntime.Pod{}, podruntime.ErrGone
	}
	if err != nil {
		return podruntime.Pod{}, fmt.Errorf("get pod %s/%s: %w", ref.Namespace, ref.Name, err)
	}
	described := r.watcher.describe(ctx, pod)
	described.Ref = ref // Someone may have removed the labels.
	return described, nil
}

// List asks the API server rather than the informer, whose failures it is there to make up for.
func (r *Runtime) List(ctx context.Context, withKept bool) ([]podruntime.Pod, error) {
	var all []podruntime.Pod
	var slow []*corev1.Pod
	err := r.eachPod(ctx, withKept, func(pod *corev1.Pod) error {
		if isSlow(pod) {
			slow = append(slow, pod)
		} else {
			all = append(all, r.watcher.describe(ctx, pod))
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("list pods: %w", err)
	}
	r.watcher.checkDependencies(ctx, slow)
	for _, pod := range slow {
		all = append(all, r.watcher.describe(ctx, pod))
	}
	return all, nil
}

// eachPod lists this installation's pods, a page at a time, until visit fails.
func (r *Runtime) eachPod(ctx context.Context, withKept bool, visit func(*corev1.Pod) error) error {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return r.client.Pods(r.options.Namespace).List(ctx, options)
	})
	pages.PageBufferSize = 0 // Pods are large, so only the next page is read ahead.
	ours := metav1.ListOptions{LabelSelector: selector(r.options, withKept)}
	return pages.EachListItem(ctx, ours, func(pod runtime.Object) error { return visit(pod.(*corev1.Pod)) })
}

// Keep implements podruntime.Runtime.
func (r *Runtime) Keep(ctx context.Context, ref podruntime.Ref) error {
	// A UID cannot change, so naming it spares another pod of the same name.
	patch := fmt.Appendf(nil, `{"metadata": {"uid": %q, "labels": {%q: "true"}}}`, ref.UID, spec.LabelCompleted)
	err := r.client.Pods(ref.Namespace).Merge(ctx, ref.Name, patch)
	if err != nil && !r.isGone(ctx, ref) {
		return fmt.Errorf("label pod %s/%s as completed: %w", ref.Namespace, ref.Name, err)
	}
	return nil
}

// Delete implements podruntime.Runtime.
func (r *Runtime) Delete(ctx context.Context, ref podruntime.Ref) error {
	err := r.client.Pods(ref.Namespace).Delete(ctx, ref.Name, metav1.NewPreconditionDeleteOptions(ref.UID))
	if err != nil && !r.isGone(ctx, ref) {
		return fmt.Errorf("delete pod %s/%s: %w", ref.Namespace, ref.Name, err)
	}
	return nil
}

func (r *Runtime) isGone(ctx context.Context, ref podruntime.Ref) bool {
	_, err := r.Get(ctx, ref)
	return errors.Is(err, podruntime.ErrGone)
}

// PullSecrets returns those of a pod and of its service account. Like the kubelet, it skips
// any that are missing; also any that it may not read, since the image may well be public.
func (r *Runtime) PullSecrets(ctx context.Context, pod *corev1.Pod) ([]corev1.Secret, error) {
	names := pod.Spec.ImagePullSecrets
	account, err := r.client.ServiceAccounts(pod.Namespace).Get(ctx, cmp.Or(pod.Spec.ServiceAccountName, "default"))
	if err == nil {
		names = slices.Concat(names, account.ImagePullSecrets)
	} else if !isUnavailable(err) {
		return nil, fmt.Errorf("read the service account: %w", err)
	}
	var secrets []corev1.Secret
	for _, name := range names {
		if name.Name == "" {
			continue
		}
		secret, err := r.client.Secrets(pod.Namespace).Get(ctx, name.Name)
		if err == nil {
			secrets = append(secrets, *secret)
		} else if !isUnavailable(err) {
			return nil, fmt.Errorf("read pull secret %q: %w", name.Name, err)
		}
	}
	return secrets, nil
}

func isUnavailable(err error) bool { return apierrors.IsNotFound(err) || apierrors.IsForbidden(err) }

func refOf(pod *corev1.Pod) podruntime.Ref {
	return podruntime.Ref{AttemptID: pod.Labels[labelAttempt], Namespace: pod.Namespace, Name: pod.Name, UID: string(pod.UID)}
}

func selector(options Options, withKept bool) string {
	ours := labelInstallation + "=" + options.InstallationID
	if withKept {
		return ours
	}
	return ours + "," + spec.LabelCompleted + "!=true"
}
