package expression

import (
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestWhen(t *testing.T) {
	for condition, want := range map[string]bool{
		"":                                 true,
		"heads == heads":                   true,
		"heads != heads":                   false,
		"10 > 9 && !(1 + 1 == 3)":          true,
		`'a-b c' == "a-b c"`:               true,
		`feature =~ '^feat'`:               true,
		`main in (dev, main)`:              true,
		"(1 == 1 ? yes : no) == yes":       true,
		"heads == tails ||\n  7 % 2 == 1 ": true,
	} {
		if got, err := When(condition, nil); got != want || err != nil {
			t.Errorf("%q gives %v, %v", condition, got, err)
		}
	}
	for _, broken := range []string{"two words == x", "== x", "heads", "it's == x", "a-b == a-b", `x\`} {
		if _, err := When(broken, nil); err == nil || !strings.Contains(err.Error(), strconv.Quote(broken)) {
			t.Errorf("%q gives the error %v, which should quote it", broken, err)
		}
	}
}

func TestDepends(t *testing.T) {
	holding := []Term{{"a", Passed}, {"b-1", Failed}}
	for rule, want := range map[string]bool{
		"a":                         true,
		"a.Failed":                  false,
		"!a || b-1.Failed":          true,
		"a || c && d":               true,
		"(a || c) && d":             false,
		"!(c || d)\n&& !!a":         true,
		"a&&b-1.Failed&&!c.Omitted": true,
	} {
		depends, err := ParseDepends(rule)
		if err != nil || depends.Holds(func(term Term) bool { return slices.Contains(holding, term) }) != want {
			t.Errorf("%q should give %v (error %v)", rule, want, err)
		}
	}
	for _, broken := range []string{"", "a b", "a &", "(a", "a.Done", "a.", strings.Repeat("(", 100_000)} {
		if _, err := ParseDepends(broken); err == nil {
			t.Errorf("%.20q was accepted", broken)
		}
	}
}

func FuzzDepends(f *testing.F) {
	for _, seed := range []string{"a", "a && (b.Failed || !c)", "((", "a..b", "!"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rule string) {
		depends, err := ParseDepends(rule)
		if err != nil {
			return
		}
		negated, err := ParseDepends("!(" + rule + ")")
		answer := func(term Term) bool { return len(term.Task)%2 == 0 }
		if err == nil && negated.Holds(answer) == depends.Holds(answer) {
			t.Fatalf("%q and its negation agree", rule)
		}
	})
}
