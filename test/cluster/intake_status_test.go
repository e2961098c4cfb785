package cluster_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/test/harness"
)

// loopOf is a spec whose steps are each this suspend, so many at a time.
func loopOf(count, parallelism int, suspend string) string {
	return fmt.Sprintf(`{entrypoint: main, templates: [{name: wait, suspend: %s},
  {name: main, parallelism: %d, steps: [[{name: s, template: wait, withSequence: {count: "%d"}}]]}]}`, suspend, parallelism, count)
}

func TestProgressIsWrittenAtALimitedRateAndAnEndAtOnce(t *testing.T) {
	g := startGitOps(t, harness.Setup{OneProcess: true, Config: strings.Replace(withoutArgo, "200ms", "1h", 1)})
	const steps = 8
	g.apply(object(spec.KindWorkflow, "gates", "", loopOf(steps, 1, "{}")), object(spec.KindWorkflow, "large", "", loopOf(2000, 2000, `{duration: "0"}`)))
	g.awaitPhase("gates", "Running")
	for range steps {
		g.CLI(t, "resume", "gates")
	}
	// With no limit, there would be a write for each step, and more for the start and the end.
	if shown := g.awaitPhase("gates", "Succeeded"); shown.Generation >= steps || len(shown.Status.Nodes) < steps {
		t.Errorf("after %d writes it shows %d nodes", shown.Generation, len(shown.Status.Nodes))
	}
	if status := g.awaitPhase("large", "Succeeded", "Abridged").Status; len(status.Nodes) > 0 || status.Progress != "2000/2000" {
		t.Errorf("got %d nodes, and the progress %q", len(status.Nodes), status.Progress)
	}
}

// strictCluster stands for definitions, or policies, that do not take all of a status.
const strictCluster = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: NAMESPACE}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NAMESPACE}}
    resourceRules: [{apiGroups: [argoproj.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [workflows, cronworkflows]}]
  validations: [{expression: "!has(object.status) || object.kind == 'Workflow' && !has(object.status.nodes)"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: NAMESPACE}
spec: {policyName: NAMESPACE, validationActions: [Deny]}
`

func TestAClusterThatRefusesAStatusStillShowsTheOutcome(t *testing.T) {
	g := startGitOps(t, harness.Setup{OneProcess: true, Config: withoutArgo})
	g.apply(strings.ReplaceAll(strictCluster, "NAMESPACE", g.Namespace))
	t.Cleanup(func() { g.kubectl("delete", "validatingadmissionpolicybinding,validatingadmissionpolicy", g.Namespace) })
	g.until("the policy to apply", func() bool {
		probe := g.applying([]string{object(spec.KindCronWorkflow, "probe", "", yearly) + "status: {}\n"})
		probe.Args = append(probe.Args, "--dry-run=server")
		output, _ := probe.CombinedOutput()
		return strings.Contains(string(output), "denied request")
	})

	g.apply(object(spec.KindWorkflow, "w", "", endsAtOnce), object(spec.KindCronWorkflow, "c", "", strings.Replace(yearly, "@yearly", "never", 1)))
	g.awaitPhase("w", "Succeeded", "Kubernetes refused the whole status")
	g.await(spec.KindCronWorkflow, "c", crd.AnnotationRefusal, "is not a schedule")
	g.apply(object(spec.KindCronWorkflow, "c", "", yearly))
	g.until("the refusal to go", func() bool {
		return g.get(spec.KindCronWorkflow, "c").GetAnnotations()[crd.AnnotationRefusal] == ""
	})
}
