package expression

import (
	"fmt"
	"strings"
	"testing"
)

func TestWhatAPlanKnows(t *testing.T) {
	variables := Vars{
		"inputs": Vars{"parameters": Strings{"known": "a", "open": "x-" + Unknown(`"it" {{is}}: 100%`)}},
		"steps":  Vars{"a": UnknownGroup("steps.a", Vars{"outputs": UnknownGroup("steps.a.outputs", Vars{"fixed": "b"})})},
	}
	scope := Limited{Scope: variables, Evaluator: Partial{}}
	for text, want := range map[string]string{
		"{{inputs.parameters.open}}!":                         `x-<"it" {{is}}: 100%>!`,
		"{{steps.a.outputs.parameters.p}} {{steps.a.status}}": "<steps.a.outputs.parameters.p> <steps.a.status>",
		"{{steps.a.outputs.fixed}}":                           "b",
		"{{=upper(inputs.parameters.known)}}":                 "A",
		"{{=len(inputs.parameters.open)}}":                    "<len(inputs.parameters.open)>",
		"{{=inputs.parameters['kno' + 'wn']}}":                "<inputs.parameters['kno' + 'wn']>",
		"{{=len(steps.a)}}":                                   "<len(steps.a)>",
		"{{={{steps.a.ip}} + 1}}":                             "<steps.a.ip + 1>",
		"{{inputs.parameters.{{steps.a.ip}}}}":                "<inputs.parameters.steps.a.ip>",
		"{{=now().Year()}}":                                   "<now().Year()>",
		"{{=sprig.randInt(1, 2)}}":                            "<sprig.randInt(1, 2)>",
		"{{=let s = sprig; s.uuidv4()}}":                      "<let s = sprig; s.uuidv4()>",
		"{{=len(sprig['uuid' + 'v4'])}}":                      "<len(sprig['uuid' + 'v4'])>",
		"{{=sprig.upper('now')}}":                             "NOW",
		"{{=keys({a: 1, b: 2})}}":                             "<keys({a: 1, b: 2})>",
		"{{=sort(keys({b: 1, a: 2}))}}":                       `["a","b"]`,
		"{{=sprig.sortAlpha(sprig.keys({b: 1, a: 2}))}}":      `["a","b"]`,
		"{{=len(keys({a: now()}))}}":                          "<len(keys({a: now()}))>",
	} {
		got, err := Substitute(text, scope)
		if got = ReplaceUnknown(got, func(what string) string { return "<" + what + ">" }); got != want || err != nil {
			t.Errorf("%s gives %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestAConditionThatIsNotKnownHoldsOnlyInAPlan(t *testing.T) {
	variables, condition := Strings{"x": Unknown("x")}, fmt.Sprintf("'%s' == a", Unknown("x"))
	for _, evaluator := range []Evaluator{Partial{}, nil} {
		scope := Limited{Scope: variables, Evaluator: evaluator}
		when, whenErr := When(condition, scope)
		holds, err := EvalBool("x == 'a'", scope)
		if inPlan := evaluator != nil; when != inPlan || holds != inPlan || whenErr != nil || err != nil {
			t.Errorf("with %T, when gives %t, %v and an expression gives %t, %v", evaluator, when, whenErr, holds, err)
		}
	}
}

func TestAMarkIsPlainTextOutsideAPlan(t *testing.T) {
	mark := Unknown("x")
	for text, want := range map[string]string{"{{=len(x)}}": "3", "{{=len('{{x}}')}}": "3", "{{ " + mark + " }}": "{{ " + mark + " }}"} {
		if got, err := Substitute(text, Strings{"x": mark}); got != want || err != nil {
			t.Errorf("%q gives %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestEachVaryingFunctionExists(t *testing.T) {
	for _, name := range varyingFunctions {
		if !functionNames()[name] {
			t.Errorf("there is no function %s", name)
		}
	}
}

func TestMarksStayShort(t *testing.T) {
	mark := Unknown("x")
	for range 100 {
		mark = Unknown(strings.Repeat(mark+" é ", 2))
	}
	if len(mark) > 1000 || !MentionsUnknown(fmt.Sprintf("%.40q", mark)) {
		t.Errorf("the mark has become %q", mark)
	}
}
