package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// outline says of each step below some whether it runs.
func outline(steps []*Step) map[string]string {
	fates := map[string]string{}
	for ; len(steps) > 0; steps = steps[1:] {
		step, fate := steps[0], "runs"
		steps = append(append(steps, step.Steps...), step.Hooks...)
		if step.Skipped != "" {
			fate = "skipped"
		} else if step.Conditional() {
			fate = "may run"
		}
		fates[step.Path().String()] = fate
	}
	return fates
}

// That a plan is never wrong is for TestNoRunContradictsThePlan. This shows that it decides what it can.
func TestAPlanDecidesWhatDoesNotDependOnTheRun(t *testing.T) {
	made, _ := makePlan(t, workflowIn(t, "testdata/unknowns.txtar"))
	got := outline(append(made.Hooks, made.Entrypoint))
	for fate, paths := range map[string]string{
		"runs":    "a skipped tries.work graph.either graph.why again.flip items(1:heads) callee callee.onExit onExit",
		"skipped": "off graph.off graph.never graph.late-off",
		"may run": "a.hooks.bad when expression status config chance tries.second graph.maybe graph.else graph.rescue graph.after-rescue " +
			"graph.no-rescue graph.any graph.all again.again list count items(0:«steps.a.outputs.result») hooks.failed onExit.cry",
		"": "hooks.never again.again.flip",
	} {
		for path := range strings.FieldsSeq(paths) {
			if got[path] != fate {
				t.Errorf("%s: got %q, want %q", path, got[path], fate)
			}
		}
	}
	if len(made.Problems) > 0 {
		t.Errorf("unknown values have given problems: %+v", made.Problems)
	}
}

const countdown = `
spec:
  entrypoint: down
  arguments: {parameters: [{name: left, value: "2"}]}
  templates:
    - name: down
      inputs: {parameters: [{name: left}]}
      steps:
        - - name: next
            template: down
            when: "{{inputs.parameters.left}} %s 0"
            arguments: {parameters: [{name: left, value: "{{=asInt(inputs.parameters.left) - 1}}"}]}
`

func TestARecursionThatIsDecidedIsExpanded(t *testing.T) {
	made, _ := makePlan(t, load(t, fmt.Sprintf(countdown, ">")))
	want := map[string]string{"down": "runs", "next": "runs", "next.next": "runs", "next.next.next": "skipped"}
	if diff := cmp.Diff(want, outline([]*Step{made.Entrypoint})); diff != "" {
		t.Error(diff)
	}
}

func TestARecursionWithNoEndIsAProblem(t *testing.T) {
	made, _ := makePlan(t, load(t, fmt.Sprintf(countdown, "!= 0.5 +")))
	if len(made.Problems) != 1 || !strings.Contains(string(made.Problems[0].Message), "maximum recursion depth") {
		t.Errorf("got the problems %+v", made.Problems)
	}
}

// Each field is given a value that is not known, which may be fine, and then one that is known to be wrong.
func TestOnlyAKnownValueIsAProblem(t *testing.T) {
	const workflow = `
spec:
  entrypoint: main
  arguments: {parameters: [{name: bad, value: "no good"}]}
  templates:
    - {name: main, steps: [[{name: a, template: pod}], [{name: b, template: b, arguments: {parameters: [{name: v, value: "%s"}]}}], [{name: c, template: pod}]]}
    - {name: pod, container: {image: sh, command: [sh]}}
    - {name: b, inputs: {parameters: [{name: v}]}, %s}
`
	const pod = "container: {image: sh, command: [sh]}, "
	for fields, field := range map[string]string{
		pod + "timeout: V":                                            "timeout",
		pod + "retryStrategy: {limit: V}":                             "retryStrategy.limit",
		pod + "memoize: {key: V, cache: {configMap: {name: c}}}":      "memoize.key",
		pod + "metadata: {annotations: {landfall.io/lease: V}}":       "",
		"suspend: {duration: V}":                                      "suspend.duration",
		"steps: [[{name: x, template: V}]]":                           "steps[0][0]",
		"steps: [[{name: x, templateRef: {name: V, template: t}}]]":   "steps[0][0].templateRef",
		"steps: [[{name: x, template: pod, withSequence: {end: V}}]]": "steps[0][0].withSequence",
		"dag: {tasks: [{name: x, template: pod, withParam: V}]}":      "dag.tasks[0].withParam",
		"dag: {target: V, tasks: [{name: x, template: pod}]}":         "dag.target",
	} {
		for value, want := range map[string][]Place{"{{steps.a.outputs.result}}": nil, "{{workflow.parameters.bad}}": {{Template: "b", Field: field}}} {
			made, problems := makePlan(t, load(t, fmt.Sprintf(workflow, value, strings.ReplaceAll(fields, "V", "'{{inputs.parameters.v}}'"))))
			if made == nil {
				t.Fatal(fields, problems)
			}
			var got []Place
			for _, problem := range made.Problems {
				got = append(got, problem.Place)
			}
			if diff := cmp.Diff(want, got); diff != "" || len(made.Entrypoint.Steps) != 3 {
				t.Errorf("%s with %s has %d steps, and the problems %+v:\n%s", fields, value, len(made.Entrypoint.Steps), made.Problems, diff)
			}
		}
	}
}

func BenchmarkLoop(b *testing.B) {
	for _, items := range []int{1000, 10_000} {
		workflow := load(b, fmt.Sprintf(`
spec:
  entrypoint: main
  templates:
    - {name: main, dag: {tasks: [{name: a, template: pod, withSequence: {count: %d}, when: "{{item}} != 7"}, {name: b, template: pod, depends: a.AnySucceeded}]}}
    - {name: pod, container: {image: sh, command: [echo, "{{node.name}}"]}}
`, items))
		b.Run(fmt.Sprint(items), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if made, problems := makePlan(b, workflow); made == nil {
					b.Fatal(problems)
				}
			}
		})
	}
}
