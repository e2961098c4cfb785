package chaos

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// part is a template that takes the parameter "in", and makes an output from it.
type part struct{ name, output string }

// shape adds a template to a workflow. Its outcome must not depend on timing.
type shape func(*generator) part

var leaves, composites []shape

// plan is a workflow, less its victim.
type plan struct {
	number int
	// fields are further lines of the spec, and templates are items of its list.
	fields, templates string
	body              part
	phase             landfallv1.Phase
}

type generator struct {
	*rand.Rand
	plan

	depth, names int
}

func generate(random *rand.Rand, number int) *plan {
	g := &generator{Rand: random, plan: plan{number: number, phase: landfallv1.Phase_PHASE_SUCCEEDED}}
	g.body = g.composite()
	if g.IntN(6) == 0 {
		g.body, g.phase = g.chain(g.body, g.pod("exit 3", "")), landfallv1.Phase_PHASE_FAILED
	}
	if g.IntN(3) == 0 {
		g.fields += "  onExit: farewell\n"
		handler := fileStep(g)
		g.templates += fmt.Sprintf("  - {name: farewell, steps: [[{%s}]]}\n", call("say", handler, "{{workflow.status}}"))
	}
	return &g.plan
}

func (g *generator) leaf() part { return leaves[g.IntN(len(leaves))](g) }

func (g *generator) composite() part {
	g.depth++
	defer func() { g.depth-- }()
	return composites[g.IntN(len(composites))](g)
}

func (g *generator) child() part {
	if g.depth < 2 && g.IntN(6) == 0 {
		return g.composite()
	}
	return g.leaf()
}

func (g *generator) name() string {
	g.names++
	return fmt.Sprint("t", g.names)
}

// template takes its fields in YAML's flow style.
func (g *generator) template(output, fields string) part {
	name := g.name()
	g.templates += fmt.Sprintf("  - {name: %s, inputs: {parameters: [{name: in}]}, %s}\n", name, fields)
	return part{name, output}
}

// pod runs a script, whose $1 is its input.
func (g *generator) pod(script, fields string) part {
	return g.template("outputs.result", container(script, "{{inputs.parameters.in}}")+", "+fields)
}

// container records its start before it does anything else.
func container(script, argument string) string {
	record := `echo "$ARGO_WORKFLOW_NAME $ARGO_NODE_ID" >>"{{workflow.parameters.dir}}/` + startsFile + `"; `
	return fmt.Sprintf("container: {image: busybox, command: [sh, -c, %q, sh, %q]}", record+script, argument)
}

// nest adds a steps or DAG template, whose output is a value of its children's.
func (g *generator) nest(value, fields string) part {
	return g.template("outputs.parameters.out", fmt.Sprintf("outputs: {parameters: [{name: out, valueFrom: {parameter: %q}}]}, %s", value, fields))
}

func call(name string, p part, input string) string {
	return fmt.Sprintf("name: %s, template: %s, arguments: {parameters: [{name: in, value: %q}]}", name, p.name, input)
}

// of is the tag for the part's output, when it ran as a step or task such as "steps.a".
func (p part) of(caller string) string { return "{{" + caller + "." + p.output + "}}" }

// manifest runs the victim, if there is one, beside the body.
func (p *plan) manifest(dir string, v *victim, reusesPods bool) string {
	tasks, templates := []string{"{" + call("body", p.body, fmt.Sprint("plan", p.number)) + "}"}, p.templates
	if v != nil {
		tasks, templates = append(tasks, "{name: victim, template: victim}"), templates+v.template()
	}
	return fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {generateName: plan%d-, annotations: {%s: "%t"}}
spec:
  entrypoint: main
  arguments: {parameters: [{name: dir, value: %q}]}
  podSpecPatch: '{"terminationGracePeriodSeconds": 2}'
%s  templates:
  - {name: main, dag: {failFast: false, tasks: [%s]}}
%s`, p.number, spec.AnnotationReusePods, reusesPods, dir, p.fields, strings.Join(tasks, ", "), templates)
}
