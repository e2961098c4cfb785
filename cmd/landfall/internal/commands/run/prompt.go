package run

import (
	"bufio"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// resumePrompt resumes a workflow from standard input, since no other command can reach one under run.
// It reads nothing until something is suspended with no limit.
type resumePrompt struct {
	cli.Session

	workflow *landfallv1.Workflow
	woken    chan struct{}
}

func awaitsUser(node *landfallv1.Node) bool {
	wait := node.GetWait()
	return node.GetType() == landfallv1.NodeType_NODE_TYPE_SUSPEND && node.GetPhase() == landfallv1.Phase_PHASE_RUNNING &&
		wait.GetReason() == landfallv1.WaitReason_WAIT_REASON_SUSPENDED && wait.GetUntil() == nil
}

func (p resumePrompt) observe(update client.Update) {
	if update.Workflow.GetSuspended() || slices.ContainsFunc(update.Changed, awaitsUser) {
		p.wake()
	}
}

func (p resumePrompt) wake() {
	select {
	case p.woken <- struct{}{}:
	default:
	}
}

func (p resumePrompt) run(ctx context.Context) {
	for lines := bufio.NewScanner(p.Stdin); ; {
		node, waiting := p.next(ctx)
		if !waiting {
			return
		}
		if node == nil {
			fmt.Fprintln(p.Notices, "The workflow is suspended. Press Enter to resume it.")
		} else {
			fmt.Fprintf(p.Notices, "%s is suspended. Press Enter to resume it, or first supply an output as NAME=VALUE.\n", render.Clean(node.GetDisplayName()))
		}
		if !lines.Scan() {
			fmt.Fprintln(p.Notices, "Standard input has ended, so nothing can resume it. Ctrl-C stops the workflow.")
			return
		}
		if err := p.apply(ctx, node, lines.Text()); err != nil {
			fmt.Fprintln(p.Notices, render.CleanLines(p.Explain(err)))
		}
		p.wake()
	}
}

// next waits for a step to resume, which is nil for the whole workflow.
func (p resumePrompt) next(ctx context.Context) (node *landfallv1.Node, waiting bool) {
	for {
		select {
		case <-ctx.Done():
			return nil, false
		case <-p.woken:
		}
		run, err := p.Client.Get(ctx, p.workflow.GetNamespace(), p.workflow.GetName())
		if err != nil || client.Ended(run.Workflow.GetPhase()) {
			return nil, false
		}
		nodes := run.Nodes.InOrder()
		if i := slices.IndexFunc(nodes, awaitsUser); i >= 0 {
			return nodes[i], true
		}
		if run.Workflow.GetSuspended() {
			return nil, true
		}
	}
}

func (p resumePrompt) apply(ctx context.Context, node *landfallv1.Node, line string) (err error) {
	request := &landfallv1.SetNodesRequest{Namespace: p.workflow.GetNamespace(), Name: p.workflow.GetName(), NodeSelector: "id=" + node.GetId()}
	switch {
	case strings.TrimSpace(line) != "":
		request.OutputParameters, err = manifest.ParsePairs(nil, "an output", []string{line})
	case node == nil:
		_, err = p.Client.Workflows.ResumeWorkflow(ctx, &landfallv1.ResumeWorkflowRequest{Namespace: request.Namespace, Name: request.Name})
		return err
	default:
		request.Phase = landfallv1.Phase_PHASE_SUCCEEDED
	}
	if err == nil {
		_, err = p.Client.Workflows.SetNodes(ctx, request)
	}
	return err
}
