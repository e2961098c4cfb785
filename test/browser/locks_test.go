package browser_test

import (
	"testing"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

func TestAWaiterShowsWhoHoldsItsLockAsThatChanges(t *testing.T) {
	t.Parallel()
	const manifest = `{apiVersion: argoproj.io/v1alpha1, kind: Workflow, metadata: {name: any},
  spec: {entrypoint: main, synchronization: {mutexes: [{name: m}]}, templates: [{name: main, suspend: {}}]}}`
	s := startServer(t, "")
	for _, name := range []string{"first", "second", "third"} {
		s.submit("default", manifest, named(name))
	}
	p := s.open("/ui/workflows/default/third")
	p.see(".why li", "Held by first")
	_, err := s.client.Workflows.DeleteWorkflow(harness.Context(t), &landfallv1.DeleteWorkflowRequest{Namespace: "default", Name: "first"})
	harness.Check(t, err)
	p.see(".why li", "Held by second")
}
