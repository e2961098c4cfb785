package chaos

import "fmt"

func init() {
	leaves = append(leaves, printStep, printStep, printStep, fileStep, slowStep, retriedStep)
	composites = append(composites, steps, dag, loop)
}

const input = "{{inputs.parameters.in}}"

func printStep(g *generator) part { return g.pod(fmt.Sprintf(`echo "$1.%d"`, g.IntN(1000)), "") }

// slowStep is still running when servers are killed.
func slowStep(g *generator) part {
	return g.pod(fmt.Sprintf(`sleep %d; echo "$1.slow"`, 1+g.IntN(3)), "")
}

func fileStep(g *generator) part {
	const path = "{{workflow.parameters.dir}}/outputs/out"
	p := g.pod(`echo "$1.file" >"`+path+`"`, fmt.Sprintf("outputs: {parameters: [{name: out, valueFrom: {path: %q}}]}", path))
	return part{p.name, "outputs.parameters.out"}
}

// retriedStep fails once, and waits for a timer before its second try.
func retriedStep(g *generator) part {
	return g.pod(`[ {{retries}} = 1 ] && echo "$1.retried"`, "retryStrategy: {limit: 1, backoff: {duration: 1s}}")
}

func steps(g *generator) part { return g.chain(g.child(), g.child()) }

func (g *generator) chain(a, b part) part {
	return g.nest(b.of("steps.b"), fmt.Sprintf("steps: [[{%s}], [{%s}]]", call("a", a, input), call("b", b, a.of("steps.a"))))
}

func dag(g *generator) part {
	a, b, c := g.child(), g.leaf(), g.leaf()
	return g.nest(c.of("tasks.c"), fmt.Sprintf(`dag: {tasks: [{%s}, {%s}, {%s, depends: "a && b"}]}`,
		call("a", a, input), call("b", b, input), call("c", c, a.of("tasks.a")+"+"+b.of("tasks.b"))))
}

func loop(g *generator) part {
	item := g.child()
	return g.nest(item.of("steps.each"), fmt.Sprintf("parallelism: 2, steps: [[{%s, withSequence: {count: %d}}]]",
		call("each", item, input+"/{{item}}"), 2+g.IntN(2)))
}
