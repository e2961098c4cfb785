package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
)

// stopper takes every costly expression for one that has reached its limit.
type stopper struct{}

func (stopper) Took() time.Duration { return 0 }

func (stopper) Evaluate(job expression.Job) (expression.Result, error) {
	if job.Quick {
		return job.Run(), nil
	}
	return expression.Result{}, expression.ErrLimit
}

func TestNothingStandsInForAStoppedExpression(t *testing.T) {
	const (
		costly    = `"len(1..3)"`
		tag       = `"{{=len(1..3)}}"`
		parameter = `arguments: {parameters: [{name: p, value: ` + tag + `}]}, `
		artifact  = `arguments: {artifacts: [{name: a, raw: {data: ` + tag + `}}]}, `
		idle      = `suspend: {duration: "0"}`
	)
	pass := func(value string) string {
		return `{name: b, template: takes, arguments: {parameters: [{name: p, value: "` + value + `"}]}}`
	}
	for name, c := range map[string]struct{ spec, main string }{
		"an entrypoint's parameter": {parameter, `inputs: {parameters: [{name: p, default: d}]}, ` + idle},
		"an entrypoint's artifact":  {artifact, `inputs: {artifacts: [{name: a, optional: true}]}, ` + idle},
		"an exit hook's parameter":  {parameter, `steps: [[{name: a, template: takes, onExit: takes}]]`},
		"an exit hook's artifact":   {artifact, `steps: [[{name: a, template: takes, onExit: takes}]]`},
		"all parameters":            {parameter, `steps: [[` + pass("{{workflow.parameters}}") + `]]`},
		"all parameters as JSON":    {parameter, `steps: [[` + pass("{{workflow.parameters.json}}") + `]]`},
		"a skipped step's default":  {"", `steps: [[{name: a, template: gives, when: "false"}], [` + pass("{{steps.a.outputs.parameters.p}}") + `]]`},
		"an optional argument":      {"", `steps: [[{name: a, template: takes, arguments: {artifacts: [{name: a, optional: true, fromExpression: ` + costly + `}]}}]]`},
		"an optional output":        {"", `steps: [[{name: a, template: takes}]], outputs: {artifacts: [{name: a, optional: true, fromExpression: ` + costly + `}]}`},
		"a global name":             {"", `steps: [[{name: a, template: takes}]], outputs: {parameters: [{name: p, globalName: ` + tag + `, valueFrom: {expression: "1"}}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			documents, problems := spec.Load("", fmt.Appendf(nil, `{apiVersion: argoproj.io/v1alpha1, kind: Workflow, metadata: {name: wf},
				spec: {entrypoint: main, %s templates: [{name: main, %s},
				{name: takes, inputs: {parameters: [{name: p, default: d}], artifacts: [{name: a, optional: true}]}, %s},
				{name: gives, suspend: {}, outputs: {parameters: [{name: p, valueFrom: {supplied: {}, default: %s}}]}}]}}`, c.spec, c.main, idle, tag))
			if problems.Refuse() {
				t.Fatal(problems)
			}
			w := newWorld(t, documents[0].Workflow)
			run, messages := w.catchUp(nil), ""
			run.Evaluator = stopper{}
			for events, more := []engine.Event(nil), true; more; more = len(events) > 0 {
				w.commit(run.Apply(w.now, events...))
				events, w.Inbox = w.Inbox, nil
			}
			for _, n := range w.sortedNodes() {
				messages += n.Message + "\n"
			}
			if !strings.Contains(messages, "was stopped") {
				t.Errorf("the workflow is %v, and its nodes say %q", w.record.Workflow.Phase, messages)
			}
		})
	}
}
