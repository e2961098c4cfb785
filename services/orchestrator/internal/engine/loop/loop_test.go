package loop_test

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/loop"
)

func TestExpand(t *testing.T) {
	scope := expression.Vars{"inputs": expression.Vars{"parameters": expression.Vars{"list": `[1, "a"]`, "quoted": `say "hi"`, "none": nil}}}
	for declared, want := range map[string]string{
		`withItems: [a, 2, "{{inputs.parameters.quoted}}"]`:        `"a" 2 "say \"hi\""`,
		`withParam: "{{inputs.parameters.list}}"`:                  `1 "a"`,
		`withSequence: {count: "2", start: "9", format: "n%02d"}`:  `"n09" "n10"`,
		`withSequence: {start: "1", end: "-1"}`:                    `"1" "0" "-1"`,
		`{withParam: "{{inputs.parameters.none}}", when: "false"}`: ``,
		`withParam: "{}"`:             `withParam: "{}" is not a JSON list`,
		`withSequence: {count: "-1"}`: `withSequence: count: -1 is negative`,
		`withSequence: {start: "-9000000000000000000", end: "9000000000000000000"}`: fmt.Sprintf("withSequence: a loop may have at most %d items", spec.MaxLoopWidth),
	} {
		var step spec.Step
		if err := yaml.UnmarshalStrict([]byte(declared), &step); err != nil {
			t.Fatal(err)
		}
		planned, err := loop.Expand(&step, scope)
		got := strings.Join(planned.Items, " ")
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s gives %s, want %s", declared, got, want)
		}
	}
}

func TestAnItemsNameAndVariables(t *testing.T) {
	for _, c := range []struct{ item, text, want string }{
		{`"f(x)"`, "{{item}}", "(3:fx) f(x)"},
		{`[1, "a"]`, "{{item}}", `(3:[1 a]) [1,"a"]`},
		{`{"b": 12345678901234567890, "a": "x"}`, "{{item.b}} {{item}}", `(3:a:x,b:12345678901234567890) 12345678901234567890 {"a":"x","b":12345678901234567890}`},
	} {
		item := loop.ParseItem(c.item)
		text, err := expression.Substitute(c.text, item.Over(expression.Vars{}))
		if got := item.Suffix(3) + " " + text; got != c.want {
			t.Errorf("%s gives %s, %v, want %s", c.item, got, err, c.want)
		}
	}
}

func TestOutputsBecomeLists(t *testing.T) {
	item := func(result, value string) *landfallv1.Values {
		return &landfallv1.Values{Result: &result, Parameters: []*landfallv1.Parameter{{Name: "p", Value: value}}}
	}
	template := &spec.Template{}
	template.Outputs.Parameters = []spec.Parameter{{Name: "unset"}}
	outputs := loop.Outputs([]*landfallv1.Values{item("1", "[1]"), item("two", "2")}, []*spec.Template{template})
	got, err := expression.Substitute("{{result}} {{parameters.p}} {{parameters.unset}} {{parameters}}", outputs)
	if want := `[1,"two"] ["[1]","2"] [] [{"p":"[1]"},{"p":"2"}]`; got != want {
		t.Errorf("got %s, %v, want %s", got, err, want)
	}
}
