package definition_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// document reads a spec that is written in YAML's flow style, less its braces.
func document(t *testing.T, kind, name, fields string) *spec.Workflow {
	t.Helper()
	text := fmt.Sprintf("{apiVersion: argoproj.io/v1alpha1, kind: %s, metadata: {name: %s}, spec: {%s}}", kind, name, fields)
	documents, problems := spec.Load("", []byte(text))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return documents[0].Workflow
}

// library holds the fields of WorkflowTemplates by name, all at one revision.
type library struct {
	revision int64
	fields   map[string]string
}

func (l library) source(t *testing.T) definition.Source {
	t.Helper()
	return func(_ context.Context, ref definition.Ref) (*definition.Revision, error) {
		fields, ok := l.fields[ref.Name]
		if !ok || ref.ClusterScope {
			return nil, definition.ErrNotFound
		}
		return &definition.Revision{Number: l.revision, Spec: &document(t, ref.Kind(), ref.Name, fields).Spec}, nil
	}
}

func resolve(t *testing.T, fields string, defaults *spec.Workflow, stored map[string]string) (*definition.Resolved, spec.Problems) {
	t.Helper()
	workflow := document(t, spec.KindWorkflow, "w", fields)
	p, problems, err := definition.Resolve(t.Context(), workflow, defaults, library{1, stored}.source(t))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(document(t, spec.KindWorkflow, "w", fields), workflow); diff != "" {
		t.Errorf("the workflow was changed: %s", diff)
	}
	return p, problems
}

func mustResolve(t *testing.T, fields string, defaults *spec.Workflow, stored map[string]string) *definition.Resolved {
	t.Helper()
	p, problems := resolve(t, fields, defaults, stored)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return p
}

