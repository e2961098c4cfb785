package toolbox_test

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/test/harness"
)

// action is a resource template that runs in a test's namespace.
type action struct {
	*exec.Cmd
	t    *testing.T
	path string
}

func newAction(t *testing.T, cluster *harness.Cluster, resource spec.Resource, jsonPath string) action {
	resource.Flags = append(resource.Flags, "-n", cluster.Namespace)
	template := spec.Template{Resource: &resource}
	if jsonPath != "" {
		template.Outputs.Parameters = []spec.Parameter{{Name: "out", ValueFrom: &spec.ValueFrom{JSONPath: jsonPath}}}
	}
	document, err := json.Marshal(template)
	harness.Check(t, err)
	path := writeFile(t, document)
	return action{command(t, startup.ActionCommand, path), t, path}
}

// expect waits for the action, which must give the output, or fail with words that follow "!".
func (a action) expect(want string) {
	a.t.Helper()
	exitErr := a.Wait()
	var outcome startup.Outcome
	document, err := os.ReadFile(a.path + startup.OutcomeSuffix)
	harness.Check(a.t, err)
	harness.Check(a.t, json.Unmarshal(document, &outcome))
	var values strings.Builder
	for _, parameter := range outcome.Parameters {
		values.WriteString(parameter.Value)
	}
	got := values.String()
	words, fails := strings.CutPrefix(want, "!")
	if fails != (exitErr != nil) || fails && !strings.Contains(outcome.Failure, words) || !fails && got != want {
		template, _ := os.ReadFile(a.path)
		a.t.Fatalf("%s\ngave %s, want %q", template, document, want)
	}
}

func do(t *testing.T, cluster *harness.Cluster, resource spec.Resource, jsonPath, want string) {
	t.Helper()
	a := newAction(t, cluster, resource, jsonPath)
	harness.Check(t, a.Start())
	a.expect(want)
}

func configMap(name, rest string) string {
	return "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + ", labels: {hold: fore}}, " + rest + "}\n"
}

func TestResourceActionsDoWhatKubectlDoes(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t)
	const data = "{.data}"
	for _, step := range []struct{ action, flags, manifest, jsonPath, want string }{
		{"create", "", configMap("a", "data: {x: '1'}"), data, `{"x":"1"}`},
		{"create", "", configMap("a", ""), "", "!already exists"},
		{"create", "", configMap("b", "dta: {}"), "", `!unknown field "dta"`},
		{"create", "--validate=false --dry-run=server", configMap("b", "dta: {}"), "{.metadata.name}", "b"},
		{"apply", "", configMap("a", "data: {x: '2', z: '3'}") + configMap("b", ""), "{.items[*].data}", `{"x":"2","z":"3"}`},
		{"apply", "", configMap("a", "data: {x: '4'}"), data, `{"x":"4"}`},
		{"patch", "", configMap("a", "data: {p: '5'}"), data, `{"p":"5","x":"4"}`},
		{"patch", "cm a", "data: {x: null}", data, `{"p":"5"}`},
		{"replace", "", configMap("a", "data: {r: '6'}, immutable: true"), data, `{"r":"6"}`},
		{"replace", "--force", configMap("a", "data: {r: '7'}"), data, `{"r":"7"}`},
		{"get", "configmap/a", "", data, `{"r":"7"}`},
		{"get", "configmaps,jobs.batch -l hold=fore", "", "{.items[*].metadata.name}", "a b"},
		{"get", "cm c", "", "", "!not found"},
		{"get", "cm c --ignore-not-found", "", data, ""},
		{"get", "barnacle c", "", "", `!no type "barnacle"`},
		{"create", "", "{apiVersion: v9, kind: Pod}", "", "!no kind Pod in v9"},
		{"delete", "configmap", "", "", "!by name, --selector or --all"},
		{"delete", "", configMap("a", "") + configMap("c", ""), "", ""},
		{"get", "cm -l hold", "", "{.metadata.name}", "b"},
		{"delete", "ConfigMap --selector hold=fore", "", "", ""},
		{"get", "cm -l hold", "", "{.metadata.name}", ""},
	} {
		do(t, cluster, spec.Resource{Action: step.action, Flags: strings.Fields(step.flags), Manifest: step.manifest}, step.jsonPath, step.want)
	}
}

func TestAResourceWaitsForItsConditions(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t)
	patch := func(name, state string) {
		do(t, cluster, spec.Resource{
			Action: "patch", MergeStrategy: "json", Flags: []string{"cm", name}, Manifest: "[{op: add, path: /data, value: {state: " + state + "}}]",
		}, "", "")
	}
	for _, c := range []struct {
		name, want string
		then       func(name string)
	}{
		{"a", "done", func(name string) { patch(name, "done") }},
		{"b", "!failure condition 'data.state==sunk' evaluated true", func(name string) { patch(name, "sunk") }},
		{"c", "!deleted before", func(name string) {
			harness.Check(t, cluster.Core.ConfigMaps(cluster.Namespace).Delete(t.Context(), name, metav1.DeleteOptions{}))
		}},
	} {
		a := newAction(t, cluster, spec.Resource{
			Action: "create", Manifest: configMap(c.name, ""), SuccessCondition: "data.state == done", FailureCondition: "data.state == sunk",
		}, "{.data.state}")
		log, err := a.StdoutPipe()
		harness.Check(t, err)
		harness.Check(t, a.Start())
		for lines := bufio.NewScanner(log); lines.Scan(); {
			if strings.HasPrefix(lines.Text(), "waiting for") {
				c.then(c.name)
			}
		}
		a.expect(c.want)
	}
}

func TestADeletionWaitsUntilTheObjectIsGone(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t)
	const held = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, finalizers: [example.test/hold]}}"
	do(t, cluster, spec.Resource{Action: "create", Manifest: held}, "", "")
	defer do(t, cluster, spec.Resource{Action: "patch", MergeStrategy: "merge", Flags: []string{"cm/a"}, Manifest: "metadata: {finalizers: null}"}, "", "")
	do(t, cluster, spec.Resource{Action: "delete", Manifest: held, Flags: []string{"--wait=false"}}, "", "")
	do(t, cluster, spec.Resource{Action: "delete", Manifest: held, Flags: []string{"--timeout=300ms"}}, "", "!still there")
}
