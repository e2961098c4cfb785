package kube

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/landfall-workflows/landfall/pkg/platform/reserved"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/kube/kubeapi"
)

// checkReserved refuses a pod or a claim that uses what is Landfall's own. In other namespaces it costs nothing.
func (r *Runtime) checkReserved(ctx context.Context, namespace string, object runtime.Object) error {
	if !r.options.Reserved.Covers(namespace) {
		return nil
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return err
	}
	if err := r.options.Reserved.Check(fields); err != nil {
		return refuseReserved(err)
	}
	// A Secret of any name may hold an account's token. OpenShift makes such Secrets unasked.
	for _, name := range reserved.SecretsIn(fields) {
		if len(validation.IsDNS1123Subdomain(name)) > 0 {
			continue // No Secret has that name, and it cannot even be asked for.
		}
		secret, err := r.client.Secrets(namespace).Get(ctx, name)
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return kubeapi.Classify(fmt.Sprintf("Secret %q cannot be checked", name), err)
		}
		for key, value := range secret.Annotations {
			if err := r.options.Reserved.Check(map[string]any{key: value}); err != nil {
				return refuseReserved(fmt.Errorf("the Secret %q holds a token: %w", name, err))
			}
		}
	}
	return nil
}

func (r *Runtime) checkReservedConfigMap(namespace, name string) error {
	if err := r.options.Reserved.CheckName(reserved.ConfigMap, name); err != nil && r.options.Reserved.Covers(namespace) {
		return refuseReserved(err)
	}
	return nil
}

// passReserved has the toolbox check a resource template's objects, since only it knows them all.
func passReserved(pod *corev1.Pod, launch podruntime.Launch, objects reserved.Objects) {
	if main := launch.ActionIn(&pod.Spec); main != nil && objects.Covers(pod.Namespace) {
		text, _ := json.Marshal(objects) // It has only strings.
		main.Env = append(main.Env, corev1.EnvVar{Name: reserved.Variable, Value: string(text)})
	}
}

func refuseReserved(err error) error {
	return &podruntime.Refusal{Cause: landfallv1.Cause_CAUSE_POD_REFUSED, Message: err.Error()}
}
