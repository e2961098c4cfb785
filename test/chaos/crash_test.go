package chaos

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/platform/fault"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

// The executors of the first try crash, and those of the second do not. The lease is too long to play a part.
const crashingStep = `apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {generateName: crash-}
spec:
  entrypoint: main
  arguments: {parameters: [{name: dir, value: %q}]}
  podSpecPatch: '{"containers": [{"name": "main", "env": [{"name": "%s", "value": "%s={{=1 - asInt(retries)}}"}]}]}'
  templates:
  - {name: main, metadata: {annotations: {%s: 1h}}, retryStrategy: {limit: 1, retryPolicy: OnError}, %s}`

// try is what became of one Pod node.
type try struct {
	Cause            landfallv1.Cause
	Attempts, Starts int
}

func TestAnExecutorMayCrashAtAnyPointOfItsLife(t *testing.T) {
	t.Parallel()
	const lost = landfallv1.Cause_CAUSE_EXECUTOR_LOST
	in := install(t, false, "", *seed)
	succeeded := try{Attempts: 1, Starts: 1}
	for point, want := range map[fault.Point][]try{
		fault.BeforeClaim:  {{Cause: lost, Attempts: 5}, succeeded},
		fault.AfterClaim:   {{Cause: lost, Attempts: 1}, succeeded},
		fault.BeforeReport: {{Cause: lost, Attempts: 1, Starts: 1}, succeeded},
		fault.AfterReport:  {succeeded},
	} {
		t.Run(string(point), func(t *testing.T) {
			name := in.submit(t, fmt.Sprintf(crashingStep, in.dir, fault.Variable, point, spec.AnnotationLease, container("true", "")))
			run := in.awaitSuccess(t, name)
			if diff := cmp.Diff(want, in.tries(t, run)); diff != "" {
				t.Errorf("(-want +got)\n%s\n%s", diff, describe(run))
			}
		})
	}
}

func (in *installation) submit(t *testing.T, manifest string) (name string) {
	t.Helper()
	response, err := in.client.Submit(harness.Context(t), &landfallv1.SubmitWorkflowRequest{Namespace: namespace, Manifest: manifest})
	harness.Check(t, err)
	return response.GetWorkflow().GetName()
}

func (in *installation) awaitSuccess(t *testing.T, name string) *client.Run {
	t.Helper()
	_, waitErr := in.client.Wait(harness.Context(t), namespace, name)
	run, err := in.get(harness.Context(t), name)
	harness.Check(t, err)
	if waitErr != nil || run.Workflow.GetPhase() != landfallv1.Phase_PHASE_SUCCEEDED {
		t.Fatalf("%s did not succeed (error: %v):\n%s", name, waitErr, describe(run))
	}
	return run
}

func (in *installation) tries(t *testing.T, run *client.Run) (tries []try) {
	t.Helper()
	starts, err := os.ReadFile(in.path(startsFile))
	harness.Check(t, err)
	for _, node := range run.Nodes.InOrder() {
		if node.GetType() == landfallv1.NodeType_NODE_TYPE_POD {
			tries = append(tries, try{node.GetCause(), len(node.GetAttempts()), strings.Count(string(starts), " "+node.GetId()+"\n")})
		}
	}
	return tries
}
