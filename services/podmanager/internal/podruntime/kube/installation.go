package kube

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
)

const listTimeout = 10 * time.Second

// ReportsElsewhere reports whether the runtime has pods, and all of them report to some other collector
// than the one at address. A cluster that does not answer shows no such thing.
func (r *Runtime) ReportsElsewhere(ctx context.Context, address string) (elsewhere bool) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	err := r.eachPod(ctx, true, func(pod *corev1.Pod) error {
		if elsewhere = executorVariable(pod, startup.EnvCollector) != address; !elsewhere {
			return errors.New("a pod reports to this address")
		}
		return nil
	})
	return err == nil && elsewhere
}

// isForeign is true of the pods that came recorded in a copy of another installation's database.
func (r *Runtime) isForeign(pod *corev1.Pod) bool {
	id, labelled := pod.Labels[labelInstallation]
	return labelled && id != r.options.InstallationID
}

// executorVariable reads back what Launch.ExecutorEnv wrote. A container that a webhook added has none of it.
func executorVariable(pod *corev1.Pod, name string) string {
	for _, container := range pod.Spec.Containers {
		env := map[string]string{}
		for _, variable := range container.Env {
			env[variable.Name] = variable.Value
		}
		if env[startup.EnvAttempt] == pod.Labels[labelAttempt] {
			return env[name]
		}
	}
	return ""
}
