package workflowtest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
	"github.com/landfall-workflows/landfall/pkg/argo/nodeselector"
	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// Place is where a step is declared.
type Place struct {
	File string
	Line int
	// Step is its name, after that of its template.
	Step string
}

// outline is what the files declare, whether or not it runs.
type outline struct {
	// root stands for the workflow: it calls the entrypoint, and has the workflow's hooks.
	root *declared
	// own has the workflow's templates by name, and stored those of each stored template.
	own    map[string]*template
	stored map[definition.Ref]map[string]*template
	// templates and steps are those of the workflow, and all that these call.
	templates []*template
	steps     []*declared
	// parameters are those that the workflow declares.
	parameters map[string]bool
}

type template struct {
	*spec.Template

	// siblings are the templates that it can call by name alone.
	siblings map[string]*template
	document *spec.Document
	field    string
	opened   bool
	steps    []*declared
}

// declared is a step, a task, a hook, or a member of a container set.
type declared struct {
	name  string
	place Place
	// step is nil for any but a step or a task.
	step        *spec.Step
	isContainer bool
	// callee is nil if a tag names it.
	callee *template
	hooks  []*declared
}

func (d *declared) inside() []*declared {
	if d.callee == nil {
		return d.hooks
	}
	return slices.Concat(d.callee.steps, d.hooks)
}

func named(all []*declared, name string) *declared {
	if i := slices.IndexFunc(all, func(d *declared) bool { return d.name == name }); i >= 0 {
		return all[i]
	}
	return nil
}

// newOutline points into the bundle's specs. merged is the spec that the workflow runs.
func newOutline(bundle *manifest.Bundle, merged *spec.WorkflowSpec) *outline {
	o := &outline{stored: map[definition.Ref]map[string]*template{}, parameters: map[string]bool{}}
	document, workflow, specField := bundle.Workflow.Document, bundle.Workflow.Document.Workflow, "spec"
	if document.CronWorkflow != nil {
		specField = "spec.workflowSpec"
	}
	o.own = templatesOf(document, workflow, specField)
	parameters := workflow.Spec.Arguments.Parameters
	for _, stored := range bundle.Templates {
		ref := definition.RefTo(stored.Workflow)
		o.stored[ref] = templatesOf(stored.Document, stored.Workflow, "spec")
		if base := workflow.Spec.WorkflowTemplateRef; base != nil && *base == ref {
			o.own, document, specField = o.stored[ref], stored.Document, "spec"
			parameters = slices.Concat(parameters, stored.Workflow.Spec.Arguments.Parameters)
		}
	}
	for _, parameter := range parameters {
		o.parameters[parameter.Name] = true
	}
	around := &template{Template: &spec.Template{}, siblings: o.own, document: document}
	o.root = &declared{name: rootName, callee: o.open(o.own[merged.Entrypoint]), hooks: o.hooks(around, specField, "", merged.OnExit, merged.Hooks)}
	for _, name := range slices.Sorted(maps.Keys(o.own)) {
		o.open(o.own[name])
	}
	if slices.ContainsFunc(o.steps, func(d *declared) bool { return d.callee == nil && !d.isContainer }) { // A tag may name any.
		for _, stored := range bundle.Templates {
			for _, t := range stored.Workflow.Spec.Templates {
				o.open(o.stored[definition.RefTo(stored.Workflow)][t.Name])
			}
		}
	}
	return o
}

func templatesOf(document *spec.Document, workflow *spec.Workflow, specField string) map[string]*template {
	all := map[string]*template{}
	for i := range workflow.Spec.Templates {
		t := &workflow.Spec.Templates[i]
		all[t.Name] = &template{Template: t, siblings: all, document: document, field: fmt.Sprintf("%s.templates[%d]", specField, i)}
	}
	return all
}

// open adds a template, which may be nil, with its steps and all that they call.
func (o *outline) open(t *template) *template {
	if t == nil || t.opened {
		return t
	}
	t.opened, o.templates = true, append(o.templates, t)
	for g, group := range t.Steps {
		for i := range group {
			o.addStep(t, &group[i], fmt.Sprintf("%s.steps[%d][%d]", t.field, g, i))
		}
	}
	for i := 0; t.DAG != nil && i < len(t.DAG.Tasks); i++ {
		o.addStep(t, &t.DAG.Tasks[i].Step, fmt.Sprintf("%s.dag.tasks[%d]", t.field, i))
	}
	for i := 0; t.ContainerSet != nil && i < len(t.ContainerSet.Containers); i++ {
		d := &declared{name: t.ContainerSet.Containers[i].Name, isContainer: true}
		t.steps, o.steps = append(t.steps, d), append(o.steps, d)
	}
	return t
}

func (o *outline) addStep(in *template, step *spec.Step, field string) {
	d := o.declare(in, step.Name, field, step.Name)
	d.step, in.steps = step, append(in.steps, d)
	d.hooks = o.hooks(in, field, step.Name+".", step.OnExit, step.Hooks)
	if d.callee = o.callee(in, step.Template, step.TemplateRef); step.Inline != nil {
		d.callee = o.open(&template{Template: step.Inline, siblings: in.siblings, document: in.document, field: field + ".inline"})
	}
}

func (o *outline) declare(in *template, name, field, title string) *declared {
	if in.Name != "" {
		title = in.Name + "." + title
	}
	d := &declared{name: name, place: Place{in.document.File, in.document.Locate(spec.Problems{{Field: field}})[0].Line, title}}
	o.steps = append(o.steps, d)
	return d
}

