package orchestrator_test

import (
	"testing"

	"google.golang.org/grpc/codes"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func TestPendingTemplatesServeOnlyADryRun(t *testing.T) {
	f := newFixture(t)
	submit := func(dryRun bool, pending ...string) error {
		_, err := f.SubmitWorkflow(t.Context(), &landfallv1.SubmitWorkflowRequest{
			Namespace: namespace, Manifest: instance("wf", "a"), DryRun: dryRun, PendingTemplates: pending,
		})
		return err
	}
	template := stored(namespace, "name: a", "first").Manifest
	f.check(submit(true, template))
	f.wantCode(submit(true), codes.InvalidArgument)
	f.wantCode(submit(true, template, loop("name: plain", 1)), codes.InvalidArgument)
	f.wantCode(submit(false, template), codes.InvalidArgument)
	f.wantWorkflows(0)
}
