package browser_test

import (
	"strings"
	"testing"
)

func TestAnArchivedWorkflowOpensThoughAnotherHasItsName(t *testing.T) {
	t.Parallel()
	s := startServer(t, "persistence: {archive: true}")
	s.submit("default", `{apiVersion: argoproj.io/v1alpha1, kind: Workflow, metadata: {name: job}, spec: {entrypoint: main,
		ttlStrategy: {secondsAfterCompletion: 0}, templates: [{name: main, container: {image: alpine, command: [sh, -c, "echo low tide; exit 3"]}}]}}`, nil)
	s.wait("job")
	p := s.open("/ui/workflows")
	p.see(".empty", "No workflows yet")
	s.submit("default", testdata(t, "hold.yaml"), named("job"))
	p.click(".chips button", "With archived")
	p.count("tbody tr", 2)
	p.click("tr:has(.tag) a", "job")
	p.seeStatus("Failed")
	p.see(".stage header", "Archived")
	p.see(".why", "low tide")
	p.click(".stage .tabs a", "Logs")
	p.see(".log", "low tide")
	p.click(".stage .tabs a", "Manifest")
	p.see(".manifest", "exit 3")
	p.act("Delete for good")
	p.click(".chips button", "With archived")
	p.until("the archive to be listed", `location.search.includes('archived')`)
	p.see("tbody tr:only-child:not(:has(.tag, .failed))", "job")
}

func TestMissedSlotsShowOnACronWorkflowAndInTheList(t *testing.T) {
	t.Parallel()
	p := startServer(t, "").open("/ui/crons")
	undecidable := strings.Replace(testdata(t, "cron.yaml"), "\nspec:\n", "\nspec:\n  when: '{{= cronworkflow.failed }}'\n", 1)
	p.paste(undecidable, "Create cron workflow")
	p.see(".notice", "Backfill runs missed slots")
	p.click(".bar a", "Cron workflows")
	p.see(".counts [title$=missed]", "")
}
