package podmanager

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/debugging"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/kubelet"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/grant"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/kube/kubeapi"
)

// readTimeout is how long the cluster has for each Secret or ConfigMap.
const readTimeout = 15 * time.Second

type (
	// ShellRequest says which shell to open.
	ShellRequest = debugging.Request
	// ShellPlan gives the launch that opens it.
	ShellPlan = debugging.Plan
)

// ShellSources are all the places that a shell's Secrets and ConfigMaps may come from. No server is among them.
type ShellSources struct {
	Secrets    []corev1.Secret
	ConfigMaps []corev1.ConfigMap
	// KubeContext, if set, is asked for the rest, with the user's own credentials.
	KubeContext string
}

// PlanShell fits a step to this machine.
func PlanShell(ctx context.Context, request ShellRequest, config Config, sources ShellSources) (*ShellPlan, error) {
	objects := &userObjects{ctx: ctx, Given: kubelet.Given{Secrets: sources.Secrets, ConfigMaps: sources.ConfigMaps}}
	if sources.KubeContext != "" {
		connection, err := grant.Grants{Context: sources.KubeContext}.Connection()
		if err == nil {
			objects.cluster, err = kubeapi.New(connection)
		}
		if err != nil {
			return nil, err
		}
	}
	return debugging.New(request, config.defaults(), objects)
}

// userObjects are those that the user has given, or may read. An error is the end of a sentence about the object.
type userObjects struct {
	kubelet.Given

	ctx     context.Context
	cluster *kubeapi.Client
	// outage spares a cluster that did not answer the other questions.
	outage error
}

var errNotGiven = errors.New("was not given")

func (o *userObjects) Secret(namespace, name string) (*corev1.Secret, error) {
	given, _ := o.Given.Secret(namespace, name)
	return orFromCluster(o, given, func(ctx context.Context) (*corev1.Secret, error) { return o.cluster.Secrets(namespace).Get(ctx, name) })
}

func (o *userObjects) ConfigMap(namespace, name string) (*corev1.ConfigMap, error) {
	given, _ := o.Given.ConfigMap(namespace, name)
	return orFromCluster(o, given, func(ctx context.Context) (*corev1.ConfigMap, error) {
		return o.cluster.ConfigMaps(namespace).Get(ctx, name)
	})
}

func orFromCluster[T any](o *userObjects, given *T, get func(context.Context) (*T, error)) (*T, error) {
	switch {
	case given != nil:
		return given, nil
	case o.cluster == nil:
		return nil, errNotGiven
	case o.outage != nil:
		return nil, o.outage
	}
	ctx, cancel := context.WithTimeout(o.ctx, readTimeout)
	defer cancel()
	switch found, err := get(ctx); {
	case err == nil:
		return found, nil
	case apierrors.IsNotFound(err):
		return nil, nil
	case apierrors.IsForbidden(err):
		return nil, errors.New("is one that you may not read")
	default:
		if err = fmt.Errorf("could not be read: %w", err); ctx.Err() != nil {
			o.outage = err
		}
		return nil, err
	}
}
