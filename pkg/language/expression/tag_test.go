package expression

import (
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
)

var testScope = Vars{
	"inputs": Vars{"parameters": Strings{
		"text": "a \"b\"\\\n{{item}}", "with-dash": "7", "key": "text", "json": `{"a-b": [1, 2.5], "id": 12345678901234567}`,
	}},
	"item":     Printed{Scope: Strings{"k": "v"}, Text: func() (string, error) { return `{"k":"v"}`, nil }},
	"workflow": Vars{"labels": Strings{"example.com/team": "blue"}},
	"steps":    Vars{"skipped": Vars{"result": nil}, "costly": Lazy(func() any { panic("nothing refers to this step") })},
	"retries":  "2",
}

func TestSubstitute(t *testing.T) {
	for text, want := range map[string]string{
		"{{inputs.parameters.text}}":                          "a \"b\"\\\n{{item}}",
		"{{ retries }}{{retries}}":                            "22",
		`{{{retries}}}`:                                       "{2}",
		`{"a":{"b":{{retries}}}}`:                             `{"a":{"b":2}}`,
		"{{item}} {{item.k}}":                                 `{"k":"v"} v`,
		"{{workflow.labels.example.com/team}}":                "blue",
		"{{inputs.parameters.{{inputs.parameters.key}}}}":     "a \"b\"\\\n{{item}}",
		"{{ .Values.x }} {{other}} {{ if {{retries}} }} {{ {": "{{ .Values.x }} {{other}} {{ if 2 }} {{ {",
		"{{=asInt(inputs.parameters['with-dash']) * 2}}":      "14",
		"{{=workflow.labels['example.com/team']}}":            "blue",
		"{{=inputs.parameters[inputs.parameters.key][0:1]}}":  "a",
		"{{=steps.skipped.result ?? 'none'}}":                 "none",
		"{{=let n = 2; map(1..n, # * n)}}":                    "[2,4]",
		"{{=toJson(item)}} {{=sprig.upper(item.k + '<')}}":    `{"k":"v"} V<`,
		"{{=jsonpath(inputs.parameters.json, '$.a-b[1]')}}":   "2.5",
		"{{=jsonpath(inputs.parameters.json, '$.a-b[*]')}}":   "[1,2.5]",
		"{{=jsonpath(inputs.parameters.json, '$.id')}}":       "12345678901234567",
		"{{=sprig.trunc(3, 'éé')}}":                           "é\uFFFD",
		"{{=sprig.seq(3)}} {{=sprig.repeat(2, 'ab')}}":        "1 2 3 abab",
	} {
		if got, err := Substitute(text, testScope); got != want || err != nil {
			t.Errorf("%s gives %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestSubstituteRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"{{inputs.parameters.missing}}":              "is not known here",
		"{{workflow.labels}}":                        "is not known here",
		"{{steps.skipped.result}}":                   "has no value",
		"{{=inputs.parameters.missing}}":             "has no value",
		"{{=1 +}}":                                   "does not compile",
		"{{=asInt('x')}}":                            "cannot evaluate",
		"{{=int(sprig.trunc(1, 'é'))}}":              "int(\uFFFD)",
		"{{=sprig.env('HOME')}}":                     "cannot evaluate",
		"{{=sprig.repeat(2000000000, 'ab')}}":        "more than 16 MiB",
		"{{=sprig.untilStep(0, 2000000000, 1)}}":     "more than 16 MiB",
		"{{=map(1..100000, map(1..100000, # + 1))}}": "memory budget",
	} {
		if _, err := Substitute(text, testScope); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives the error %v; want %q", text, err, want)
		}
	}
}

func TestSubstituteAllCopiesAndNamesTheField(t *testing.T) {
	type inner struct {
		Args []string `json:"args,omitempty"`
	}
	type outer struct {
		Inner  *inner            `json:"inner"`
		Labels map[string]string `json:"labels"`
	}
	original := outer{&inner{[]string{"a", "{{retries}}"}}, map[string]string{"k{{retries}}": "{{item.k}}"}}
	got, err := SubstituteAll(original, "spec", testScope)
	if diff := gocmp.Diff(outer{&inner{[]string{"a", "2"}}, map[string]string{"k2": "v"}}, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
	if original.Inner.Args[1] != "{{retries}}" || original.Labels["k2"] != "" {
		t.Errorf("the original became %v", original)
	}
	original.Inner.Args[1] = "{{item.none}}"
	if _, err := SubstituteAll(original, "spec", testScope); err == nil || !strings.HasPrefix(err.Error(), "spec.inner.args[1]: ") {
		t.Errorf("got the error %v", err)
	}
}

func TestTextReferences(t *testing.T) {
	got := TextReferences(`{{steps.a.outputs.result}} {{=sprig.trim(tasks['b-c'].outputs[key])}} {{steps.{{item}}.id}}`)
	want := [][]string{{"steps", "a", "outputs", "result"}, {"tasks", "b-c", "outputs"}, {"key"}, {"item"}, {"steps"}}
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzTags(f *testing.F) {
	for _, seed := range []string{"{{retries}}", "{{{{a}}", "{{= {{", "}}{{ }}", "{{a.{{b}}}} {{=1}}", "{{\n}}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		end := 0
		for _, tag := range Tags(text) {
			whole := text[tag.start:tag.end]
			if tag.start < end || !strings.HasPrefix(whole, "{{") || !strings.HasSuffix(whole, "}}") || !strings.Contains(whole, tag.Body) {
				t.Fatalf("%+v is no tag of %q", tag, text)
			}
			end = tag.end
		}
		TextReferences(text)
		if got, err := SubstituteKnown(text, Vars{}); !strings.Contains(text, "=") && (got != text || err != nil) {
			t.Fatalf("with no variables and no expression, %q became %q, %v", text, got, err)
		}
		// Whatever the text, as a value it is data.
		if got, err := Substitute("{{retries}}", Vars{"retries": text}); got != text || err != nil {
			t.Fatalf("%q became %q, %v", text, got, err)
		}
	})
}
