package cluster_test

import (
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/test/harness"
)

func TestTheIntakeSuspendsAndResumesACronWorkflowOnlyAsItsObjectSays(t *testing.T) {
	g := startGitOps(t, harness.Setup{OneProcess: true, Config: withoutArgo})
	edit := func(fields string) {
		g.apply(object(spec.KindCronWorkflow, "job", "", "{"+fields+", workflowSpec: "+endsAtOnce+"}"))
	}
	stores := func(schedule string) {
		g.until(schedule+" to be stored", func() bool {
			stored := g.stored(spec.KindCronWorkflow, "job")
			return stored != nil && strings.Contains(string(stored.Spec), schedule)
		})
	}
	edit(`schedules: ["@yearly"]`)
	stores("@yearly")
	g.CLI(t, "cron", "suspend", "job")
	edit(`schedules: ["@monthly"]`)
	if stores("@monthly"); !g.suspended("job") {
		t.Error("an edit that says nothing of suspend resumed it")
	}
	const firing = `schedules: ["@weekly"], suspend: false`
	edit(firing)
	if stores("@weekly"); g.suspended("job") {
		t.Error("it stays suspended")
	}
	edit(`schedules: ["61 * * * *"], suspend: true`)
	if g.await(spec.KindCronWorkflow, "job", "landfall.io/refusal"); !g.suspended("job") {
		t.Error("a refused edit left it firing")
	}
	edit(firing)
	g.until("the revert to resume it", func() bool { return !g.suspended("job") })
}
