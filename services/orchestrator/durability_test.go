package orchestrator_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func TestATimerFiresAfterARestart(t *testing.T) {
	f := newFixture(t)
	f.submit(manifest("name: a", "", `{name: main, retryStrategy: {limit: 1, backoff: {duration: 300ms}}, container: {image: sh, command: [sh]}}`))
	f.report(ending(f.launch(), landfallv1.Cause_CAUSE_EXIT_CODE))
	f.restart()
	f.succeed(f.launch())
	f.wantEnd("a", landfallv1.Phase_PHASE_SUCCEEDED)
}

func TestReplicasShareOneRun(t *testing.T) {
	const width = 60
	f := newFixture(t)
	replicas := []*replica{f.replica}
	for f.db.Shared() && len(replicas) < 3 {
		replicas = append(replicas, f.start())
	}
	f.submit(manifest("name: a", "parallelism: 10,", fmt.Sprintf(`{name: main, steps: [[{name: each, template: pod, withSequence: {count: %d}}]]}`, width)))
	var reports errgroup.Group
	for range width {
		request := &orchestratorv1.UpdateAttemptsRequest{Snapshots: []*orchestratorv1.AttemptSnapshot{ending(f.launch(), 0)}}
		for i := range 3 { // each report goes three times
			reports.Go(func() error {
				_, err := replicas[i%len(replicas)].UpdateAttempts(t.Context(), request)
				return err
			})
		}
	}
	f.check(reports.Wait())
	if progress := f.wantEnd("a", landfallv1.Phase_PHASE_SUCCEEDED).Progress; progress.Done != width || progress.Total != width {
		t.Errorf("progress is %v", progress)
	}
}

// removeTemplates makes the engine panic on a run, since it does not expect templates to vanish.
func (f *fixture) removeTemplates(uid string) {
	f.t.Helper()
	f.check(f.db.Write(f.t.Context(), func(tx *database.Tx) error {
		return tx.Exec(`UPDATE orchestrator_manifests SET manifest = $1 WHERE run_uid = $2`, []byte("{}"), uid)
	}))
	f.restart()
}

func TestAPanicEndsItsWorkflowAlone(t *testing.T) {
	f := newFixture(t)
	broken := f.submit(loop("name: broken", 1))
	first := f.launch()
	f.submit(loop("name: healthy", 1))
	second := f.launch()
	f.removeTemplates(broken.Uid)
	f.report(ending(first, 0), ending(second, 0))
	f.wantEnd("healthy", landfallv1.Phase_PHASE_SUCCEEDED)
	workflow, nodes := f.await("broken")
	if workflow.Cause != landfallv1.Cause_CAUSE_INTERNAL || nodes["broken[0].each(0:0)"].Phase != landfallv1.Phase_PHASE_ERROR {
		t.Errorf("got %v with %v", workflow, nodes)
	}
}

func TestAPanicInARetryFailsThatRequestForGoodAndChangesNothing(t *testing.T) {
	f := newFixture(t)
	broken := f.submit(loop("name: broken", 1))
	f.report(ending(f.launch(), landfallv1.Cause_CAUSE_EXIT_CODE))
	before := f.wantEnd("broken", landfallv1.Phase_PHASE_FAILED)
	f.removeTemplates(broken.Uid)

	_, err := f.RetryWorkflow(t.Context(), &landfallv1.RetryWorkflowRequest{Namespace: namespace, Name: "broken"})
	f.wantCode(err, codes.Internal) // A client would repeat the request after Unavailable.
	if strings.Contains(err.Error(), "goroutine") {
		t.Errorf("the client was sent a stack: %v", err)
	}
	if after := f.wantEnd("broken", landfallv1.Phase_PHASE_FAILED); after.Revision != before.Revision {
		t.Errorf("the workflow has become %v", after)
	}
}

func TestStopMayBeRepeatedButNotComeAfterTheEnd(t *testing.T) {
	f := newFixture(t)
	f.submit(loop("name: open", 1))
	stop := func(name string) error {
		_, err := f.StopWorkflow(t.Context(), &landfallv1.StopWorkflowRequest{Namespace: namespace, Name: name, Message: "enough"})
		return err
	}
	f.check(stop("open"))
	f.succeed(f.launch()) // it was quicker than the order to stop it
	if message := f.wantEnd("open", landfallv1.Phase_PHASE_FAILED).Message; message != "Stopped with strategy 'Stop': enough" {
		t.Errorf("the message is %q", message)
	}
	f.check(stop("open"))
	f.submit(loop("name: ended", 0))
	f.wantCode(stop("ended"), codes.FailedPrecondition)
	f.wantCode(stop("absent"), codes.NotFound)
}
