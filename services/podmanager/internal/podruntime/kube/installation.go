package kube

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
)

const surveyTimeout = 10 * time.Second

// ReportsElsewhere reports whether the runtime has pods, and all of them report to some other collector
// than the one at address. A cluster that does not answer shows no such thing.
func (r *Runtime) ReportsElsewhere(ctx context.Context, address string) (elsewhere bool) {
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	options := metav1.ListOptions{LabelSelector: selector(r.options, true), Limit: listPageSize}
	for {
		page, err := r.client.Pods(r.options.Namespace).List(ctx, options)
		if err != nil {
			return false
		}
		for i := range page.Items {
			if executorVariable(&page.Items[i], startup.EnvCollector) == address {
				return false
			}
			elsewhere = true
		}
		if options.Continue = page.Continue; options.Continue == "" {
			return elsewhere
		}
	}
}

// isForeign is true of the pods that came recorded in a copy of another installation's database.
func (r *Runtime) isForeign(pod *corev1.Pod) bool {
	id, labelled := pod.Labels[labelInstallation]
	return labelled && id != r.options.InstallationID
}

// executorVariable reads back what executorEnv wrote. A container that a webhook added has none of it.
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
