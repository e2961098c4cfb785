package definition_test

import (
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

const (
	cyclic = `{name: cyclic, dag: {tasks: [{name: a, template: sound, depends: a}]}}`
	sound  = `{name: sound, suspend: {}}`
	// shared is a stored template. All of its templates are invalid, except sound.
	shared = `entrypoint: cyclic, templates: [` + cyclic + `, ` + sound + `,
		{name: fruit, inputs: {parameters: [{name: p, value: "{{workflow.parameters.p}}"}]}, suspend: {}},
		{name: shout, suspend: {duration: "{{=sprig.uper('1s')}}"}}]`
)

func outcome(problems spec.Problems) string {
	switch {
	case problems.Refuse():
		return "refused"
	case len(problems) > 0:
		return "warned"
	}
	return "clean"
}

func TestAFaultRefusesOnlyARunThatReachesIt(t *testing.T) {
	step := func(fields string, others ...string) string {
		return "entrypoint: main, templates: [" + strings.Join(append(others, sound, "{name: main, steps: [[{name: s, "+fields+"}]]}"), ", ") + "]"
	}
	const maybe, badArgument = `when: "{{workflow.name}} == x", `, `, arguments: {parameters: [{name: p, value: "{{=nothing}}"}]}`
	for _, test := range []struct{ fields, run, review string }{
		{step("templateRef: {name: shared, template: sound}"), "clean", "clean"},
		{step("templateRef: {name: shared, template: cyclic}"), "refused", "refused"},
		{step(maybe + "templateRef: {name: shared, template: cyclic}"), "refused", "refused"},
		{step("templateRef: {name: shared, template: fruit}, arguments: {parameters: [{name: p, value: v}]}"), "clean", "clean"},
		{step("templateRef: {name: shared, template: fruit}"), "refused", "refused"},
		{step(maybe + "templateRef: {name: shared, template: fruit}"), "warned", "refused"},
		{step("templateRef: {name: shared, template: shout}"), "refused", "refused"},
		{step(maybe + "templateRef: {name: shared, template: shout}"), "warned", "refused"},
		{"workflowTemplateRef: {name: shared}", "refused", "refused"},
		{"workflowTemplateRef: {name: shared}, entrypoint: sound", "warned", "refused"},
		{step("template: sound", cyclic), "warned", "refused"},
		{step(`template: "{{workflow.name}}"`, cyclic), "refused", "refused"},
		{step("template: sound, onExit: cyclic", cyclic), "refused", "refused"},
		{step("inline: {steps: [[{name: s, template: cyclic}]]}", cyclic), "refused", "refused"},
		{`hooks: {h: {expression: "false", template: cyclic}}, ` + step("template: sound", cyclic), "refused", "refused"},
		{step("template: sound" + badArgument), "refused", "refused"},
		{step(maybe + "template: sound" + badArgument), "warned", "refused"},
		{step(maybe + `template: sound, arguments: {parameters: [{name: p, value: "{{inputs.parameters.typo}}"}]}`), "refused", "refused"},
		{step(`template: sound, when: "{{workflow.name}} => 1"`), "refused", "refused"},
		{step(`template: sound, hooks: {h: {expression: "false", template: gone}}`), "warned", "refused"},
		{step(`template: sound, hooks: {exit: {template: gone}}`), "refused", "refused"},
		{"arguments: {parameters: [{name: open}]}, " + step("template: sound"), "refused", "clean"},
	} {
		_, problems := resolve(t, test.fields, nil, map[string]string{"shared": shared})
		if got := outcome(problems); got != test.run {
			t.Errorf("a run is %s, not %s: %s\n%v", got, test.run, test.fields, problems)
		}
		beside := []*spec.Workflow{document(t, spec.KindWorkflowTemplate, "shared", shared)}
		problems = definition.Review(document(t, spec.KindWorkflow, "w", test.fields), beside, nil)
		if got := outcome(problems); got != test.review {
			t.Errorf("a review is %s, not %s: %s\n%v", got, test.review, test.fields, problems)
		}
	}
}

func TestOnlyItsMetadataKeepsATemplateFromBeingStored(t *testing.T) {
	for name, want := range map[string]string{"shared": "warned", "Shared": "refused"} {
		_, problems, err := definition.Resolve(t.Context(), document(t, spec.KindWorkflowTemplate, name, shared), nil, library{}.source(t))
		if got := outcome(problems); got != want || err != nil {
			t.Errorf("%s is %s: %v, %v", name, got, problems, err)
		}
	}
}

func TestABaseThatCallsItselfHasEachFaultOnce(t *testing.T) {
	stored := map[string]string{"base": "entrypoint: main, templates: [" + call("main", "base", "empty") + ", {name: empty}]"}
	if _, problems := resolve(t, "workflowTemplateRef: {name: base}", nil, stored); len(problems) != 1 || !problems.Refuse() {
		t.Errorf("got %v", problems)
	}
}
