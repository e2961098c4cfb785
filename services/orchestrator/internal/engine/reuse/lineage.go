package reuse

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/argo/nodeselector"
	"github.com/landfall-workflows/landfall/pkg/language/expression"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/library"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
)

// lineage says where a step stands in a run that keeps a journal: which step it is, and what came before it.
// It holds only what it has worked out from nodes that have ended.
type lineage struct {
	workflow string
	// from are the steps that must run, with all that follows them.
	from []string

	keys     map[*tree.Node]string
	ordinals map[*orchestratorv1.StepPlan][]int
	flows    map[*library.IndexedTemplate]*flow
	pasts    map[pastOf]*past
}

type pastOf struct {
	step  *tree.StepNodes
	taken bool
}

func newLineage(workflow string, from []string) *lineage {
	return &lineage{
		workflow, from, map[*tree.Node]string{}, map[*orchestratorv1.StepPlan][]int{}, map[*library.IndexedTemplate]*flow{}, map[pastOf]*past{},
	}
}

// key is made of the names of a call and of those around it, each with its item. It has no index of a group or an item.
func (l *lineage) key(call *tree.Node) string {
	if call.Boundary == nil {
		return "entrypoint"
	}
	if l.keys[call] == "" {
		sum := sha256.Sum256(fmt.Appendf(nil, "%s %q %s", l.key(call.Boundary.CallNode()), call.Record.Step, l.item(call)))
		l.keys[call] = fmt.Sprintf("%x", sum[:16])
	}
	return l.keys[call]
}

// item gives a call's item, and how many equal ones come before it.
func (l *lineage) item(call *tree.Node) string {
	if call.Record.Item == nil {
		return ""
	}
	plans := call.Parent.Record.Steps
	plan := plans[slices.IndexFunc(plans, func(p *orchestratorv1.StepPlan) bool { return p.Name == call.Record.Step })]
	if l.ordinals[plan] == nil {
		seen := map[string]int{}
		for _, item := range plan.Items {
			l.ordinals[plan] = append(l.ordinals[plan], seen[item])
			seen[item]++
		}
	}
	return fmt.Sprint(l.ordinals[plan][*call.Record.Item], " ", plan.Items[*call.Record.Item])
}

func (l *lineage) flow(boundary *tree.Node) *flow {
	template := boundary.IndexedTemplate()
	if l.flows[template] == nil {
		l.flows[template] = newFlow(template)
	}
	return l.flows[template]
}

// forcedBy gives the name among those of --from that means a node, or "".
func (l *lineage) forcedBy(n *tree.Node) string {
	for _, name := range l.from {
		if name == n.TemplateName || nodeselector.ParsePath(name).Matches(nodeselector.PathOf(l.workflow, n.Node)) {
			return name
		}
	}
	return ""
}

// upstreams are sums of steps, each under a name.
type upstreams map[string]*orchestratorv1.Upstream

func (all upstreams) add(name string, u *orchestratorv1.Upstream) {
	sum := cmp.Or(all[name], &orchestratorv1.Upstream{})
	if sum.MadeAt == nil || u.MadeAt.AsTime().After(sum.MadeAt.AsTime()) {
		sum.MadeAt, sum.Last = u.MadeAt, u.Last
	}
	sum.Lacking, all[name] = sum.Lacking|u.Lacking, sum
}

// past sums up some steps that came before another, as far as they matter to it.
type past struct {
	// followed has those that passed it nothing, by the global names of their outputs, between spaces.
	followed upstreams
	// sharing has all of them, by what they mount.
	sharing upstreams
	// forced is the name from --from that means one of them, and daemon that of one which is still up.
	forced, daemon string
}

func newPast() *past { return &past{followed: upstreams{}, sharing: upstreams{}} }

func (p *past) add(other *past) {
	for name, u := range other.followed {
		p.followed.add(name, u)
	}
	for mount, u := range other.sharing {
		p.sharing.add(mount, u)
	}
	p.forced, p.daemon = cmp.Or(p.forced, other.forced), cmp.Or(p.daemon, other.daemon)
}

// before sums up all that had to end before a call could start. A step's outputs count as taken if they reach
// the call's inputs, through however many other steps and templates.
func (l *lineage) before(call *tree.Node) *past {
	p, own := newPast(), newSources()
	expression.Walk(call.Template(), "", own.addText)
	var inputs names
	for n := call; ; n = n.Boundary.CallNode() {
		if p.forced = cmp.Or(p.forced, l.forcedBy(n)); n.Boundary == nil {
			break
		}
		f := l.flow(n.Boundary)
		taken := f.ofInputs(n.Record.Step, inputs)
		for _, name := range f.before(n.Record.Step) {
			p.add(l.ofStep(n.Boundary.Steps.ByName[name], taken.steps[name]))
		}
		own.add(taken)
		inputs = taken.inputs
	}
	for published, u := range p.followed {
		if published != "" && !slices.ContainsFunc(strings.Fields(published), func(name string) bool { return own.globals[name] }) {
			p.followed.add("", u)
		}
	}
	return p
}

// ofStep sums up a step that holds nothing up any more, with all its items.
func (l *lineage) ofStep(step *tree.StepNodes, taken bool) *past {
	key := pastOf{step, taken}
	if l.pasts[key] == nil {
		p := newPast()
		if step != nil {
			for _, n := range append([]*tree.Node{step.Node}, step.Items...) {
				if n != nil && n.Type != tree.TaskGroup {
					l.addCall(p, n, taken)
				}
			}
		}
		l.pasts[key] = p
	}
	return l.pasts[key]
}

// addCall leaves out hooks, which always run.
func (l *lineage) addCall(p *past, n *tree.Node, taken bool) {
	p.forced = cmp.Or(p.forced, l.forcedBy(n))
	switch work := n.Record.Work; {
	case work != nil:
		u := &orchestratorv1.Upstream{Lacking: ^work.Runs, MadeAt: work.MadeAt, Last: n.DisplayName}
		if !taken {
			p.followed.add(globalNames(n), u)
		}
		for _, mount := range work.Mounts {
			p.sharing.add(mount, u)
		}
		if n.Record.Passed && !n.Ended() {
			p.daemon = n.DisplayName
		}
	case n.Type == tree.Retry:
		for _, try := range n.Members {
			l.addCall(p, try, taken)
		}
	case n.IsBoundary():
		daemon, outputs := p.daemon, l.flow(n).ofOutputs()
		for name, step := range n.Steps.ByName {
			p.add(l.ofStep(step, taken && outputs.steps[name]))
		}
		p.daemon = daemon // Its own have ended with it.
	}
}

func globalNames(n *tree.Node) string {
	var all []string
	outputs := n.Template().Outputs
	for _, parameter := range outputs.Parameters {
		all = append(all, parameter.GlobalName)
	}
	for _, artifact := range outputs.Artifacts {
		all = append(all, artifact.GlobalName)
	}
	return strings.TrimSpace(strings.Join(all, " "))
}
