package worker

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
)

const endless = `let r = 1..100000; count(r, count(r, # < 0) > 0) == 0`

func limited(ctx context.Context, vars expression.Vars) expression.Scope {
	return expression.Layers{vars, expression.Limited{Scope: expression.Vars{}, Evaluator: NewPool().Evaluator(ctx)}}
}

func TestAWorkerGivesWhatThisProcessWould(t *testing.T) {
	payload, err := expression.DecodeJSON(`{"empty": [], "none": {}, "list": [1, 2.5, null, [], "x"], "long": 123456789012345678901234567890}`)
	if err != nil {
		t.Fatal(err)
	}
	vars := expression.Vars{"payload": payload, "absent": nil, "count": int64(3), "at": time.Unix(1e9, 0).UTC()}
	for _, source := range []string{
		`toJson(payload)`, `map(payload.list, type(#))`, `sprig.default("none", absent)`, `sprig.add(count, 1) == 4`,
		`at.In(timezone("Asia/Tokyo")).Hour()`, `find([], true)`, `sprig.fail("no")`, `sprig.trim(1, 2, 3)`, `toJson(`,
	} {
		want, wantErr := expression.EvalText(source, vars)
		got, err := expression.EvalText(source, limited(t.Context(), vars))
		if got != want || (err == nil) != (wantErr == nil) || (err != nil && err.Error() != wantErr.Error()) ||
			errors.Is(err, expression.ErrNoValue) != errors.Is(wantErr, expression.ErrNoValue) {
			t.Errorf("%s gives %q, %v; want %q, %v", source, got, err, want, wantErr)
		}
	}
}

func TestAnExpressionIsStoppedWhereverItsTimeGoes(t *testing.T) {
	text := strings.Repeat("a", 4<<20)
	const pattern = `(a{1,30}){1,30}b`
	eval := func(source string) func(expression.Scope) error {
		return func(scope expression.Scope) error {
			_, err := expression.SubstituteKnown("{{="+source+" }}", scope)
			return err
		}
	}
	cases := map[string]func(expression.Scope) error{
		"a loop":           eval(endless),
		"one built-in":     eval(`len(uniq(1..1000000))`),
		"one operator":     eval(`text matches "` + pattern + `"`),
		"a value's growth": eval(`string(reduce(1..60, [#acc, #acc], 0))`),
		"a cycle":          eval(`let d = sprig.dict(); string(sprig.set(d, "self", d))`),
		"a condition": func(scope expression.Scope) error {
			_, err := expression.When(`"`+text+`" =~ "`+pattern+`"`, scope)
			return err
		},
	}
	var running sync.WaitGroup
	for name, run := range cases {
		running.Go(func() {
			if err := run(limited(t.Context(), expression.Vars{"text": text})); !errors.Is(err, expression.ErrLimit) {
				t.Errorf("%s gives %.200v, want a limit", name, err)
			}
		})
	}
	running.Wait()
}

func TestComputingStopsWithTheCaller(t *testing.T) {
	w, err := start()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := w.evaluate(ctx, expression.Job{Source: endless}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the error is %v", err)
	}
	if state := w.command.ProcessState; state == nil || state.ExitCode() == exitTime {
		t.Errorf("the worker was left to go on: %v", state)
	}
}

func TestAKilledWorkerFailsNoExpression(t *testing.T) {
	w, err := start()
	if err != nil {
		t.Fatal(err)
	}
	pool := NewPool()
	pool.idle.put(w)
	if err := w.command.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	if got, err := pool.Evaluate(t.Context(), expression.Job{Source: `sprig.upper("a")`}); got.Text != "A" || err != nil {
		t.Errorf("it gives %v, %v", got, err)
	}
}

func BenchmarkEvaluate(b *testing.B) {
	scope := limited(b.Context(), expression.Vars{"item": " a "})
	for b.Loop() {
		if _, err := expression.EvalText(`sprig.trim(item)`, scope); err != nil {
			b.Fatal(err)
		}
	}
}

// Outside Linux, a server whose file has been upgraded starts workers of the new release. gob matches
// fields by name and drops the others, so after a rename an error would pass for an empty result.
func TestJobsAndResultsKeepTheNamesOfTheirFields(t *testing.T) {
	for message, names := range map[reflect.Type][]string{
		reflect.TypeFor[expression.Job]():    {"Source", "IsCondition", "Variables"},
		reflect.TypeFor[expression.Result](): {"Text", "IsBool", "NoValue", "Fault"},
	} {
		for _, name := range names {
			if _, found := message.FieldByName(name); !found {
				t.Errorf("%v has lost its field %s", message, name)
			}
		}
	}
}
