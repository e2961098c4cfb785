package selector

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

func TestCalledOnce(t *testing.T) {
	const others = `, {name: pod}, {name: inner, steps: [[{name: x, template: pod}]]}]}`
	for calls, want := range map[string]bool{
		`{name: x, template: pod}, {name: a, template: pod}`:            true,
		`{name: x, template: inner}`:                                    false,
		`{name: a, template: inner}`:                                    true,
		`{name: a, inline: {steps: [[{name: x, template: pod}]]}}`:      true,
		`{name: a, template: pod}`:                                      false,
		`{name: a, template: inner}, {name: b, template: inner}`:        false,
		`{name: x, template: pod}, {name: a, template: inner}`:          false,
		`{name: x, template: pod}, {name: again, template: main}`:       false,
		`{name: x, template: pod}, {name: a, template: "{{item}}"}`:     false,
		`{name: x, template: pod}, {name: a, templateRef: {name: b}}`:   false,
		`{name: x, template: pod, onExit: inner}`:                       false,
		`{name: x, template: pod, hooks: {running: {template: inner}}}`: false,
	} {
		var workflow spec.WorkflowSpec
		if err := yaml.Unmarshal([]byte(`{entrypoint: main, templates: [{name: main, steps: [[`+calls+`]]}`+others), &workflow); err != nil {
			t.Fatal(err)
		}
		if got := NamesIn(&workflow).CalledOnce("x"); got != want {
			t.Errorf("%s: got %v", calls, got)
		}
	}
}
