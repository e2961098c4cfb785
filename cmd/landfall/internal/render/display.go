package render

import (
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/platform/containers"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Display shows a workflow as it runs. Its methods are safe for concurrent use.
type Display interface {
	// Update takes the next update of a watch.
	Update(update client.Update)
	// Log shows a line that a step printed.
	Log(line *landfallv1.LogLine)
	// Interleave runs a function that writes whole lines to the same terminal, if there is one.
	Interleave(write func())
	// Close shows the last state.
	Close()
}

// plainDisplay is the [Display] for a file or a pipe: a line for each change of a step.
type plainDisplay struct {
	mu        sync.Mutex
	out       io.Writer
	tree      Tree
	workflow  *landfallv1.Workflow
	lastLines map[string]string // the last line about each node
	// pullsShown has when each image's pull was last reported.
	pullsShown map[string]time.Time
}

// newPlainDisplay makes a display that reports on the nodes that the tree would show.
func newPlainDisplay(out io.Writer, tree Tree) *plainDisplay {
	return &plainDisplay{out: out, tree: tree, lastLines: map[string]string{}, pullsShown: map[string]time.Time{}}
}

// Update implements [Display].
func (p *plainDisplay) Update(update client.Update) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if wait := update.Workflow.GetWait(); blockedMessage(wait) != "" && blockedMessage(wait) != blockedMessage(p.workflow.GetWait()) {
		fmt.Fprintln(p.out, outcome("workflow "+update.Workflow.GetName(), update.Workflow.GetPhase(), blockedMessage(wait)))
	}
	p.workflow = update.Workflow
	for _, node := range update.Changed {
		p.reportPull(node.GetWait().GetMessage())
		if !isReported(node) || p.tree.Keep != nil && !p.tree.Keep(node) {
			continue
		}
		text := outcome("step "+stepName(p.workflow, node), node.GetPhase(), nodeMessage(node, blockedMessage))
		if text != p.lastLines[node.GetId()] {
			p.lastLines[node.GetId()] = text
			fmt.Fprintln(p.out, text)
		}
	}
}

// reportPull has one line for all the steps that wait for an image, and repeats it only now and then.
func (p *plainDisplay) reportPull(message string) {
	const interval = 10 * time.Second
	if image, ok := containers.PulledIn(message); ok && time.Since(p.pullsShown[image]) >= interval {
		p.pullsShown[image] = time.Now()
		fmt.Fprintln(p.out, Clean(message))
	}
}

var stepTypes = []landfallv1.NodeType{
	landfallv1.NodeType_NODE_TYPE_POD, landfallv1.NodeType_NODE_TYPE_SKIPPED, landfallv1.NodeType_NODE_TYPE_SUSPEND,
	landfallv1.NodeType_NODE_TYPE_HTTP, landfallv1.NodeType_NODE_TYPE_CONTAINER,
}

// isReported picks the steps that do work or are skipped, unless they are simply about to start,
// and whatever is blocked.
func isReported(node *landfallv1.Node) bool {
	isStep := slices.Contains(stepTypes, node.GetType())
	return isStep && (node.GetPhase() != landfallv1.Phase_PHASE_PENDING || node.GetMessage() != "") || blockedMessage(node.GetWait()) != ""
}

// blockedMessage says why something waits, if that is for a lock or a resume.
func blockedMessage(wait *landfallv1.Wait) string {
	if reason := wait.GetReason(); reason == landfallv1.WaitReason_WAIT_REASON_LOCK || reason == landfallv1.WaitReason_WAIT_REASON_SUSPENDED {
		return wait.GetMessage()
	}
	return ""
}

// Log implements [Display].
func (p *plainDisplay) Log(line *landfallv1.LogLine) {
	p.Interleave(func() { fmt.Fprintln(p.out, LogFormat{Style: p.tree.Style, Containers: true}.Line(line)) })
}

// Interleave implements [Display].
func (p *plainDisplay) Interleave(write func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	write()
}

// Close implements [Display].
func (p *plainDisplay) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.workflow != nil {
		fmt.Fprintln(p.out, Headline(p.workflow, time.Now()))
	}
}
