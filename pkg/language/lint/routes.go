package lint

import (
	"slices"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// input names one of a template's inputs.
type input struct {
	name     string
	artifact bool
}

// called holds the templates that some calls lead to, each with the inputs that all of those calls pass.
type called map[*spec.Template]map[input]bool

// routes says which templates a run can reach. The engine relies on calling no other, except where a
// tag chooses one in a library. For those it has [Options.Faults].
type routes struct {
	// all follows every call. always follows only the calls that have no condition.
	all, always called
	// ofHandlers follows the calls of the workflow's own exit handler and hooks.
	ofHandlers called
}

func (r routes) reach(t *spec.Template) reach {
	switch {
	case r.always[t] != nil:
		return always
	case r.all[t] != nil:
		return maybe
	}
	return never
}

// route is one call of a template, as it is written in a document.
type route struct {
	document  *document
	name      string
	ref       *spec.TemplateRef
	inline    *spec.Template
	arguments []*spec.Arguments
	reach     reach
}

func (l *linter) findRoutes() routes {
	s := &l.wf.Spec
	own := []*spec.Arguments{&s.Arguments}
	handlers := []route{{document: l.document, name: s.OnExit, arguments: own}}
	for _, hook := range s.Hooks {
		handlers = append(handlers, hookRoute(l.document, hook, always, own...))
	}
	found := routes{ofHandlers: l.follow(handlers, maybe)}
	if l.stored && l.Purpose == Submit {
		return found
	}
	starts := append([]route{{document: l.document, name: s.Entrypoint, arguments: own}}, handlers...)
	if l.Purpose != Submit { // A review takes any template for a start.
		for i := range s.Templates {
			starts = append(starts, routesIn(l.document, &s.Templates[i])...)
		}
	}
	found.all, found.always = l.follow(starts, maybe), l.follow(starts, always)
	return found
}

// follow takes the routes that are at least as likely as worst, and those of the templates that they lead to.
func (l *linter) follow(starts []route, worst reach) called {
	found, anyOwn := called{}, false
	for pending := slices.Clone(starts); len(pending) > 0; {
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if next.reach > worst {
			continue
		}
		if next.document == l.document && next.ref == nil && expression.HasTags(next.name) && !anyOwn {
			anyOwn = true
			for name := range l.document.callees {
				pending = append(pending, route{document: l.document, name: name, reach: maybe})
			}
		}
		if home, t := l.destination(next); t != nil {
			if found[t] == nil {
				pending = append(pending, routesIn(home, t)...)
			}
			found[t] = alsoPassed(found[t], next.arguments)
		}
	}
	return found
}

// destination chooses among a route's template, templateRef and inline as the engine does.
func (l *linter) destination(r route) (*document, *spec.Template) {
	home, name := r.document, r.name
	if r.inline != nil {
		return home, r.inline
	} else if r.ref != nil {
		home, name = l.storedDocument(spec.WorkflowTemplateRef{Name: r.ref.Name, ClusterScope: r.ref.ClusterScope}), r.ref.Template
	}
	if home == nil || name == "" || home.callees[name] == nil {
		return nil, nil
	}
	return home, home.callees[name].template
}

// alsoPassed keeps those of the inputs that the arguments pass. nil stands for all inputs.
func alsoPassed(inputs map[input]bool, arguments []*spec.Arguments) map[input]bool {
	kept := map[input]bool{}
	keep := func(in input) {
		if inputs == nil || inputs[in] {
			kept[in] = true
		}
	}
	for _, list := range arguments {
		for i := range list.Parameters {
			keep(input{name: list.Parameters[i].Name})
		}
		for i := range list.Artifacts {
			keep(input{name: list.Artifacts[i].Name, artifact: true})
		}
	}
	return kept
}

func routesIn(doc *document, t *spec.Template) []route {
	var all []route
	add := func(step *spec.Step, r reach) {
		r = max(r, stepReach(step))
		all = append(all, route{doc, step.Template, step.TemplateRef, step.Inline, []*spec.Arguments{&step.Arguments}, r})
		if step.OnExit != "" {
			all = append(all, route{document: doc, name: step.OnExit, reach: r})
		}
		for _, hook := range step.Hooks {
			all = append(all, hookRoute(doc, hook, r))
		}
	}
	for _, group := range t.Steps {
		for i := range group {
			add(&group[i], always)
		}
	}
	for i := 0; t.DAG != nil && i < len(t.DAG.Tasks); i++ {
		add(&t.DAG.Tasks[i].Step, taskReach(t.DAG, &t.DAG.Tasks[i]))
	}
	return all
}

func hookRoute(doc *document, hook spec.Hook, r reach, given ...*spec.Arguments) route {
	arguments := append([]*spec.Arguments{&hook.Arguments}, given...)
	return route{document: doc, name: hook.Template, ref: hook.TemplateRef, arguments: arguments, reach: max(r, hookReach(hook))}
}
