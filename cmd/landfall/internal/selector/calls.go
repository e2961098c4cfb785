package selector

import "github.com/landfall-workflows/landfall/pkg/spec"

// several is as far as ways are counted. It is also what a template that cannot be looked into counts for.
const several = 2

// CalledOnce reports whether only one chain of calls can lead to a step of some name, leaving aside loops and retries.
func (n Names) CalledOnce(step string) bool {
	c := wayCounter{step: step, templates: map[string]*spec.Template{}, counted: map[string]int{}}
	for i, template := range n.spec.Templates {
		c.templates[template.Name] = &n.spec.Templates[i]
	}
	return c.named(n.spec.Entrypoint)+c.hooks(n.spec.OnExit, n.spec.Hooks) == 1
}

// wayCounter counts the chains of calls that lead to a step.
type wayCounter struct {
	step      string
	templates map[string]*spec.Template
	counted   map[string]int
}

// named is given no name for a templateRef.
func (c wayCounter) named(template string) int {
	if _, seen := c.counted[template]; !seen {
		c.counted[template] = several // This is what a recursion finds.
		if found := c.templates[template]; found != nil {
			c.counted[template] = c.inside(found)
		}
	}
	return c.counted[template]
}

func (c wayCounter) inside(template *spec.Template) (ways int) {
	for step := range template.Calls() {
		if step.Name == c.step {
			ways++
		}
		if step.Inline != nil {
			ways += c.inside(step.Inline)
		} else {
			ways += c.named(step.Template)
		}
		ways += c.hooks(step.OnExit, step.Hooks)
	}
	return min(ways, several)
}

func (c wayCounter) hooks(onExit string, hooks spec.Hooks) (ways int) {
	if onExit != "" {
		ways = c.named(onExit)
	}
	for name, hook := range hooks {
		if ways += c.named(hook.Template); name == c.step {
			ways++
		}
	}
	return ways
}