func wantSpec(t *testing.T, got *spec.WorkflowSpec, want string) {
	t.Helper()
	encode := func(s *spec.WorkflowSpec) string {
		text, err := json.MarshalIndent(s, "", " ")
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	if diff := cmp.Diff(encode(&document(t, spec.KindWorkflow, "w", want).Spec), encode(got)); diff != "" {
		t.Error(diff)
	}
}

func revisions(stored []definition.Stored) string {
	var names []string
	for _, s := range stored {
		names = append(names, fmt.Sprint(s.Name, "@", s.Revision))
	}
	return strings.Join(names, " ")
}

func call(name, library, template string) string {
	return fmt.Sprintf("{name: %s, steps: [[{name: s, templateRef: {name: %q, template: %q}}]]}", name, library, template)
}

func TestAWorkflowBeatsItsBaseWhichBeatsTheDefaults(t *testing.T) {
	const templates = `templates: [{name: main, steps: [[{name: s, template: work, withItems: [2.10, {b: 1, a: null}]}]]}, {name: work, suspend: {}}]`
	defaults := document(t, spec.KindWorkflow, "d", `priority: 3, parallelism: 3, serviceAccountName: robot, nodeSelector: {a: d, b: d},
		tolerations: [{operator: Exists}], hooks: {exit: {template: main, expression: "false"}}, arguments: {parameters: [{name: region, value: d}]}`)
	defaults.Labels = map[string]string{"team": "data"}
	p := mustResolve(t, `workflowTemplateRef: {name: base}, priority: 1, nodeSelector: {a: w}, tolerations: [{key: gpu, value: w}],
		arguments: {parameters: [{name: day, value: w}, {name: size}], artifacts: [{name: x, s3: {key: w}}, {name: z, raw: {data: w}}]}`,
		defaults, map[string]string{"base": `entrypoint: main, priority: 2, parallelism: 2, suspend: true, hooks: {exit: {template: work}},
		tolerations: [{key: gpu, value: b}], arguments: {
			parameters: [{name: size, value: b}, {name: day, valueFrom: {configMapKeyRef: {name: c, key: k}}}],
			artifacts: [{name: x, s3: {bucket: b, key: b}}, {name: z, s3: {key: b}}]}, ` + templates})

	wantSpec(t, p.Spec(), `workflowTemplateRef: {name: base}, entrypoint: main, priority: 1, parallelism: 2, serviceAccountName: robot,
		nodeSelector: {a: w, b: d}, tolerations: [{key: gpu, value: w}, {operator: Exists}], hooks: {exit: {template: work}}, arguments: {
			parameters: [{name: day, value: w}, {name: size, value: b}, {name: region, value: d}],
			artifacts: [{name: x, s3: {bucket: b, key: w}}, {name: z, raw: {data: w}}]}, `+templates)
	if diff := cmp.Diff(map[string]string{"team": "data", spec.LabelWorkflowTemplate: "base"}, p.Workflow.Labels); diff != "" {
		t.Error(diff)
	}
	if got := revisions([]definition.Stored{*p.Base}); got != "base@1" {
		t.Errorf("the base is %s", got)
	}
}

func TestTemplateDefaultsReachOwnInlineAndLibraryTemplatesWhereTheyFit(t *testing.T) {
	const defaults = `templateDefaults: {timeout: 1m, parallelism: 2, retryStrategy: {limit: 1}, metadata: {labels: {pod: "{{pod.name}}"}},
		container: {image: sh, env: [{name: A, value: d}, {name: B, value: d}]}, dag: {failFast: false}}, entrypoint: main, `
	const leaf = `timeout: 1m, retryStrategy: {limit: 1}, metadata: {labels: {pod: "{{pod.name}}"}}`
	p := mustResolve(t, defaults+`templates: [{name: main, dag: {tasks: [
		{name: a, inline: {container: {env: [{name: B, value: own}]}}, withItems: [2.10]},
		{name: b, templateRef: {name: library, template: script}}]}}]`,
		nil, map[string]string{"library": `templateDefaults: {timeout: 9m}, templates: [{name: script, script: {image: python}}]`})

	wantSpec(t, p.Spec(), defaults+`templates: [{name: main, parallelism: 2, retryStrategy: {limit: 1}, dag: {failFast: false, tasks: [
		{name: a, inline: {`+leaf+`, container: {image: sh, env: [{name: A, value: d}, {name: B, value: own}]}}, withItems: [2.10]},
		{name: b, templateRef: {name: library, template: script}}]}}]`)
	wantSpec(t, &spec.WorkflowSpec{Templates: p.Library[0].Templates}, `templates: [{name: script, `+leaf+`, script: {image: python}}]`)
}

func TestTheLibraryHoldsWhatCanBeCalledAndNoMore(t *testing.T) {
	stored := map[string]string{
		"a": `templates: [{name: start, steps: [[{name: s, template: next, onExit: end}]]}, ` +
			call("next", "b", "back") + `, ` + call("end", "c", "{{workflow.name}}") + `, ` + call("idle", "gone", "x") + `, ` + call("spare", "unused", "x") + `]`,
		"b":      `templates: [` + call("back", "a", "start") + `]`,
		"c":      `templates: [` + call("any", "d", "x") + `]`,
		"d":      `templates: [{name: x, suspend: {}}]`,
		"hook":   `templates: [{name: x, suspend: {}}]`,
		"unused": `templates: [{name: x, suspend: {}}]`,
	}
	p := mustResolve(t, `entrypoint: main, hooks: {exit: {templateRef: {name: hook, template: x}}},
		templates: [`+call("main", "a", "start")+`, `+call("later", "{{workflow.name}}", "x")+`]`, nil, stored)
	if got := revisions(p.Library); got != "hook@1 a@1 b@1 c@1 d@1" || p.Merged != nil {
		t.Errorf("got the library %s, and the merged spec %v", got, p.Merged)
	}
}

func TestAFaultAcrossStoredTemplatesIsReportedWhereTheWorkflowLeadsToIt(t *testing.T) {
	const ref = "spec.templates[0].steps[0][0]"
	stored := map[string]string{"library": `entrypoint: outer, templates: [{name: outer, steps: [[{name: s, template: inner}]]},
		{name: inner, suspend: {duration: "{{workflow.parameters.pause}}"}}, {name: greet, inputs: {parameters: [{name: who}]}, suspend: {}}]`}
	const unknown = `: in WorkflowTemplate "library", spec.templates[1].suspend.duration: "workflow.parameters.pause" is not known here`
	calling := func(library, template string) string {
		return "entrypoint: main, templates: [" + call("main", library, template) + "]"
	}
	for fields, want := range map[string]string{
		calling("nowhere", "x"):                                    ref + `.templateRef.name: there is no WorkflowTemplate "nowhere"`,
		calling("library", "gret"):                                 ref + `.templateRef.template: WorkflowTemplate "library" has no template named "gret" (did you mean "greet"?)`,
		calling("library", "greet"):                                ref + `: the input "who" of template "greet" gets no value`,
		calling("library", "outer"):                                ref + ".templateRef" + unknown,
		"workflowTemplateRef: {name: library}":                     "spec.workflowTemplateRef" + unknown,
		"workflowTemplateRef: {name: library, clusterScope: true}": `spec.workflowTemplateRef.name: there is no ClusterWorkflowTemplate "library"`,
	} {
		if _, problems := resolve(t, fields, nil, stored); len(problems) != 1 || !strings.HasPrefix(problems.Error(), want) {
			t.Errorf("%s\ngot  %v\nwant %s", fields, problems, want)
		}
	}
}

func TestAParameterThatOnlyALibraryTemplateReadsIsUsed(t *testing.T) {
	p := mustResolve(t, `entrypoint: main, arguments: {parameters: [{name: pause, value: "1"}]}, templates: [`+call("main", "library", "x")+`]`,
		nil, map[string]string{"library": `templates: [{name: x, suspend: {duration: "{{workflow.parameters.pause}}"}}]`})
	if problems := p.UnusedParameters([]string{"pause", "paus"}); len(problems) != 1 || problems[0].Fix != `did you mean "pause"?` {
		t.Error(problems)
	}
}

func TestExtendingADefinitionKeepsTheRevisionsThatItHas(t *testing.T) {
	stored := map[string]string{
		"base":   `entrypoint: main, templateDefaults: {suspend: {duration: 1s}}, templates: [` + call("main", "early", "x") + `]`,
		"early":  `templates: [{name: x, suspend: {}}]`,
		"late":   `templates: [{name: x, suspend: {}}, ` + call("a", "early", "x") + `, ` + call("b", "base", "main") + `, ` + call("c", "gone", "x") + `]`,
		"broken": `templates: [{name: x}, {name: sound, suspend: {}}]`,
	}
	p := mustResolve(t, `workflowTemplateRef: {name: base}`, nil, stored)
	edited := library{2, stored}.source(t)

	added, problems, err := definition.Extend(t.Context(), p, definition.Ref{Name: "late"}, edited)
	if got := revisions(added); err != nil || problems.Refuse() || got != "late@2 base@1" {
		t.Fatalf("added %s (%v, %v)", got, problems, err)
	}
	if got := added[0].Templates[0].Suspend.Duration; got != "1s" {
		t.Errorf("the defaults gave the duration %q", got)
	}
	if _, problems, _ := definition.Extend(t.Context(), p, definition.Ref{Name: "gone"}, edited); problems.Error() != `there is no WorkflowTemplate "gone"` {
		t.Errorf("got %v", problems)
	}
	added, problems, _ = definition.Extend(t.Context(), p, definition.Ref{Name: "broken"}, edited)
	if len(problems) > 0 || len(added[0].Faults) != 1 || !strings.HasPrefix(added[0].Faults["x"], `in WorkflowTemplate "broken", spec.templates[0]: has nothing to do`) {
		t.Errorf("got %v, and the faults %v", problems, added[0].Faults)
	}
}

func TestASourcesFailureIsNoFaultOfTheWorkflow(t *testing.T) {
	down := errors.New("down")
	source := func(context.Context, definition.Ref) (*definition.Revision, error) { return nil, down }
	for _, fields := range []string{"workflowTemplateRef: {name: a}", "entrypoint: main, templates: [" + call("main", "a", "x") + "]"} {
		if _, problems, err := definition.Resolve(t.Context(), document(t, spec.KindWorkflow, "w", fields), nil, source); !errors.Is(err, down) || problems != nil {
			t.Errorf("%s: got %v and %v", fields, problems, err)
		}
	}
}
