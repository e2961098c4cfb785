package reconciler

import (
	"errors"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
)

func TestACostlyConditionOnTheTimeIsKnownInTheSecondTry(t *testing.T) {
	c := &conditions{}
	try := func() (bool, error) {
		scope := expression.Limited{Scope: expression.Vars{}, Evaluator: c}
		condition, err := expression.Substitute(`'at {{=string(now())}}' =~ '^at 2'`, scope)
		if err != nil {
			t.Fatal(err)
		}
		return expression.When(condition, scope)
	}
	if _, err := try(); !errors.Is(err, errUnevaluated) {
		t.Fatalf("the first try gives %v", err)
	}
	c.known = append(c.known, evaluation{job: *c.wanted, result: c.wanted.Run()})
	if met, err := try(); !met || err != nil {
		t.Errorf("the second try gives %t and %v", met, err)
	}
}
