// Package doctor interprets a probe workflow and the connection to the server: how far
// the probe came, what is in its way, and what to do about that. It does no I/O.
package doctor

import (
	"cmp"
	"slices"

	"github.com/landfall-workflows/landfall/pkg/api/explain"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Check is one thing that a step needs.
type Check int

// The checks, in the order in which a probe passes them.
const (
	Start Check = iota
	Admit
	Run
	Connect
	Report
	Store
	// Done follows the last.
	Done
)

func (c Check) String() string {
	return [...]string{
		Start:   "the workflow starts",
		Admit:   "the cluster admits its pod, and finds it a node",
		Run:     "the node pulls the executor's image, and starts the pod",
		Connect: "the executor reaches the collector",
		Report:  "the step's result arrives",
		Store:   "an artifact is stored",
		Done:    "steps can run",
	}[c]
}

// Diagnosis is the state of a probe.
type Diagnosis struct {
	// Next is the first check that has not passed.
	Next Check
	// Reason is why not, as the server says, and Advice says what to do if it stays so.
	Reason, Advice string
	// Pod is the one to look at, if there is one.
	Pod string
}

// Diagnose reads the state of a [spec.Probe].
func Diagnose(workflow *landfallv1.Workflow, nodes client.Nodes) Diagnosis {
	if workflow.GetPhase() == landfallv1.Phase_PHASE_SUCCEEDED {
		return Diagnosis{Next: Done}
	}
	step := lastStep(nodes)
	if step == nil {
		return Diagnosis{Next: Start, Reason: cmp.Or(workflow.GetWait().GetMessage(), workflow.GetMessage()), Advice: adviseOnStart(workflow.GetWait())}
	}
	d := Diagnosis{Reason: cmp.Or(step.GetWait().GetMessage(), step.GetMessage(), workflow.GetMessage())}
	d.Next, d.Advice = checkOf(step)
	if last := explain.LastAttempt(step); last.GetHostNodeName() != "" {
		d.Pod = last.GetPodName()
	}
	if step.GetTemplateName() == spec.ProbeStore {
		if d.Next > Admit {
			d.Advice = adviceOnStore
		}
		d.Next = Store
	}
	d.Advice = cmp.Or(adviseOnMessage(d.Reason), d.Advice)
	return d
}

func lastStep(nodes client.Nodes) *landfallv1.Node {
	for _, node := range slices.Backward(nodes.InOrder()) {
		name := node.GetTemplateName()
		if (name == spec.ProbeConnect || name == spec.ProbeStore) && node.GetType() != landfallv1.NodeType_NODE_TYPE_RETRY {
			return node
		}
	}
	return nil
}
