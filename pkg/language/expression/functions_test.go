package expression_test

import (
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
)

func TestAValueThatKeepsDoublingIsStopped(t *testing.T) {
	for source, want := range map[string]string{
		`len(reduce(1..26, #acc + #acc, "x"))`:                 "memory budget",
		`len(reduce(1..25, sprig.cat(#acc, #acc), "x"))`:       "more than 16 MiB",
		`len(sprig.splitList("", sprig.repeat(3000000, "x")))`: "more than 16 MiB",
	} {
		if got, err := expression.Eval(source, expression.Vars{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, %v", source, got, err)
		}
	}
}

func TestExpressionsWorkOnTheLargestOutput(t *testing.T) {
	scope := expression.Vars{"text": `["` + strings.Repeat("x", 4<<20-4) + `"]`}
	for _, source := range []string{`text + "x"`, `upper(text)`, `toJSON(fromJSON(text))`, `replace(text, "x", "y")`, `toBase64(text)`, `join([text, "x"])`} {
		if _, err := expression.Eval(source, scope); err != nil {
			t.Error(err)
		}
	}
}
