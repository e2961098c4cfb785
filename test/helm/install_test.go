//go:build unix

package helm_test

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/test/harness"
)

var podPermissions = regexp.MustCompile(`(?m)^pods\b`)

func TestProductionShapeRunsEveryExample(t *testing.T) {
	l := install(t, harness.Shape{Production: true})
	if pods := strings.Fields(l.System.Kubectl(t, "get", "pods", "--output", "name")); len(pods) != 2*len(harness.Services) {
		t.Errorf("the pods are %q", pods)
	}
	l.CLI(t, "doctor", "--timeout", harness.Timeout.String())
	l.RunExamples(t)
	l.CheckPermissions(t)
	for _, service := range harness.Services {
		if permissions := l.PermissionsOf(t, l.System.Namespace, "landfall-"+service); podPermissions.MatchString(permissions) != (service == "pod-manager") {
			t.Errorf("the %s may do\n%s", service, permissions)
		}
	}
}

func TestInstallationForOneNamespaceHasNoPermissionsInAnother(t *testing.T) {
	team := harness.NewCluster(t)
	l := team.Install(t, harness.ThisRelease(t), harness.Shape{
		Values: "{config: {namespace: " + team.Namespace + "}, networkPolicy: {lockedNamespaces: [" + team.Namespace + "]}}",
	})
	l.CLI(t, "doctor", "--timeout", harness.Timeout.String())
	l.Wait(t, strings.TrimSpace(l.CLI(t, "submit", "--output", "name", "../../docs/examples/artifacts.yaml")), succeeded)
	l.CheckPermissions(t)
	if permissions := l.System.PermissionsOf(t, l.System.Namespace, "landfall"); podPermissions.MatchString(permissions) {
		t.Errorf("outside that namespace it may do\n%s", permissions)
	}

	// The testbed enforces no policy, so this shows only that the policy selects the right pods.
	selected := func(c *harness.Cluster, selector string) string {
		return c.Kubectl(t, "get", "pods", "--output", "name", "--selector", selector)
	}
	policy := func(template string) string {
		return l.Kubectl(t, "get", "networkpolicy", l.System.Namespace+".landfall-steps", "--output", "go-template="+template)
	}
	if steps := policy(`{{(index .spec.podSelector.matchExpressions 0).key}}`); selected(team, steps) == "" || selected(team, "!"+steps) != "" {
		t.Errorf("%q does not select all steps", steps)
	}
	collector := policy(`{{range $k, $v := (index (index .spec.egress 1).to 0).podSelector.matchLabels}},{{$k}}={{$v}}{{end}}`)[1:]
	if selected(l.System, collector) == "" {
		t.Errorf("%q selects no collector", collector)
	}
}

func TestChartRunsAsTheUserThatOpenShiftAssigns(t *testing.T) {
	l := install(t, harness.Shape{OpenShift: true})
	l.Wait(t, strings.TrimSpace(l.CLI(t, "submit", "--output", "name", "../../docs/examples/artifacts.yaml")), succeeded)
	if user := l.System.Kubectl(t, "get", "pods", "--output", "jsonpath={..runAsUser}"); user != strconv.Itoa(harness.ProjectUser) {
		t.Errorf("the server runs as %q", user)
	}
}

func TestNewNameGetsANewCertificateFromTheSameCA(t *testing.T) {
	l := install(t, harness.Shape{})
	l.Upgrade(t, harness.ThisRelease(t), "--set", "tls.extraNames={workflows.example.com}")
	harness.Await(t, "the new certificate", func() bool {
		return l.Command(t, "whoami", "--tls-server-name", "workflows.example.com").Run() == nil
	})
}
