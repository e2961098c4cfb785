package cluster_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

// test/helm has the probes that do not pass, which take longer.
func TestDoctorNamesTheConditionsOfANamespace(t *testing.T) {
	l := start(t, harness.Setup{OneProcess: true, Config: "resourceRateLimit: {limit: 20, burst: 5}"})
	l.AddRestrictedV2(t)
	limitNamespace(t, l, "[{type: Container, min: {cpu: 50m}, max: {cpu: 1}}]", "")
	l.Kubectl(t, "label", "namespace", l.Namespace, "workflows.argoproj.io/parallelism-limit=3")
	l.Kubectl(t, "annotate", "namespace", l.Namespace, "openshift.io/sa.scc.uid-range=1000680000/10000")
	revoke(t, l, "get", "pods/log")
	image := l.PushProgram(t, "./probe", v1.Config{Entrypoint: []string{"/probe"}, Cmd: []string{"cmd"}})

	said := harness.Output(t, l.Command(t, "doctor", "--image", image, "--timeout", "5m"))
	t.Log(said)
	for _, want := range []string{
		"⚠ the pod-manager may not get pods/log here", "• OpenShift assigns users from", "the LimitRange limits", "that run at once to 3",
		"resourceRateLimit allows 20 pods a second", `runs ["/probe" "cmd"] from the image`, "Steps can run",
	} {
		if !strings.Contains(said, want) {
			t.Errorf("the doctor does not say %q", want)
		}
	}
	if warnings := strings.Count(said, "⚠"); warnings != 1 {
		t.Errorf("got %d warnings, want 1", warnings)
	}

	revoke(t, l, "list", "namespaces")
	harness.Await(t, "a warning that the label is ignored", func() bool {
		found, err := l.Client.Doctor.InspectNamespace(harness.Context(t), &landfallv1.InspectNamespaceRequest{Namespace: l.Namespace})
		harness.Check(t, err)
		return slices.ContainsFunc(found.GetConditions(), func(c *landfallv1.Condition) bool { return strings.Contains(c.GetMessage(), "may not list namespaces") })
	})
}

// revoke takes a rule out of the role that the test's Landfall runs under.
func revoke(t *testing.T, l *harness.Landfall, verb, resource string) {
	var roles rbacv1.ClusterRoleList
	harness.Check(t, json.Unmarshal([]byte(l.Kubectl(t, "get", "clusterroles", "-o", "json")), &roles))
	role := roles.Items[slices.IndexFunc(roles.Items, func(r rbacv1.ClusterRole) bool { return r.GenerateName == l.Namespace+"-" })]
	role.Rules = slices.DeleteFunc(role.Rules, func(rule rbacv1.PolicyRule) bool {
		return slices.Contains(rule.Verbs, verb) && slices.Contains(rule.Resources, resource)
	})
	l.Kubectl(t, "patch", "clusterrole", role.Name, "--type", "merge", "--patch", asJSON(t, role))
}
