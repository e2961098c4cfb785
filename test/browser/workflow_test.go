package browser_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/landfall-workflows/landfall/test/harness"
)

func TestWorkflowFromSubmissionThroughFailureAndApproval(t *testing.T) {
	t.Parallel()
	gates := t.TempDir()
	open := func(gate string) { harness.Check(t, os.WriteFile(filepath.Join(gates, gate), nil, 0o600)) }
	p := startServer(t, "").open("/")
	t.Cleanup(func() { open("link"); open("finish") }) // A step outlives its server.
	p.see(".empty", "No workflows yet")
	p.paste(strings.NewReplacer("GATES", gates, "MARKUP", markup).Replace(testdata(t, "release.yaml")), "Submit workflow")

	p.seeStatus("Running")
	p.click(".box.running", "build")
	p.see(".panel .value", markup)
	p.click(".panel .tabs a", "Logs")
	p.see(".log", "note: "+markup)
	p.count("#injected", 0)
	open("link")
	p.count(".log > div", 2)
	p.miss(".log", "[32m")
	p.search("LINKING (1+")
	p.count(".log > div", 1)
	p.see(".log mark", "linking (1+")
	p.click(".panel button", "Download the whole log")

	open("finish")
	p.seeStatus("Failed")
	p.see(".box.succeeded", "build")
	p.see(".box.failed", "exit 3 · try 2")
	p.see(".box.omitted", "approve")
	p.see(".why summary", "Failed at verify")
	p.see(".why pre", "the checksum is wrong")
	p.click(".panel .tabs a", "Summary")
	p.click(".artifact button", "Download")
	if got := p.downloaded("*report.html"); got != markup+"\n" {
		t.Errorf("the artifact holds %q", got)
	}
	if got := p.downloaded("release-build-*.log"); !strings.HasPrefix(got, "note: "+markup) {
		t.Errorf("got the log %q, want the lines that the search left out too", got)
	}
	p.click(".box", "verify")
	p.count(".attempts li", 2)
	p.see(".attempts .tag", "Exit code")

	open("fixed")
	p.act("Retry")
	p.see(".box.suspended", "needs approval")
	p.click(".why button", "Review")
	p.see("dialog", "Where it goes")
	p.fill("dialog select", "production")
	p.confirm()
	p.seeStatus("Succeeded")
	p.press(kb.Escape)
	p.count(".panel", 0)

	p.click(".stage .tabs a", "Logs")
	p.see(".log > div", "shipped to production")
	p.click(".stage .tabs a", "Timeline")
	p.count("a.lane", 4)
	for _, stage := range []string{"queued", "starting", "running"} {
		p.count(".track .stage-"+stage, 3)
	}
	p.click(".stage .tabs a", "Details")
	p.see(".details .value", markup)
	p.click(".stage .tabs a", "Manifest")
	p.see(".manifest", markup)
	p.count("#injected", 0)
}

func TestButtonsOfAWorkflow(t *testing.T) {
	t.Parallel()
	s := startServer(t, "")
	s.submit("default", testdata(t, "hold.yaml"), named("first"))
	p := s.open("/ui/workflows/default/first")
	p.act("Suspend")
	p.seeStatus("Suspended")
	p.act("Stop")
	p.seeStatus("Failed")
	p.see(".box.succeeded", "on exit")

	resubmit := func() {
		before := evaluate[string](p, "document.querySelector('h1').textContent")
		p.act("Resubmit")
		p.until("another workflow", "document.querySelector('h1').textContent !== "+quote(before))
		p.see(".box.suspended", "ask")
	}
	resubmit()
	p.act("Terminate")
	p.seeStatus("Failed")
	p.count(".box", 1)

	resubmit()
	p.act("Suspend")
	p.seeStatus("Suspended")
	p.act("Resume")
	p.seeStatus("Succeeded")

	resubmit()
	p.click(".heading button", "Resume")
	p.see("dialog .field", "answer")
	p.fill("dialog [name=message]", "not today")
	p.click("dialog button", "Reject")
	p.seeStatus("Failed")
	p.see(".why", "Not today")

	p.allow("status of 404") // It may ask why, just as it deletes.
	p.act("Delete")
	p.count("tbody tr", 3)
}

func TestFormKeepsTheValuesThatItsFieldsCannotHold(t *testing.T) {
	t.Parallel()
	s := startServer(t, "")
	outputs := `[{name: lines, valueFrom: {supplied: {}, default: "a\r\nb"}}, {name: line, valueFrom: {supplied: {}, default: "c\r"}},
              {name: choice, enum: [red, green], valueFrom: {supplied: {}, default: undecided}}]`
	s.submit("default", strings.Replace(testdata(t, "hold.yaml"), "[{name: answer, valueFrom: {supplied: {}, default: none}}]", outputs, 1), named("held"))
	p := s.open("/ui/workflows/default/held")
	p.act("Resume")
	p.seeStatus("Succeeded")
	p.click(".box", "ask")
	p.count(".panel .facts dd > :is(.value, span.muted)", 3)
	got := evaluate[[]string](p, "[...document.querySelectorAll('.panel .value')].map((e) => e.textContent).sort()")
	if want := []string{"a\r\nb", "c\r", "undecided"}; !slices.Equal(got, want) {
		t.Errorf("the outputs are %q, want %q", got, want)
	}
}

func TestQuietLogIsCurrentAgainAfterARestart(t *testing.T) {
	t.Parallel()
	s := startServer(t, "")
	s.submit("default", testdata(t, "hold.yaml"), named("held"))
	p := s.open("/ui/workflows/default/held?view=logs")
	p.allow("net::ERR_")
	p.see(".logs .empty", "Nothing has been printed yet")
	s.Kill(t)
	p.see(".logs .notice", "This may be out of date")
	s.Start(t)
	p.count(".notice", 0)
}

func TestOpenWorkflowOutlivesARestartAndFollowsOthersChanges(t *testing.T) {
	t.Parallel()
	s := startServer(t, "")
	s.submit("default", testdata(t, "hold.yaml"), named("held"))
	p := s.open("/ui/workflows/default/held")
	p.allow("net::ERR_", "status of 404")
	p.see(".box.suspended", "ask")
	s.Kill(t)
	p.see(".notice", "This may be out of date")
	s.Start(t)
	p.count(".notice", 0)

	other := s.open("/ui/workflows/default/held")
	other.allow("status of 404") // It may ask why, just as it deletes.
	other.act("Terminate")
	p.seeStatus("Failed")
	other.act("Delete")
	p.see(".empty", "Not found")
}
