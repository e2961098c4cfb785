package browser_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func TestAKeyTypedJustAsTheSearchStartsIsKept(t *testing.T) {
	p := startServer(t, "").open("/ui/workflows")
	p.see(".empty", "No workflows yet")
	p.until("the next key to be lined up", `history.replaceState = (...args) => {
		delete history.replaceState;
		history.replaceState(...args);
		setTimeout(() => document.execCommand('insertText', false, 'b'));
	}`)
	p.search("a")
	p.until("the search for both keys", `location.search === '?name=ab'`)
}

func TestWorkflowListIsLiveAndFiltersAndPages(t *testing.T) {
	t.Parallel()
	s := startServer(t, "")
	hold := testdata(t, "hold.yaml")
	p := s.open("/ui/workflows")
	p.see(".empty", "No workflows yet")
	s.submit("harbour", hold, &landfallv1.SubmitOptions{Name: "oldest", Labels: map[string]string{"team": "pilots"}})
	p.see("tbody tr", "oldest")
	for i := range 51 {
		s.submit("default", hold, named(fmt.Sprintf("run-%02d", i)))
	}
	p.see("tbody tr:first-child", "run-50")
	p.count("tbody tr", 50)
	p.click(".pager a", "Older")
	p.count("tbody tr", 2)
	p.click(".pager a", "Newer")
	p.count("tbody tr", 50)

	p.search("n-4")
	p.count("tbody tr", 10)
	p.click(".chips button", "Failed")
	p.see(".empty", "No workflow matches")
	other := s.open("/ui/workflows/default/run-42")
	other.act("Terminate")
	p.see("tbody tr:only-child", "run-42")

	p.visit("/ui/workflows?labels=team%3Dpilots")
	p.see("tbody tr:only-child", "oldest")
	p.allow("status of 400")
	p.fill("[aria-label^=Labels]", "team in (")
	p.see("[role=alert]", "label_selector")
	p.fill("[aria-label^=Labels]", "")
	p.count("tbody tr", 50)
	p.fill(".namespace input", "harbour")
	p.press(kb.Enter)
	p.see("tbody tr:only-child", "oldest")
}

func TestCronLedgerAndItsButtons(t *testing.T) {
	t.Parallel()
	p := startServer(t, "").open("/ui/crons")
	p.see(".empty", "No cron workflows")
	p.paste(testdata(t, "cron.yaml"), "Create cron workflow")
	p.count(".coming li", 6)
	// The first run waits for a person, so Forbid skips the slots after it.
	p.see(".ledger tr:has(.skipped)", "Forbid")
	p.see(".cell.running", "")
	p.act("Suspend")
	p.seeStatus("Suspended")
	p.see(".ledger tr:has(.skipped)", "suspended")
	p.act("Resume")
	p.seeStatus("Running")
	p.act("Run now")
	p.see(".heading [role=status]", "Started tides-")
	p.see(".ledger tr:has(.running)", "Manual")

	yearly := strings.NewReplacer("tides", "yearly", "@every 1s", "0 0 1 7 *", "suspend: {}", `suspend: {duration: "0"}`)
	p.paste(yearly.Replace(testdata(t, "cron.yaml")), "Create cron workflow")
	p.click(".heading button", "Backfill")
	p.fill("dialog [name=start]", "2021-01-01T00:00")
	p.fill("dialog [name=end]", "2024-01-01T00:00")
	p.confirm()
	p.see(".heading [role=status]", "Queued 3 slots")
	p.count(".cell.succeeded", 3)
	p.click(".ledger a", "yearly-")
	p.seeStatus("Succeeded")
	p.click(".bar a", "Cron workflows")
	p.count("tbody tr", 2)
}

func TestTemplateHasRevisionsAndAForm(t *testing.T) {
	t.Parallel()
	template := strings.Replace(testdata(t, "template.yaml"), "MARKUP", markup, 1)
	p := startServer(t, "").open("/ui/templates")
	p.see(".empty", "No templates")
	p.paste(strings.Replace(template, "Ahoy", "Howdy", 1), "Save template")
	p.paste(template, "Save template")
	p.see(".manifest", "Ahoy")
	p.click(".revisions a", "Revision 1")
	p.see(".manifest", "Howdy")

	p.see("form .hint", markup)
	p.count("form :invalid", 1)
	p.fill("[name='parameter:greeting']", "Ahoy")
	p.fill("[name='parameter:name']", markup)
	p.click("button", "Submit workflow")
	p.seeStatus("Succeeded")
	p.click(".stage .tabs a", "Logs")
	p.see(".log", "Ahoy "+markup+"!")
	p.count("#injected", 0)

	p.paste(strings.Replace(template, "WorkflowTemplate", "ClusterWorkflowTemplate", 1), "Save template")
	p.click(".bar a", "Templates")
	p.count("tbody tr", 2)
	p.click("tr:has(.tag) a", "greet")
	p.fill("[name=namespace]", "harbour")
	p.fill("[name='parameter:name']", "Ada")
	p.click("button", "Submit workflow")
	p.seeStatus("Succeeded")
	p.see(".crumb", "harbour")
}

func TestPastedManifestShowsItsProblemsAtTheirLines(t *testing.T) {
	t.Parallel()
	hold := testdata(t, "hold.yaml")
	p := startServer(t, "").open("/ui/submit")
	p.allow("status of 400")
	p.fill(".editor textarea", strings.Replace(hold, "onExit: tidy", "onExit: tidey", 1))
	p.click("button", "Submit workflow")
	p.count(".editor .margin i", 1)
	p.click(".problems button", "Error at line 7")
	if got := evaluate[string](p, "((e) => e.value.slice(e.selectionStart, e.selectionEnd))(document.activeElement)"); got != "  onExit: tidey" {
		t.Errorf("the line %q is selected", got)
	}
	p.fill(".editor textarea", hold)
	p.click("button", "Check")
	p.see(".status", "The manifest is valid")
	p.count(".problems", 0)
	p.click(".bar a", "Workflows")
	p.see(".empty", "No workflows yet")

	for _, example := range []string{"workflow", "template", "cron"} {
		p.visit("/ui/submit?example=" + example)
		p.click("button", "Check")
		p.see(".status", "The manifest is valid")
	}
}
