package chart_test

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/landfall-workflows/landfall/pkg/platform/reserved"
)

func TestPodsFixNoIDThatOpenShiftAssigns(t *testing.T) {
	const openShift, other = "security.openshift.io/v1", "example.com/v1"
	for _, c := range []struct{ api, set, want string }{
		{other, "{}", "65532 65532 65532"},
		{other, "{fsGroup: null, runAsUser: 7}", "7 65532 none"},
		{openShift, "{}", "none none none"},
		{openShift, "{runAsUser: 65532, fsGroup: 1000680000}", "65532 none 1000680000"},
	} {
		t.Run(c.api+c.set, func(t *testing.T) {
			r := render(t, "{restore: true, pods: {securityContext: "+c.set+"}}", "--api-versions", c.api, "--is-upgrade")
			pods := objects[corev1.Pod](t, r, "Pod")
			server := objects[appsv1.Deployment](t, r, "Deployment")["landfall"].Spec.Template.Spec
			for _, pod := range []corev1.PodSpec{server, pods["landfall-restore"].Spec, pods["landfall-upgrade"].Spec} {
				s := pod.SecurityContext
				if s == nil || !*s.RunAsNonRoot {
					t.Fatalf("a pod is missing, or may run as root: %v", pod)
				}
				if got := id(s.RunAsUser) + " " + id(s.RunAsGroup) + " " + id(s.FSGroup); got != c.want {
					t.Errorf("the IDs are %s, want %s", got, c.want)
				}
			}
		})
	}
}

func id(value *int64) string {
	if value == nil {
		return "none"
	}
	return fmt.Sprint(*value)
}

func TestEveryReleaseNameGivesValidServices(t *testing.T) {
	t.Parallel()
	for _, release := range []string{"2nd", "landfall-v1.2", strings.Repeat("a", 42) + "--" + strings.Repeat("b", 9)} {
		output, err := helm(t, production, "template", release)
		services := objects[corev1.Service](t, rendered(output), "Service")
		if err != nil || len(services) != 6 {
			t.Fatalf("%v\n%s", err, output)
		}
		for name := range services {
			if problems := validation.IsDNS1035Label(name); len(problems) > 0 {
				t.Errorf("%s: %s", name, problems)
			}
		}
	}
}

func reservedBy(t *testing.T, values string) reserved.Objects {
	var config struct{ Reserved reserved.Objects }
	if err := yaml.Unmarshal([]byte(objects[corev1.ConfigMap](t, render(t, values), "ConfigMap")["landfall"].Data["config.yaml"]), &config); err != nil {
		t.Fatal(err)
	}
	return config.Reserved
}

func TestAllThatThePodsAreGivenIsReserved(t *testing.T) {
	got := reservedBy(t, production+`  reserved: {secrets: [listed]}
api: {tlsSecret: public, ingress: {tlsSecret: ingress}}
image: {pullSecrets: [pull, shared]}
ownNamespace: {sharedSecrets: [shared]}
pods: {env: {A: {secretKeyRef: {name: env, key: a}}, CLIENT_SECRET: text}, envFrom: [{secretRef: {name: env-from}}]}
services:
  collector:
    volumes:
      - {name: a, projected: {sources: [{secret: {name: projected, items: [{key: a, path: a}]}}]}}
      - {name: b, persistentVolumeClaim: {claimName: files}}`)
	want(t, "Secrets", got.Secrets, "db", "env", "env-from", "ingress", "keys", "landfall-authority", "landfall-ca-key", "landfall-certificate", "landfall-tls",
		"listed", "projected", "public", "pull", "sh.helm.release.v1.*")
	want(t, "claims", got.Claims, "files", "landfall")
	want(t, "ConfigMaps", got.ConfigMaps, "landfall")
	want(t, "accounts", got.ServiceAccounts, "landfall-collector", "landfall-gateway", "landfall-intake", "landfall-orchestrator",
		"landfall-pod-manager", "landfall-scheduler", "landfall-upgrade")
}

// `helm upgrade --reuse-values` leaves out the keys that the last chart did not have.
func TestGuardIsOnUnlessItIsTurnedOff(t *testing.T) {
	for values, on := range map[string]bool{"ownNamespace: null": true, "ownNamespace: {guard: false}": false} {
		t.Run(values, func(t *testing.T) {
			if got := reservedBy(t, values); got.Covers("landfall") != on {
				t.Errorf("got %+v", got)
			}
		})
	}
}
