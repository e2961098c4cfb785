package expression

import (
	"strings"
	"testing"
)

type countingEvaluator struct{ jobs int }

func (c *countingEvaluator) Evaluate(job Job) (Result, error) {
	if !job.Quick {
		c.jobs++
	}
	return job.Run(), nil
}

func TestOnlyQuickExpressionsStayInThisProcess(t *testing.T) {
	vars := Vars{"short": "7", "half": strings.Repeat("x", maxQuickVariables/2), "long": strings.Repeat("x", maxQuickVariables+1)}
	for source, wantJobs := range map[string]int{
		`asInt(short) > 3 && short in ["7", "8"] ? upper(short + "x") : nil ?? "y"`: 0,
		`(now() - now()).Seconds()`: 0,
		`len(long)`:                 1,
		`len(half)`:                 0,
		`len(half + half + half)`:   1,
		`short matches "7+"`:        1,
		`len(1..3)`:                 1,
		`all([1], # > 0)`:           1,
		`let a = short; a + a`:      1,
		`sprig.trim(short)`:         1,
		`now().Year()`:              1,
		`len(repeat(short, 3))`:     1,
		`1` + strings.Repeat(" + 1", maxQuickSource/4): 1,
	} {
		evaluator := &countingEvaluator{}
		if _, err := EvalText(source, Layers{vars, Limited{Vars{}, evaluator}}); err != nil || evaluator.jobs != wantJobs {
			t.Errorf("%.60s gives %d jobs and the error %v, want %d jobs", source, evaluator.jobs, err, wantJobs)
		}
	}
}
