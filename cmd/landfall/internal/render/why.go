package render

import (
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/api/explain"
	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Why gives an explanation in words.
func Why(explanation *landfallv1.ExplainWorkflowResponse, now time.Time) string {
	w := why{workflow: explanation.GetWorkflow(), now: now}
	w.line(0, outcome(w.workflow.GetName(), w.workflow.GetPhase(), w.workflow.GetMessage()))
	if wait := w.workflow.GetWait(); wait != nil && (wait.GetReason() != landfallv1.WaitReason_WAIT_REASON_CHILDREN || wait.GetUntil() != nil) {
		w.wait(1, wait)
	}
	w.section("Waiting", explanation.GetWaiting(), func(found *landfallv1.Finding) { w.waiting(found.GetNode()) })
	w.locks(explanation.GetAwaitedLocks())
	title := "Failed so far"
	if client.Ended(w.workflow.GetPhase()) {
		title = "Root cause"
	}
	w.section(title, explanation.GetFailures(), w.failure)
	w.section("Not retried", explanation.GetNotRetried(), w.message)
	w.section("Not run", explanation.GetNotRun(), w.message)
	return w.text.String()
}

type why struct {
	workflow *landfallv1.Workflow
	now      time.Time
	text     strings.Builder
}

func (w *why) line(depth int, text string) {
	w.text.WriteString(strings.Repeat("  ", depth) + Clean(text) + "\n")
}

func (w *why) section(title string, findings *landfallv1.Findings, show func(*landfallv1.Finding)) {
	if findings.GetTotal() == 0 {
		return
	}
	w.text.WriteString("\n" + title + ":\n")
	for _, found := range findings.GetFirst() {
		show(found)
	}
	if rest := int(findings.GetTotal()) - len(findings.GetFirst()); rest > 0 {
		w.line(1, fmt.Sprintf("and %d more (see --limit)", rest))
	}
}

func (w *why) waiting(node *landfallv1.Node) {
	w.line(1, outcome(stepName(w.workflow, node), node.GetPhase(), activity(node)))
	w.wait(2, node.GetWait())
	w.replaced(node)
}

func (w *why) wait(depth int, wait *landfallv1.Wait) {
	w.line(depth, "why:   "+wait.GetMessage())
	w.line(depth, fmt.Sprintf("since: %s (%s ago)", clock(wait.GetSince()), elapsed(wait.GetSince(), nil, w.now)))
	if until := wait.GetUntil(); until != nil {
		w.line(depth, fmt.Sprintf("next:  at %s (in %s), %s", clock(until), shortDuration(max(until.AsTime().Sub(w.now), 0)), wait.GetNext()))
	} else if wait.GetNext() != "" {
		w.line(depth, "next:  "+wait.GetNext())
	}
}

func clock(t *timestamppb.Timestamp) string { return t.AsTime().Format(time.RFC3339) }

func (w *why) failure(found *landfallv1.Finding) {
	node := found.GetNode()
	w.line(1, outcome(stepName(w.workflow, node), node.GetPhase(), node.GetMessage()))
	w.line(2, "cause: "+causeWords(node.GetCause()))
	w.replaced(node)
	for _, line := range found.GetLastLines() {
		w.text.WriteString("    | " + Style{}.cleanLog(line.GetText()) + "\n")
	}
}

// replaced lists the node's pods that were lost before their command started.
func (w *why) replaced(node *landfallv1.Node) {
	attempts := node.GetAttempts()
	for _, attempt := range attempts[:max(len(attempts)-1, 0)] {
		w.line(2, fmt.Sprintf("replaced pod %s (%s): %s", attempt.GetPodName(), causeWords(attempt.GetCause()), attempt.GetMessage()))
	}
}

func (w *why) message(found *landfallv1.Finding) {
	w.line(1, stepName(w.workflow, found.GetNode())+": "+found.GetNode().GetMessage())
}

func causeWords(cause landfallv1.Cause) string {
	return strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(cause.String(), "CAUSE_"), "_", " "))
}

// locks says who holds, or is next for, each lock that is waited for.
func (w *why) locks(awaited []*landfallv1.AwaitedLock) {
	if len(awaited) > 0 {
		w.text.WriteString("\nLocks:\n")
	}
	for _, lock := range awaited {
		w.line(1, fmt.Sprintf("%s (%d of %d taken)", lock.GetDescription(), lock.GetHolderCount(), lock.GetLimit()))
		for _, holder := range lock.GetHolders() {
			w.line(2, "held by "+w.lockUser(holder))
		}
		if rest := int(lock.GetHolderCount()) - len(lock.GetHolders()); rest > 0 {
			w.line(2, fmt.Sprintf("and by %d more", rest))
		}
		for _, waiter := range lock.GetKeptFor() {
			w.line(2, "kept free for "+w.lockUser(waiter)+", which is ahead in the queue")
		}
	}
}

func (w *why) lockUser(user *landfallv1.LockUser) string {
	name := user.GetName()
	if name == "" {
		name = "a workflow that you may not see"
	} else if user.GetNamespace() != w.workflow.GetNamespace() {
		name += " in " + user.GetNamespace()
	}
	if user.GetStopping() {
		name += ", until its commands have stopped"
	}
	return name
}

const maxCauses = 5

// Failure says why a workflow ended badly, and ends with the steps at fault.
func Failure(workflow *landfallv1.Workflow, nodes client.Nodes) string {
	lines := []string{outcome("workflow "+workflow.GetName(), workflow.GetPhase(), workflow.GetMessage())}
	causes := explain.RootCauses(nodes.InOrder())
	if len(causes) > maxCauses {
		lines = append(lines, fmt.Sprintf("the first %d of %d steps that ended badly:", maxCauses, len(causes)))
		causes = causes[:maxCauses]
	}
	for _, node := range causes {
		lines = append(lines, outcome("step "+stepName(workflow, node), node.GetPhase(), node.GetMessage()))
	}
	return strings.Join(lines, "\n")
}

// stepName is a node's full name, less the workflow's.
func stepName(workflow *landfallv1.Workflow, node *landfallv1.Node) string {
	rest := strings.TrimPrefix(node.GetName(), workflow.GetName())
	if rest == "" || rest[0] == '(' {
		return node.GetName()
	}
	return strings.TrimPrefix(rest, ".")
}

func outcome(subject string, phase landfallv1.Phase, message string) string {
	text := subject + " " + argojson.Phase(phase)
	if message != "" {
		text += ": " + message
	}
	return Clean(text)
}
