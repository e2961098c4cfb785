package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AddPolicy has a function change, or refuse, each pod of the test's namespace.
func (c *Cluster) AddPolicy(t testing.TB, policy func(*corev1.PodSpec) error) {
	t.Helper()
	c.addWebhook(t, answerOf(policy)).Start(t)
}

func answerOf(policy func(*corev1.PodSpec) error) func(*corev1.Pod) admissionv1.AdmissionResponse {
	return func(pod *corev1.Pod) admissionv1.AdmissionResponse {
		err := policy(&pod.Spec)
		patch, patchErr := json.Marshal([]map[string]any{{"op": "replace", "path": "/spec", "value": pod.Spec}})
		if err := errors.Join(err, patchErr); err != nil {
			return admissionv1.AdmissionResponse{Result: &metav1.Status{Code: http.StatusForbidden, Message: err.Error()}}
		}
		return admissionv1.AdmissionResponse{Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch), Patch: patch}
	}
}

// AddRestrictedV2 makes the test's namespace like a project of OpenShift, in which the Pod Security
// level "restricted" checks what the constraint has made of a pod.
func (c *Cluster) AddRestrictedV2(t testing.TB) {
	t.Helper()
	c.Restrict(t)
	c.AddPolicy(t, restrictedV2)
	plain := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "dry-run"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "alpine:3.23"}}},
	}
	Await(t, "the constraint to apply", func() bool {
		_, err := c.Core.Pods(c.Namespace).Create(t.Context(), plain, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err == nil
	})
}

// ProjectUser begins the range of IDs that AddRestrictedV2 allows.
const ProjectUser, projectUsers = 1000650000, 10000

// restrictedV2 stands in for the OpenShift constraint of that name: it fills in what a
// pod leaves out, and refuses what the pod says otherwise. It lacks SELinux, which the test cluster does not have.
func restrictedV2(pod *corev1.PodSpec) error {
	all := orNew(&pod.SecurityContext)
	if all.FSGroup == nil {
		all.FSGroup = new(int64(ProjectUser))
	}
	if all.SeccompProfile == nil {
		all.SeccompProfile = &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}
	}
	errs := []error{
		errorIf(*all.FSGroup != ProjectUser, "fsGroup %d is not the project's", *all.FSGroup),
		errorIf(all.SeccompProfile.Type != corev1.SeccompProfileTypeRuntimeDefault, "the seccomp profile is not the default one"),
		errorIf(pod.HostNetwork || pod.HostPID || pod.HostIPC, "the host's namespaces are not allowed"),
	}
	for _, v := range pod.Volumes {
		allowed := v.EmptyDir != nil || v.Projected != nil || v.Secret != nil || v.ConfigMap != nil || v.DownwardAPI != nil ||
			v.PersistentVolumeClaim != nil || v.Ephemeral != nil || v.CSI != nil
		errs = append(errs, errorIf(!allowed, "volume %s is of a kind that is not allowed", v.Name))
	}
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			errs = append(errs, constrain(containers[i].Name, orNew(&containers[i].SecurityContext), all))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("unable to validate against any security context constraint: %w", err)
	}
	return nil
}

func constrain(name string, own *corev1.SecurityContext, all *corev1.PodSecurityContext) error {
	if own.RunAsUser == nil && all.RunAsUser == nil {
		own.RunAsUser = new(int64(ProjectUser))
	}
	user := own.RunAsUser
	if user == nil {
		user = all.RunAsUser
	}
	if own.RunAsNonRoot == nil && all.RunAsNonRoot == nil {
		own.RunAsNonRoot = new(true)
	}
	capabilities := orNew(&own.Capabilities)
	if !slices.Contains(capabilities.Drop, "ALL") {
		capabilities.Drop = append(capabilities.Drop, "ALL")
	}
	adds := slices.ContainsFunc(capabilities.Add, func(c corev1.Capability) bool { return c != "NET_BIND_SERVICE" })
	return errors.Join(
		errorIf(*user < ProjectUser || *user >= ProjectUser+projectUsers, "container %s: runAsUser %d is outside the project's range", name, *user),
		errorIf(*orNew(&own.AllowPrivilegeEscalation) || own.Privileged != nil && *own.Privileged || adds, "container %s asks for privileges", name),
	)
}

func orNew[T any](field **T) *T {
	if *field == nil {
		*field = new(T)
	}
	return *field
}

func errorIf(broken bool, format string, args ...any) error {
	if broken {
		return fmt.Errorf(format, args...)
	}
	return nil
}
