package spec

import (
	"strings"
	"testing"
)

func TestAProblemHasItsFieldsColumn(t *testing.T) {
	for text, want := range map[string][2]int{
		"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  nmae: a":                                   {4, 3},
		"apiVersion: v1\r\nkind: ConfigMap\r\ndata: {é: a, b: 1}":                                 {3, 14},
		"apiVersion: v1\nkind: ConfigMap\ndata:\n  b:\n      1":                                   {5, 7},
		"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  finalizers:\n  - a\n  - {}":                {6, 5},
		"\uFEFF{\"apiVersion\":\"v1\",\n \"data\":{\"é\":\"a\", \"b\":1},\"kind\":\"ConfigMap\"}": {2, 19},
		"a: [": {1, 0},
	} {
		if _, problems := Load("", []byte(text)); len(problems) != 1 || [2]int{problems[0].Line, problems[0].Column} != want {
			t.Errorf("%s\ngave %#v, want one at %v", text, problems, want)
		}
	}
}

func TestASyntaxErrorQuotesNoValueOfASecret(t *testing.T) {
	for _, value := range []string{"!hunter2", "*hunter2", "!!hunter2 x", "@hunter2", "'hunter2", "[hunter2]", "%hunter2"} {
		_, problems := Load("", []byte("apiVersion: v1\nkind: Secret\nstringData:\n  password: "+value))
		if !problems.Refuse() || strings.Contains(problems.Error(), "hunter2") {
			t.Errorf("%s gave %v", value, problems)
		}
	}
}
