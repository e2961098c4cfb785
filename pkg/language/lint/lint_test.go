package lint_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/landfall-workflows/landfall/pkg/language/lint"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

func load(t *testing.T, text string) *spec.Document {
	t.Helper()
	documents, problems := spec.Load("", []byte("apiVersion: argoproj.io/v1alpha1\n"+text))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return documents[0]
}

var expectation = regexp.MustCompile(`# (error|warning): (.*)`)

// In testdata, a line that is at fault ends in "# error: TEXT" or "# warning: TEXT". No other may be.
func TestEachFaultIsReportedOnItsLine(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(files) == 0 {
		t.Fatalf("no test data: %v", err)
	}
	for _, file := range files {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, example := range archive.Files {
			t.Run(example.Name, func(t *testing.T) { checkExample(t, string(example.Data)) })
		}
	}
}

func checkExample(t *testing.T, text string) {
	document := load(t, text)
	byLine := map[int]spec.Problems{}
	for _, p := range document.Locate((lint.Options{}).Workflow(document.Workflow)) {
		byLine[p.Line] = append(byLine[p.Line], p)
	}
	for i, line := range strings.Split("\n"+text, "\n") {
		got, want := byLine[i+1], expectation.FindStringSubmatch(line)
		if want == nil && len(got) == 0 {
			continue
		}
		if want == nil || len(got) != 1 || got.Refuse() != (want[1] == "error") || !strings.Contains(got.Error(), want[2]) {
			t.Errorf("%s\ngot: %v", line, got)
		}
	}
}

func TestAnUnusedParameterGetsAWarning(t *testing.T) {
	const text = `kind: Workflow
spec:
  entrypoint: main
  podSpecPatch: "{{workflow.parameters.patch}}"
  arguments: {parameters: [{name: idle, value: a}]}
  templates:
    - name: main
      inputs: {parameters: [{name: fed}]}
      retryStrategy: {expression: "workflow.parameters['try-again'] == 'yes'"}
      container: {args: ["{{workflow.parameters.message}}"]}
`
	names := []string{"patch", "fed", "try-again", "message", "mesage", "idle"}
	want := `warning: spec.arguments.parameters: the workflow never uses the parameter "mesage" (did you mean "message"?)
warning: spec.arguments.parameters: the workflow never uses the parameter "idle" (those that it uses include ["fed" "message" "patch" "try-again"])`
	if diff := cmp.Diff(want, lint.Options{}.UnusedParameters(load(t, text).Workflow, names).Error()); diff != "" {
		t.Error(diff)
	}
	for _, all := range []string{"workflow.parameters.json", "=workflow.parameters[pod.name]", "workflow.parameters.{{pod.name}}"} {
		wf := load(t, strings.Replace(text, "workflow.parameters.message", all, 1)).Workflow
		if problems := (lint.Options{}).UnusedParameters(wf, names); len(problems) > 0 {
			t.Errorf("with {{%s}}: %v", all, problems)
		}
	}
}

// chain is a DAG in which each task depends on the one before, and reads the one that reads gives.
func chain(length int, reads func(task int) int) *spec.Workflow {
	tasks := make([]spec.Task, length)
	for i := range tasks {
		tasks[i].Name, tasks[i].Template = fmt.Sprint("t", i), "work"
		if i > 0 {
			tasks[i].Depends = tasks[i-1].Name
			tasks[i].When = fmt.Sprintf("{{tasks.t%d.outputs.result}} == a", reads(i))
		}
	}
	work := spec.Template{Name: "work", Script: &spec.Script{}}
	work.Script.Image = "busybox"
	wf := &spec.Workflow{Spec: spec.WorkflowSpec{
		Entrypoint: "main", Templates: []spec.Template{{Name: "main", DAG: &spec.DAG{Tasks: tasks}}, work},
	}}
	wf.Name = "chain"
	return wf
}

func TestALongCycleIsNamedBriefly(t *testing.T) {
	wf := chain(1000, func(int) int { return 0 })
	wf.Spec.Templates[0].DAG.Tasks[0].Depends = "t999"
	if problems := (lint.Options{}).Workflow(wf); len(problems) != 1 || !strings.Contains(problems.Error(), "t991 -> (990 more) -> t0") {
		t.Error(problems)
	}
}

func TestAFloodOfFaultsIsCutWithANote(t *testing.T) {
	problems := (lint.Options{}).Workflow(chain(1000, func(int) int { return -1 }))
	if len(problems) != spec.MaxProblems+1 || !strings.Contains(problems[spec.MaxProblems].Message, "there are more") {
		t.Errorf("got %d problems", len(problems))
	}
}

func BenchmarkChainOf100000Tasks(b *testing.B) {
	for name, reads := range map[string]func(int) int{
		"previous": func(i int) int { return i - 1 },
		"first":    func(int) int { return 0 },
		"halfway":  func(i int) int { return i / 2 },
	} {
		b.Run(name, func(b *testing.B) {
			wf := chain(100_000, reads)
			for b.Loop() {
				if problems := (lint.Options{}).Workflow(wf); len(problems) > 0 {
					b.Fatal(problems)
				}
			}
		})
	}
}