func (o *outline) callee(in *template, name string, ref *spec.TemplateRef) *template {
	if ref != nil {
		return o.open(o.stored[definition.Ref{Name: ref.Name, ClusterScope: ref.ClusterScope}][ref.Template])
	}
	return o.open(in.siblings[name])
}

// exitHook is the name that a node's path has for the exit hook. Any other has its own, after "hooks".
const exitHook = "onExit"

func (o *outline) hooks(in *template, field, owner, onExit string, hooks spec.Hooks) (all []*declared) {
	if onExit != "" {
		d := o.declare(in, exitHook, field+".onExit", owner+exitHook)
		d.callee, all = o.callee(in, onExit, nil), append(all, d)
	}
	for _, key := range slices.Sorted(maps.Keys(hooks)) {
		name, title := key, "hooks."+key
		if key == spec.ExitHook {
			name, title = exitHook, exitHook
		}
		d := o.declare(in, name, field+".hooks."+key, owner+title)
		d.callee, all = o.callee(in, hooks[key].Template, hooks[key].TemplateRef), append(all, d)
	}
	return all
}

// parse reads a step's name. The workflow itself goes by its entrypoint's name, unless a step does, and by none in ".a".
func (o *outline) parse(name string) nodeselector.Path {
	path := nodeselector.ParsePath(strings.TrimSuffix(name, "."))
	first := &path[0]
	if first.Name == "" || o.root.callee != nil && first.Name == o.root.callee.Name && named(o.steps, first.Name) == nil {
		first.Name = rootName
	}
	return path
}

// find returns the steps that a path may mean.
func (o *outline) find(path nodeselector.Path) []*declared {
	among, found := append([]*declared{o.root}, o.steps...), []*declared(nil)
	for i, element := range path {
		if element.Name == "hooks" && i < len(path)-1 && named(among, "hooks") == nil {
			continue
		}
		found = slices.DeleteFunc(among, func(d *declared) bool { return d.name != element.Name })
		among = nil
		for _, d := range found {
			among = append(among, d.inside()...)
		}
	}
	return found
}

// bind finds the declaration of a step, once those of the steps around it are known.
func (o *outline) bind(s *Step) {
	name := s.Path[len(s.Path)-1].Name
	switch {
	case s.Hook != "" && s.owner == nil:
		s.declared = named(o.root.hooks, name)
	case s.Hook != "" && s.owner.declared != nil:
		s.declared = named(s.owner.declared.hooks, name)
	case s.Hook == "" && s.Around == nil:
		s.declared = o.root
	case s.Hook == "" && s.Around.callee != nil:
		s.declared = named(s.Around.callee.steps, name)
	}
	scope := o.own
	if source := s.GetTemplateSource(); source != nil {
		scope = o.stored[definition.Ref{Name: source.GetName(), ClusterScope: source.GetClusterScope()}]
	}
	if s.callee = o.open(scope[s.Template]); s.callee == nil && s.declared != nil && s.declared.callee != nil {
		s.callee, s.Template = s.declared.callee, cmp.Or(s.Template, s.declared.callee.Name) // It is inline, or a stub.
	}
}

func (o *outline) reached(steps []*Step) map[Place]bool {
	all := map[Place]bool{}
	for _, d := range o.steps {
		all[d.place] = false
	}
	for _, s := range steps {
		if s.declared != nil && s.Ran() {
			all[s.declared.place] = true
		}
	}
	delete(all, Place{})
	return all
}

// allSteps returns those that are inside the template, however deep.
func (t *template) allSteps() map[*declared]bool {
	found := map[*declared]bool{}
	for next := slices.Clone(t.steps); len(next) > 0; next = next[1:] {
		if d := next[0]; !found[d] {
			found[d], next = true, append(next, d.inside()...)
		}
	}
	return found
}

func (t *template) isComposite() bool { return t != nil && (t.Steps != nil || t.DAG != nil) }

// stub is one pod with the inputs and outputs of a steps or DAG template, so that it can be mocked as a whole.
func (t *template) stub() *spec.Template {
	stub := &spec.Template{
		Name: t.Name, Annotations: t.Annotations, RetryStrategy: t.RetryStrategy, Memoize: t.Memoize, Synchronization: t.Synchronization,
		Inputs: spec.Arguments{Parameters: t.Inputs.Parameters}, Container: &corev1.Container{Image: "mock", Command: []string{"mock"}},
	}
	for _, input := range t.Inputs.Artifacts {
		input.Path = "/inputs/artifacts/" + input.Name
		stub.Inputs.Artifacts = append(stub.Inputs.Artifacts, input)
	}
	for _, output := range t.Outputs.Parameters {
		if from := output.ValueFrom; from != nil {
			output.ValueFrom = &spec.ValueFrom{Path: "/outputs/parameters/" + output.Name, Default: from.Default}
		}
		stub.Outputs.Parameters = append(stub.Outputs.Parameters, output)
	}
	for _, output := range t.Outputs.Artifacts {
		stub.Outputs.Artifacts = append(stub.Outputs.Artifacts, spec.Artifact{
			Name: output.Name, GlobalName: output.GlobalName, Optional: output.Optional, Path: "/outputs/artifacts/" + output.Name,
			Archive: &spec.Archive{None: &struct{}{}}, // It may have been stored so, for a subPath.
		})
	}
	return stub
}
