package orchestrator_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const onePod = `{name: main, steps: [[{name: a, template: pod}]]}`

func (f *fixture) status(name string) argojson.Status {
	f.t.Helper()
	run, err := f.client().Get(f.t.Context(), namespace, name)
	f.check(err)
	view, err := argojson.New(run.Whole())
	f.check(err)
	return view.Status
}

func TestTheEstimateIsTheLatestSuccessOfTheSameWorkInTheNamespace(t *testing.T) {
	f := newFixture(t)
	kin := func(name, label string) string {
		return manifest(fmt.Sprintf("name: %s, labels: {workflows.argoproj.io/%s: work}", name, label), "", onePod)
	}
	var last *landfallv1.Workflow
	for _, name := range []string{"older", "latest"} {
		f.submit(kin(name, "workflow-template"))
		f.succeed(f.launch())
		last = f.wantEnd(name, landfallv1.Phase_PHASE_SUCCEEDED)
	}
	f.submit(kin("failed", "workflow-template"))
	f.report(ending(f.launch(), landfallv1.Cause_CAUSE_EXIT_CODE))
	f.wantEnd("failed", landfallv1.Phase_PHASE_FAILED)

	want := last.FinishedAt.AsTime().Sub(last.StartedAt.AsTime())
	if got := f.submit(kin("next", "workflow-template")).EstimatedDuration.AsDuration(); got != want {
		t.Errorf("the estimate is %v, want %v", got, want)
	}
	if got := f.submit(kin("unrelated", "cron-workflow")).EstimatedDuration; got != nil {
		t.Errorf("other work has the estimate %v", got)
	}
	foreign, err := f.SubmitWorkflow(t.Context(), &landfallv1.SubmitWorkflowRequest{Namespace: "other", Manifest: kin("next", "workflow-template")})
	if f.check(err); foreign.Workflow.EstimatedDuration != nil {
		t.Errorf("another namespace has the estimate %v", foreign.Workflow.EstimatedDuration)
	}
}

func TestTheRunOfASlotHasAnEstimate(t *testing.T) {
	f := newFixture(t)
	f.wantVerdict(f.slot(60, 0), started)
	f.succeed(f.launch())
	f.wantEnd("cron-60", landfallv1.Phase_PHASE_SUCCEEDED)
	f.wantVerdict(f.slot(120, 0), started)
	if next, err := f.client().Summary(t.Context(), namespace, "cron-120"); next.GetEstimatedDuration() == nil {
		t.Errorf("got %v (%v)", next, err)
	}
}

func TestTheStatusHasTheStoredTemplatesThatWereCalledAsTheyWereThen(t *testing.T) {
	f := newFixture(t)
	f.save(stored(namespace, "name: early", "as-submitted"))
	f.save(stored("", "name: late", "sh"))
	f.save(stored(namespace, "name: huge", strings.Repeat("x", 1<<20)))
	f.submit(manifest("name: w", "", `{name: main, steps: [[
	  {name: a, templateRef: {name: early, template: main}}, {name: b, templateRef: {name: huge, template: pod}},
	  {name: c, templateRef: {name: "{{item}}", template: pod, clusterScope: true}, withItems: [late]}]]}`))
	for range 3 {
		f.launch()
	}
	f.save(stored(namespace, "name: early", "as-edited"))

	templates := f.status("w").StoredTemplates
	want := []string{"cluster/late/pod", "namespaced/early/main", "namespaced/early/pod"}
	if got := slices.Sorted(maps.Keys(templates)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := string(templates["namespaced/early/pod"]); !strings.Contains(got, `"image":"as-submitted"`) {
		t.Errorf("got %s", got)
	}
}

func TestTheStatusNamesVolumeClaimsUntilTheyAreDeleted(t *testing.T) {
	f := newFixture(t)
	f.submit(manifest("name: w", "volumeClaimTemplates: [{metadata: {name: work}}],", onePod))
	f.report(ending(f.launch(), landfallv1.Cause_CAUSE_EXIT_CODE))
	f.wantEnd("w", landfallv1.Phase_PHASE_FAILED)
	if got := f.status("w").VolumeClaims; len(got) != 1 || got[0].Name != "work" || got[0].PersistentVolumeClaim.ClaimName != "w-work" {
		t.Errorf("a failure leaves %v", got)
	}

	_, err := f.RetryWorkflow(t.Context(), &landfallv1.RetryWorkflowRequest{Namespace: namespace, Name: "w"})
	f.check(err)
	f.succeed(f.launch())
	f.wantEnd("w", landfallv1.Phase_PHASE_SUCCEEDED)
	if got := f.status("w").VolumeClaims; len(got) > 0 {
		t.Errorf("a success leaves %v", got)
	}
}

func TestTheStatusSaysWhereTheArtifactRepositoryCameFrom(t *testing.T) {
	f := newFixture(t)
	f.pods.configMaps.Store("stores/cold", "s3: {bucket: ice}")
	for i, test := range []struct{ fields, want string }{
		{"", `null`},
		{"archiveLogs: true,", `{"default":true,"artifactRepository":{}}`},
		{"artifactRepositoryRef: {configMap: stores, key: cold},", `{"configMap":"stores","key":"cold","namespace":"team","artifactRepository":{"s3":{"bucket":"ice"}}}`},
	} {
		name := f.submit(manifest(fmt.Sprint("name: w", i), test.fields, onePod)).Name
		f.launch()
		if got, err := json.Marshal(f.status(name).Repository); string(got) != test.want {
			t.Errorf("with %q: got %s (%v), want %s", test.fields, got, err, test.want)
		}
	}
}
