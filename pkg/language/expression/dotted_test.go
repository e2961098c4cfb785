package expression_test

import (
	"testing"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
)

func TestDottedNamesAreBothNestedAndWhole(t *testing.T) {
	scope := expression.Vars{"key": "example.com/team", "labels": expression.Dotted(map[string]string{
		"example.com/team": "ops", "app": "web", "app.kubernetes.io/name": "shop", "a.b": "short", "a.b.c": "long",
	})}
	for text, want := range map[string]string{
		`{{labels.example.com/team}}`:                                      "ops",
		`{{=labels.example['com/team']}}`:                                  "ops",
		`{{=labels['example.com/team']}}`:                                  "ops",
		`{{=labels[key]}}`:                                                 "ops",
		`{{=sprig.dig('example', 'com/team', 'nobody', labels)}}`:          "ops",
		`{{=sprig.dig('example.com/team', 'nobody', labels)}}`:             "ops",
		`{{=sprig.dig('example', 'com/other', 'nobody', labels)}}`:         "nobody",
		`{{labels.app}} {{=labels.app}} {{=sprig.dig('app', '', labels)}}`: "web web web",
		`{{=sprig.dig('app', 'kubernetes', 'io/name', 'none', labels)}}`:   "shop",
		`{{=sprig.dig('app', 'kubernetes', 'io/part', 'none', labels)}}`:   "none",
		`{{=labels.a.b}} {{=sprig.dig('a', 'b', 'c', '', labels)}}`:        "short long",
	} {
		if got, err := expression.Substitute(text, scope); got != want || err != nil {
			t.Errorf("%s: got %q, %v, want %q", text, got, err, want)
		}
	}
}
