package browser_test

import (
	"fmt"
	"strings"
	"testing"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

const (
	deployPage   = "/ui/templates/default/deploy"
	versionField = "[name='parameter:version']"
	targetField  = "[name='parameter:target']"
	arrived      = "Your earlier request did arrive, and made the "
	neverDue     = `{apiVersion: argoproj.io/v1alpha1, kind: CronWorkflow, metadata: {name: job}, spec: {schedules: ["0 0 30 2 *"],
  workflowSpec: {workflowTemplateRef: {name: deploy}, arguments: {parameters: [{name: version, value: v1}]}}}}`
)

// saveDeploy stores the template "deploy", with a value for its parameter "version".
func (s *server) saveDeploy(version string) {
	s.t.Helper()
	manifest := strings.Replace(testdata(s.t, "deploy.yaml"), "value: v1", "value: "+version, 1)
	_, err := s.client.Templates().SaveTemplate(harness.Context(s.t), &landfallv1.SaveTemplateRequest{Namespace: "default", Manifest: manifest})
	harness.Check(s.t, err)
}

// wantRuns checks the version and the target that each workflow runs with, oldest first.
func (s *server) wantRuns(want ...string) {
	s.t.Helper()
	var got []string
	for workflow, err := range s.client.List(harness.Context(s.t), &landfallv1.ListWorkflowsRequest{Namespace: "default"}) {
		harness.Check(s.t, err)
		run, err := s.client.Get(harness.Context(s.t), "default", workflow.GetName())
		harness.Check(s.t, err)
		var values []string
		for _, input := range run.Nodes[workflow.GetName()].GetInputs().GetParameters() {
			values = append(values, input.GetValue())
		}
		got = append([]string{strings.Join(values, " ")}, got...)
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		s.t.Errorf("the workflows run with %q, want %q", got, want)
	}
}

func (p *page) seeValue(selector, want string) {
	p.t.Helper()
	p.until(fmt.Sprintf("%s to hold %q", selector, want), find(selector, "")+"?.value === "+quote(want))
}

// loseReply presses a button whose request reaches the server, while the page sees the connection break.
func (p *page) loseReply(selector, text string) {
	p.t.Helper()
	p.until("fetch to be replaced", `((real) => (window.fetch = async (address, options) => {
		const response = await real(address, options);
		if (options?.method !== 'POST') return response;
		window.fetch = real;
		throw new TypeError('Failed to fetch');
	}))(window.fetch)`)
	p.click(selector, text)
	p.see(".notice", "The server cannot be reached")
}

func TestFormRunsTheDefaultsOfTheChosenEntrypoint(t *testing.T) {
	t.Parallel()
	s := startServer(t, "")
	s.saveDeploy("v1")
	p := s.open(deployPage)
	p.fill(versionField, "v2")
	p.fill(targetField, "test")
	p.fill("select:not([name])", "discover")
	p.seeValue("input"+targetField, "")
	p.fill("select:not([name])", "trial")
	p.fill("select"+targetField, "test")
	p.fill("select:not([name])", "release")
	p.see(targetField, "prod")
	p.click("button", "Submit workflow")
	p.seeStatus("Running")
	s.wantRuns("v2 staging")
}

func TestFormAndResubmitRunTheRevisionThatTheyShow(t *testing.T) {
	t.Parallel()
	s := startServer(t, "")
	s.saveDeploy("v1")
	p := s.open(deployPage)
	p.allow("status of 409")
	p.seeValue(versionField, "v1")
	s.saveDeploy("v2")
	p.click("button", "Submit workflow")
	p.see(".notice", "the request is for revision 1, but the newest is 2")
	p.click("button", "Show the newest revision")
	p.seeValue(versionField, "v2")
	p.click("button", "Submit workflow")
	p.seeStatus("Running")

	s.saveDeploy("v3")
	p.click(".heading button", "Resubmit")
	p.seeValue(versionField, "v3")
	s.saveDeploy("v4")
	p.click("dialog [type=submit]", "")
	p.see("dialog .notice", "the request is for revision 3, but the newest is 4")
	s.wantRuns("v2 dev")
}

func TestCorrectedValuesAfterALostReplyAreNotTakenForTheFirst(t *testing.T) {
	t.Parallel()
	instance := func(version string) string {
		return `{apiVersion: argoproj.io/v1alpha1, kind: Workflow, metadata: {generateName: pasted-},
  spec: {workflowTemplateRef: {name: deploy}, arguments: {parameters: [{name: version, value: ` + version + `}]}}}`
	}
	typed := func(version string) string { return version }
	for name, c := range map[string]struct {
		path, opener, field, button string
		text                        func(version string) string
	}{
		"form":     {deployPage, "", versionField, "form [type=submit]", typed},
		"paste":    {"/ui/submit", "", ".editor textarea", ".editing .primary", instance},
		"resubmit": {"/ui/workflows/default/source", "Resubmit", versionField, "dialog [type=submit]", typed},
		"run now":  {"/ui/crons/default/job", "Run now", versionField, "dialog [type=submit]", typed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startServer(t, "")
			s.saveDeploy("v1")
			s.submit("default", instance("source"), named("source"))
			_, err := s.client.CreateCron(harness.Context(t), &landfallv1.CreateCronRequest{Namespace: "default", Manifest: neverDue})
			harness.Check(t, err)
			p := s.open(c.path)
			p.allow("status of 409")
			if c.opener != "" {
				p.click(".heading button", c.opener)
			}
			p.fill(c.field, c.text("wrong"))
			p.loseReply(c.button, "")
			p.loseReply(c.button, "") // A plain repeat starts nothing.
			p.fill(c.field, c.text("right"))
			p.click(c.button, "")
			p.see(".notice", arrived+"workflow")
			s.wantRuns("source dev", "wrong dev")
			p.click(c.button, "")
			p.count(c.button, 0)
			s.wantRuns("source dev", "wrong dev", "right dev")
		})
	}
}

func TestRunNowIsRefusedAfterAnEdit(t *testing.T) {
	t.Parallel()
	s := startServer(t, "")
	s.saveDeploy("v1")
	p := s.open("/ui/templates")
	p.allow("status of 409")
	p.paste(neverDue, "Create cron workflow")
	p.click(".heading button", "Run now")
	p.seeValue(versionField, "v1")
	_, err := s.client.Crons.UpdateCron(harness.Context(t), &landfallv1.UpdateCronRequest{
		Namespace: "default", Name: "job", Manifest: strings.NewReplacer("value: v1", "value: v2", "30 2", "31 2").Replace(neverDue),
	})
	harness.Check(t, err)
	p.see(".schedule", "31 2")
	p.click("dialog [type=submit]", "")
	p.see("dialog .notice", "has changed")
	s.wantRuns()
}

func TestEditorDoesNotOverwriteALaterRevision(t *testing.T) {
	t.Parallel()
	s := startServer(t, "")
	s.saveDeploy("v1")
	p := s.open(deployPage + "?revision=1")
	p.allow("status of 409")
	edited := func(from, to string) string {
		p.see(".manifest", from)
		return strings.Replace(evaluate[string](p, "document.querySelector('.manifest').textContent"), from, to, 1)
	}
	mine := edited("value: v1", "value: mine")
	s.saveDeploy("theirs")
	p.click(".bar a", "Submit")
	p.fill(".editor textarea", mine)
	p.click("button", "Save template")
	p.see(".notice", "has changed since this manifest was read")

	p.visit(deployPage)
	p.paste(edited("value: theirs", "value: both"), "Save template")
	p.seeValue(versionField, "both")
}
