package orchestrator_test

import (
	"encoding/json"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func (f *fixture) restrict(mode string) {
	f.config.WorkflowRestrictions.TemplateReferencing = mode
	f.restart()
}

func (f *fixture) trySubmit(document string, options *landfallv1.SubmitOptions) error {
	_, err := f.SubmitWorkflow(f.t.Context(), &landfallv1.SubmitWorkflowRequest{Namespace: namespace, Manifest: document, Options: options})
	return err
}

func (f *fixture) tryRetry(name string, parameters ...*landfallv1.Parameter) error {
	_, err := f.RetryWorkflow(f.t.Context(), &landfallv1.RetryWorkflowRequest{Namespace: namespace, Name: name, Parameters: parameters})
	return err
}

func (f *fixture) failNextStep(name string) {
	f.t.Helper()
	f.report(ending(f.launch(), landfallv1.Cause_CAUSE_EXIT_CODE))
	f.wantEnd(name, landfallv1.Phase_PHASE_FAILED)
}

func TestStrictClosesEveryWayToStartAWorkflowOfOnesOwn(t *testing.T) {
	f := newFixture(t)
	f.submit(loop("name: before", 1))
	f.failNextStep("before")
	f.restrict("Strict")
	f.save(stored(namespace, "name: approved", "image"))

	f.wantCode(f.trySubmit(loop("name: own", 1), nil), codes.InvalidArgument)
	f.wantCode(f.trySubmit(instance("a", "approved"), &landfallv1.SubmitOptions{ServiceAccount: "admin"}), codes.InvalidArgument)
	f.wantCode(f.trySubmit(instance("a", "approved"), &landfallv1.SubmitOptions{Entrypoint: "pod"}), codes.InvalidArgument)
	f.wantCode(f.tryRetry("before"), codes.FailedPrecondition)
	_, err := f.ResubmitWorkflow(t.Context(), &landfallv1.ResubmitWorkflowRequest{Namespace: namespace, Name: "before"})
	f.wantCode(err, codes.InvalidArgument)
	if verdict := f.wantVerdict(f.slot(1, orchestratorv1.Overlap_OVERLAP_UNSPECIFIED), missed); !strings.Contains(verdict.String(), "Strict") {
		t.Errorf("got %v", verdict)
	}

	f.submit(instance("a", "approved"))
	f.failNextStep("a")
	f.check(f.tryRetry("a"))
	_, err = f.ResubmitWorkflow(t.Context(), &landfallv1.ResubmitWorkflowRequest{Namespace: namespace, Name: "a"})
	f.check(err)
}

func TestSecureRefusesARetryOnceTheTemplateHasChanged(t *testing.T) {
	f := newFixture(t)
	f.restrict("Secure")
	f.save(stored(namespace, "name: approved", "old"))
	f.submit(instance("a", "approved"))
	f.failNextStep("a")
	f.check(f.tryRetry("a"))
	f.failNextStep("a")
	f.save(stored(namespace, "name: approved", "new"))
	f.wantCode(f.tryRetry("a"), codes.FailedPrecondition)
}

func TestHelperWorkflowsWorkUnderStrictAndAreNoWayRoundIt(t *testing.T) {
	f := newFixture(t)
	f.restrict("Strict")
	f.save(&landfallv1.SaveTemplateRequest{Namespace: namespace, Manifest: `{apiVersion: argoproj.io/v1alpha1, kind: WorkflowTemplate, metadata: {name: writes},
  spec: {entrypoint: main, serviceAccountName: writer, artifactGC: {strategy: OnWorkflowDeletion}, templates: [{name: main, container: {image: sh, command: [sh]},
  outputs: {artifacts: [{name: out, path: /out, s3: {endpoint: store.invalid, bucket: b, key: k}}]}}]}}`})
	f.submit(instance("litter", "writes"))
	order := f.launch()
	snapshot := ending(order, landfallv1.Cause_CAUSE_UNSPECIFIED)
	snapshot.GetEnding().Outputs = &landfallv1.Values{Artifacts: order.GetLaunch().OutputArtifacts}
	f.report(snapshot)
	f.wantEnd("litter", landfallv1.Phase_PHASE_SUCCEEDED)

	copyOut := func(change func(*spec.Workflow)) error {
		var output spec.Artifact
		f.check(json.Unmarshal([]byte(order.GetLaunch().OutputArtifacts[0].GetDefinition()), &output))
		helper := spec.CopyChore("id", "litter", "writer", output.ArtifactLocation)
		change(helper)
		document, err := json.Marshal(helper)
		f.check(err)
		return f.trySubmit(string(document), nil)
	}
	for _, change := range []func(*spec.Workflow){
		func(w *spec.Workflow) { w.Spec.ServiceAccountName = "admin" },
		func(w *spec.Workflow) { w.Spec.PodSpecPatch = "hostPID: true" },
		func(w *spec.Workflow) { w.Spec.Templates[0].Inputs.Artifacts[0].S3.Key = "other" },
		func(w *spec.Workflow) { w.Spec.Templates[0].Outputs.Artifacts[0].Stored.Key = "litter" },
		func(w *spec.Workflow) { w.Spec.Templates[0].Chore.Delete = w.Spec.Templates[0].Inputs.Artifacts },
		func(w *spec.Workflow) {
			w.Spec.Templates[0].Chore, w.Spec.Templates[0].Container = nil, &corev1.Container{Image: "sh", Command: []string{"sh"}}
		},
	} {
		if err := copyOut(change); err == nil || !strings.Contains(err.Error(), "Strict") {
			t.Errorf("a changed helper got %v", err)
		}
	}
	f.check(copyOut(func(*spec.Workflow) {}))
	f.succeed(f.launch())
	f.deleteLitter()
	f.wantChore("out")
}

// fixedImage is a template whose entrypoint has an input that it does not offer as an argument.
const fixedImage = `{apiVersion: argoproj.io/v1alpha1, kind: WorkflowTemplate, metadata: {name: approved}, spec: {entrypoint: main,
  templates: [{name: main, inputs: {parameters: [{name: image, value: fixed}]}, container: {image: "{{inputs.parameters.image}}", command: [sh]}}]}}`

var ownImage = &landfallv1.Parameter{Name: "image", Value: "mine"}

func TestOnlyStrictKeepsAnArgumentFromReplacingAFixedInput(t *testing.T) {
	f := newFixture(t)
	f.save(&landfallv1.SaveTemplateRequest{Namespace: namespace, Manifest: fixedImage})
	options := &landfallv1.SubmitOptions{Parameters: []*landfallv1.Parameter{ownImage}}
	f.check(f.trySubmit(instance("a", "approved"), options))
	if launch := f.launch().String(); !strings.Contains(launch, ownImage.Value) {
		t.Errorf("got %s", launch)
	}
	f.restrict("Strict")
	f.wantCode(f.trySubmit(instance("b", "approved"), options), codes.InvalidArgument)
}

func TestStrictRetryTakesNoParameterForAnEarlierRevision(t *testing.T) {
	f := newFixture(t)
	f.restrict("Strict")
	f.save(&landfallv1.SaveTemplateRequest{Namespace: namespace, Manifest: fixedImage})
	f.submit(instance("a", "approved"))
	f.failNextStep("a")
	f.wantCode(f.tryRetry("a", ownImage), codes.FailedPrecondition)
	f.save(stored(namespace, "name: approved", "no-input"))
	f.wantCode(f.tryRetry("a", ownImage), codes.FailedPrecondition)
	f.check(f.tryRetry("a"))
}
