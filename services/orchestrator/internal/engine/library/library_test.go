package library_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/library"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree/treetest"
)

func newLibrary(t *testing.T, templates string) *library.Library {
	t.Helper()
	_, nodes := treetest.New(t, "templates: ["+templates+"]")
	return nodes.Library
}

func TestALateTemplateIsLookedUpOnceAndRestored(t *testing.T) {
	lib, lookups := newLibrary(t, ""), 0
	lookUp := func(*orchestratorv1.Question) (string, error) {
		lookups++
		return `[{"name": "shared", "revision": 7, "templates": [{"name": "good"}, {"name": "bad"}], "faults": {"bad": "no body"}}]`, nil
	}
	_, _ = lib.Source("shared", false, lookUp)
	restored := newLibrary(t, "")
	restored.Restore(lib.Late)
	source, err := restored.Source("shared", false, lookUp)
	if err != nil || source.Revision != 7 || lookups != 1 {
		t.Fatalf("got %v, %v, after %d lookups", source, err, lookups)
	}
	for name, want := range map[string]string{"good": "<nil>", "bad": `template "bad" cannot run: no body`, "other": `there is no template "other"`} {
		if _, err := restored.Find(source, name); fmt.Sprint(err) != want {
			t.Errorf("%s gives %v", name, err)
		}
	}
}

func TestResultUsed(t *testing.T) {
	for use, want := range map[string]bool{
		`when: "{{steps.a.outputs.result}} == 1"`:                        true,
		`withItems: ["{{steps.a.outputs.result}}"]`:                      true,
		`hooks: {x: {expression: "steps[workflow.name].status == 'x'"}}`: true,
		`when: "{{steps.a.exitCode}} == {{steps.c.outputs.result}}"`:     false,
	} {
		lib := newLibrary(t, `{name: main, steps: [[{name: a}], [{name: b, `+use+`}]]}`)
		if got := lib.Index(&lib.Spec.Templates[0]).ResultUsed("a"); got != want {
			t.Errorf("%s uses the result: %t", use, got)
		}
	}
}

func TestStepNamesWithTags(t *testing.T) {
	lib := newLibrary(t, `{name: main, dag: {target: "{{x}}", tasks: [{name: "{{x}}"}, {name: b, depends: "{{x}}"}]}}`)
	template := &lib.Spec.Templates[0]
	if _, err := lib.Index(template).StepNames(expression.Strings{"x": "b"}); !strings.Contains(fmt.Sprint(err), "used twice") {
		t.Errorf("got %v", err)
	}
	scope := expression.Strings{"x": "a"}
	names, err := lib.Index(template).StepNames(scope)
	if err != nil {
		t.Fatal(err)
	}
	indexed := lib.IndexRenamed(template, names)
	if targets, err := indexed.Targets(scope); err != nil || indexed.Graph().Task("b").Needs[0].Name != targets[0] {
		t.Errorf("the targets are %v, %v", targets, err)
	}
	if template.DAG.Tasks[0].Name != "{{x}}" {
		t.Error("the shared template was changed")
	}
}

func TestOwnKeysRead(t *testing.T) {
	lib := newLibrary(t, `{name: main, inputs: {artifacts: [{name: a, s3: {key: "wf/in/{{item}}.tgz"}}, {name: b, s3: {key: common/data}}]}}`)
	keys := lib.OwnKeysRead(&landfallv1.Workflow{Name: "wf", Uid: "uid"}, expression.Vars{})
	for folder, want := range map[string]bool{"wf": true, "wf/in/deeper": true, "wf/input": false, "common": false} {
		if keys.Overlap(folder) != want {
			t.Errorf("%v overlap %s: %t", keys, folder, !want)
		}
	}
}
