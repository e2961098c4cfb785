package browser_test

import (
	"testing"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

// terminateAndRetry ends the workflow "held", and retries it.
func (s *server) terminateAndRetry() {
	s.t.Helper()
	ctx := harness.Context(s.t)
	_, err := s.client.Workflows.TerminateWorkflow(ctx, &landfallv1.TerminateWorkflowRequest{Namespace: "default", Name: "held"})
	harness.Check(s.t, err)
	s.wait("held")
	_, err = s.client.Workflows.RetryWorkflow(ctx, &landfallv1.RetryWorkflowRequest{Namespace: "default", Name: "held"})
	harness.Check(s.t, err)
}

func TestDialogThatWasLeftOpenDoesNotActAfterARetry(t *testing.T) {
	t.Parallel()
	s := startServer(t, "")
	s.submit("default", testdata(t, "hold.yaml"), named("held"))
	const held = "/ui/workflows/default/held"
	p := s.open(held)
	p.allow("status of 400")
	openAndRetry := func(button string) {
		p.click(".heading button", button)
		p.count("dialog", 1)
		s.terminateAndRetry()
	}
	refused := func(button string) {
		p.click("dialog button", button)
		p.see("dialog .notice", "retries, but it has had")
		p.visit(held)
	}
	openAndRetry("Resume")
	p.see(".facts.inline div", "Retries1") // Behind the dialog, a step with the same ID waits again.
	refused("Approve")
	for opener, button := range map[string]string{"Resume": "Reject", "Suspend": "Suspend", "Resubmit": "Resubmit"} {
		openAndRetry(opener)
		refused(button)
	}
	p.act("Terminate")
	openAndRetry("Retry")
	refused("Retry")
}

func TestResumeDoesNotApproveAStepThatItDidNotShow(t *testing.T) {
	t.Parallel()
	s := startServer(t, "")
	s.submit("default", `{apiVersion: argoproj.io/v1alpha1, kind: Workflow, metadata: {name: held}, spec: {entrypoint: main, templates: [
  {name: main, steps: [[{name: east, template: ask}, {name: west, template: ask}], [{name: production, template: ask}]]}, {name: ask, suspend: {}}]}}`, nil)
	p := s.open("/ui/workflows/default/held")
	p.allow("status of 400")
	p.count(".box.suspended", 2)
	p.click(".heading button", "Resume")
	p.count("dialog", 1)
	s.open("/ui/workflows/default/held").act("Resume")
	p.see(".box.suspended", "production")
	p.click("dialog [type=submit]", "")
	p.see("dialog .notice", `The step "production" of "held" has begun to wait`)
}

func TestApprovalGivesTheValueThatItShows(t *testing.T) {
	t.Parallel()
	s := startServer(t, "")
	s.submit("default", testdata(t, "hold.yaml"), named("held"))
	p := s.open("/ui/workflows/default/held")
	p.click(".heading button", "Resume")
	p.seeValue("[name='parameter:answer']", "none")
	_, err := s.client.Workflows.SetNodes(harness.Context(t), &landfallv1.SetNodesRequest{
		Namespace: "default", Name: "held", NodeSelector: "displayName=ask", OutputParameters: []*landfallv1.Parameter{{Name: "answer", Value: "other"}},
	})
	harness.Check(t, err)
	p.confirm()
	p.seeStatus("Succeeded")
	p.click(".box", "ask")
	p.see(".panel .value", "none")
}

func TestRootCauseLeavesOutAFailureThatWasHandled(t *testing.T) {
	t.Parallel()
	s := startServer(t, "")
	s.submit("default", `{apiVersion: argoproj.io/v1alpha1, kind: Workflow, metadata: {name: dag}, spec: {entrypoint: main, templates: [
  {name: main, dag: {tasks: [{name: mirror, template: fail}, {name: origin, template: fail, depends: mirror.Failed}, {name: audit, template: fail}]}},
  {name: fail, container: {image: alpine, command: ["false"]}}]}}`, nil)
	s.wait("dag")
	p := s.open("/ui/workflows/default/dag")
	p.see(".why li", "origin")
	p.see(".why li", "audit")
	p.count(".why li", 2)
}
