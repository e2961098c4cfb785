package orchestrator_test

import (
	"encoding/json"
	"fmt"
	"path"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/landfall-workflows/landfall/pkg/artifact/storekey"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

const (
	plain = `{name: f, path: /f}`
	// everyKind has two outputs that last, and three that do not.
	everyKind = plain + `, {name: never, path: /f, artifactGC: {strategy: Never}},
	  {name: named, path: /f, landfall: {key: "{{workflow.uid}}/{{pod.name}}/named.tgz"}},
	  {name: collected, path: /f, s3: {key: "mine/{{pod.name}}"}, artifactGC: {strategy: OnWorkflowDeletion}}`
	thenPod = `{name: main, steps: [[{name: a, template: make}], [{name: b, template: pod}]]}, `
)

func TestDeletingAWorkflowFreesAllButItsLastingOutputs(t *testing.T) {
	f := newStoreFixture(newFixture(t))
	keys := f.make("a", "archiveLogs: true,", everyKind)
	f.submit(manifest("name: b", "", maker("main", `archiveLocation: {landfall: {key: "{{workflow.uid}}/{{pod.name}}"}},`, plain)))
	f.store()
	f.ahead = 1000 * 24 * time.Hour
	f.wantFreed()
	f.remove("a", "b")
	f.wantFreed(keys["f"], keys["main-logs"], keys["collected"])
	f.wantFreed()
}

func TestArtifactAgeCountsFromTheEndAndARetryStopsIt(t *testing.T) {
	f := newStoreFixture(newFixture(t))
	f.finder.Age = time.Hour
	f.submit(manifest("name: a", "", thenPod+maker("make", "", everyKind)))
	key := f.store()["f"]
	f.ahead = 2 * time.Hour
	f.wantFreed()

	f.report(ending(f.launch(), landfallv1.Cause_CAUSE_EXIT_CODE))
	f.ahead = 0
	f.wantFreed()
	f.submit(waiter("reader", reading(key)))
	f.ahead = 2 * time.Hour
	f.wantFreed()

	_, err := f.RetryWorkflow(t.Context(), &landfallv1.RetryWorkflowRequest{Namespace: namespace, Name: "a"})
	f.check(err)
	f.remove("reader")
	f.wantFreed()
	f.succeed(f.launch())
	f.wantFreed(key)
}

func TestAWorkflowKeepsWhatItNamesBeforeAnyStepHasUsedIt(t *testing.T) {
	f := newStoreFixture(newFixture(t))
	for name, arguments := range map[string]func(key string) string{
		"the key":     reading,
		"a part":      func(key string) string { return reading(key + "/a b") },
		"a directory": func(key string) string { return reading("/" + path.Dir(key) + "/") },
		"only a key":  func(key string) string { return `artifacts: [{name: in, s3: {key: ` + key + `}}]` },
		"a tag": func(key string) string {
			return `parameters: [{name: k, value: ` + key + `}], ` + reading("{{workflow.parameters.k}}")
		},
	} {
		for _, output := range []string{plain, `{name: f, path: /f, landfall: {key: mine/f}, artifactGC: {strategy: OnWorkflowDeletion}}`} {
			t.Log(name, "of", output)
			key := f.make("maker", "", output)["f"]
			f.submit(waiter("reader", arguments(key)))
			f.remove("maker")
			f.wantFreed()
			f.remove("reader")
			f.wantFreed(key)
		}
	}
}

func TestAReferenceKeepsNoNeighbour(t *testing.T) {
	f := newStoreFixture(newFixture(t))
	keys := f.make("maker", "", `{name: a, path: /f, archive: {none: {}}}, {name: b, path: /f0, archive: {none: {}}}, {name: c, path: /f.x, archive: {none: {}}}`)
	f.submit(waiter("reader", `parameters: [{name: k, value: `+keys["a"]+`}]`))
	f.remove("maker")
	f.wantFreed(keys["b"], keys["c"])
}

func TestOutputsOfLostAttemptsGoWithTheirWorkflow(t *testing.T) {
	f := newStoreFixture(newFixture(t))
	f.submit(manifest("name: a", "", maker("main", "", plain)))
	lost := f.launch()
	f.report(ending(lost, landfallv1.Cause_CAUSE_NODE_LOST))
	_, err := f.RetryWorkflow(t.Context(), &landfallv1.RetryWorkflowRequest{Namespace: namespace, Name: "a"})
	f.check(err)
	unreported := f.launch()
	f.remove("a")
	f.wantFreed(f.keysOf(lost)["f"], f.keysOf(unreported)["f"])
}

func TestAnInterruptedCopyLeavesNothing(t *testing.T) {
	f := newStoreFixture(newFixture(t))
	helper := spec.CopyChore("x", "owner", "", spec.ArtifactLocation{GCS: &spec.GCSArtifact{Bucket: "b", Key: "k"}})
	document, err := json.Marshal(helper)
	f.check(err)
	f.submit(string(document))
	f.launch()
	f.remove(helper.Name)
	f.wantFreed(helper.Name)
}

func TestAMemoizedResultAndTheRunsThatHitItKeepItsFiles(t *testing.T) {
	f := newStoreFixture(newFixture(t))
	f.finder.Age = 24 * time.Hour
	memoized := func(name string) {
		f.submit(manifest("name: "+name, "artifactGC: {strategy: OnWorkflowCompletion},", maker("main", "memoize: {key: k, cache: {configMap: {name: c}}},", plain)))
	}
	forgetMemos := func() {
		f.check(f.db.Write(t.Context(), func(tx *database.Tx) error { return store.ForgetMemos(tx, time.Now().Add(time.Hour)) }))
	}
	memoized("first")
	key := f.store()["f"]
	f.wantFreed()
	f.remove("first")
	f.wantFreed()
	memoized("hit")
	f.wantEnd("hit", landfallv1.Phase_PHASE_SUCCEEDED)
	forgetMemos()
	f.wantFreed()
	f.remove("hit")
	f.wantFreed(key)

	memoized("replaced")
	key = f.store()["f"]
	f.ahead += 48 * time.Hour
	f.wantFreed()
	f.exec(`UPDATE orchestrator_memos SET created_at = 1`)
	memoized("replacing")
	newer := f.store()["f"]
	f.wantFreed(key)
	forgetMemos()
	f.wantFreed(newer)
}

func TestAMemoizedResubmissionKeepsWhatItCarriesOver(t *testing.T) {
	f := newStoreFixture(newFixture(t))
	f.submit(manifest("name: a", "suspend: true,", thenPod+maker("make", "", plain)))
	resume := func(name string) {
		_, err := f.ResumeWorkflow(t.Context(), &landfallv1.ResumeWorkflowRequest{Namespace: namespace, Name: name})
		f.check(err)
	}
	resume("a")
	key := f.store()["f"]
	f.report(ending(f.launch(), landfallv1.Cause_CAUSE_EXIT_CODE))
	again, err := f.ResubmitWorkflow(t.Context(), &landfallv1.ResubmitWorkflowRequest{Namespace: namespace, Name: "a", Memoized: true})
	f.check(err)
	f.remove("a")
	f.wantFreed()
	resume(again.Workflow.Name)
	f.succeed(f.launch())
	f.wantEnd(again.Workflow.Name, landfallv1.Phase_PHASE_SUCCEEDED)
	f.wantFreed()
	f.remove(again.Workflow.Name)
	f.wantFreed(key)
}

// However long it was held up, and so whatever has been freed since it read the run.
func TestAResubmissionIsRefusedIfItsSourceHasGoneByTheTimeItIsStored(t *testing.T) {
	f := newStoreFixture(newFixture(t))
	f.runToFailure("name: a", "")
	const trigger, deletion = `CREATE TRIGGER overtake AFTER INSERT ON orchestrator_runs `, `DELETE FROM orchestrator_runs WHERE name = 'a';`
	if onSQLite := f.db.ForUpdate() == ""; onSQLite {
		f.exec(trigger + `BEGIN ` + deletion + ` END`)
	} else {
		f.exec(`CREATE FUNCTION overtake() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN `+strings.ReplaceAll(deletion, "'", "''")+` RETURN NULL; END'`,
			trigger+`EXECUTE FUNCTION overtake()`)
	}
	_, err := f.ResubmitWorkflow(t.Context(), &landfallv1.ResubmitWorkflowRequest{Namespace: namespace, Name: "a", Memoized: true})
	f.wantCode(err, codes.NotFound)
}

func TestArtifactGCWaitsForOtherWorkflowsButNotForItsOwn(t *testing.T) {
	f := newStoreFixture(newFixture(t))
	const early, named = "artifactGC: {strategy: OnWorkflowCompletion}, ", `{name: named, path: /f, landfall: {key: parts/one}}`
	for _, name := range []string{"monday", "tuesday"} {
		keys := f.make(name, early+"arguments: {"+reading("parts")+"},", plain+", "+named)
		if name == "monday" {
			f.wantFreed(keys["f"], "parts/one")
			continue
		}
		f.submit(waiter("reader", reading("parts/one")))
		f.wantFreed(keys["f"])
	}
	f.remove("reader")
	f.wantFreed("parts/one")
	if len(f.pods.launches) > 0 {
		t.Errorf("a pod was launched for it: %v", f.launch())
	}
}

func TestTheLastWorkflowToWriteANamedKeyDecidesWhetherItLasts(t *testing.T) {
	f := newStoreFixture(newFixture(t))
	const collected, named = "artifactGC: {strategy: OnWorkflowDeletion},", `{name: f, path: /f, landfall: {key: model}}`
	f.make("old", collected, named)
	f.make("new", "", named)
	f.remove("old", "new")
	f.wantFreed()
	f.make("newest", collected, named)
	f.remove("newest")
	f.wantFreed("model")
}

func TestAnUploadStaysForItsTimeAndWhileAnythingNamesIt(t *testing.T) {
	f := newStoreFixture(newFixture(t))
	unused, ofRun, ofTemplate := storekey.NewUpload(namespace, "f"), storekey.NewUpload(namespace, "f"), storekey.NewUpload(namespace, "my file")
	for _, key := range []string{unused, ofRun, ofTemplate} {
		f.upload(key, time.Hour)
		f.upload(key, time.Second) // A message that was overtaken.
	}
	f.submit(waiter("reader", reading(ofRun)))
	f.save(&landfallv1.SaveTemplateRequest{Manifest: strings.NewReplacer("kind: Workflow", "kind: ClusterWorkflowTemplate").Replace(waiter("t", reading(ofTemplate)))})
	f.wantFreed()
	f.ahead = time.Hour
	f.wantFreed(unused)
	f.remove("reader")
	f.wantFreed(ofRun)
	_, err := landfallv1.NewTemplateServiceClient(f.conn).DeleteTemplate(t.Context(), &landfallv1.DeleteTemplateRequest{Name: "t"})
	f.check(err)
	f.wantFreed(ofTemplate)
}

func TestCronWorkflowsAndDefaultsKeepTheUploadsThatTheyName(t *testing.T) {
	base := newFixture(t)
	unused, ofDefaults := storekey.NewUpload(namespace, "f"), storekey.NewUpload(namespace, "f")
	base.check(json.Unmarshal(fmt.Appendf(nil, `{"workflowDefaults": {"spec": {"arguments": {"parameters": [{"name": "k", "value": %q}]}}}}`, ofDefaults), &base.config))
	base.restart()
	f := newStoreFixture(base)
	for _, key := range []string{unused, ofDefaults, cronUpload} {
		f.upload(key, -time.Hour)
	}
	response, err := f.client().TakeUnusedArtifacts(t.Context(), &orchestratorv1.TakeUnusedArtifactsRequest{Installation: f.db.ID()})
	f.check(err)
	f.wantKeys(response.Artifacts, unused)
}

func TestAnArtifactIsCheckedAgainUntilItsDeletionIsConfirmed(t *testing.T) {
	f := newStoreFixture(newFixture(t))
	key := f.make("a", "", plain)["f"]
	f.remove("a")
	stale := f.take()
	f.wantKeys(stale, key)
	f.submit(waiter("late", reading(key)))
	f.wantFreed()
	f.forget(stale)
	f.remove("late")
	f.wantFreed(key)
}

func TestACopyOfTheDatabaseFreesOnlyItsOwnFilesInASharedStore(t *testing.T) {
	f := newStoreFixture(newFixture(t))
	f.make("original", "", plain)
	private := f.make("private", "", plain)["f"]
	f.finder.Installation = "copy"
	f.wantFreed()
	own := f.make("own", "", plain)["f"]
	f.remove("original", "own")
	f.wantFreed(own)
	f.finder.PrivateStore = true
	f.remove("private")
	f.wantFreed(private)
}

func TestWhatWasStoredBeforeReferencesWereIsKeptAndFreedAlike(t *testing.T) {
	f := newStoreFixture(newFixture(t))
	upload := storekey.NewUpload(namespace, "f")
	f.submit(manifest("name: old", "archiveLogs: true,", maker("main", "retryStrategy: {limit: 1, retryPolicy: Always},", everyKind)))
	order := f.launch()
	f.report(ending(order, landfallv1.Cause_CAUSE_NODE_LOST))
	lost, keys := f.keysOf(order), f.store()
	f.submit(manifest("name: memoized", "", maker("main", "memoize: {key: k, cache: {configMap: {name: c}}},", plain)))
	f.store()
	f.submit(manifest("name: retried", "", maker("main", "", plain)))
	order = f.launch()
	f.report(ending(order, landfallv1.Cause_CAUSE_EXIT_CODE))
	_, err := f.RetryWorkflow(t.Context(), &landfallv1.RetryWorkflowRequest{Namespace: namespace, Name: "retried"})
	f.check(err)
	failed, retried := f.keysOf(order)["f"], f.store()["f"]
	f.submit(waiter("uploaded", reading(upload)))
	// More than one search's worth comes before the one that matters.
	for i := range 40 {
		f.submit(waiter(fmt.Sprint("other", i), ""))
	}
	f.submit(waiter("reader", reading(keys["f"])))
	f.exec(`DELETE FROM orchestrator_artifacts`, `DELETE FROM orchestrator_references`, `UPDATE orchestrator_runs SET searched = FALSE`)

	f.remove("old")
	f.wantFreed(lost["f"], lost["main-logs"], keys["main-logs"], keys["collected"])
	f.remove("reader", "memoized", "uploaded", "retried")
	f.wantFreed(keys["f"], failed, retried)
	f.ahead = storekey.UploadAge
	f.wantFreed(upload)
}
