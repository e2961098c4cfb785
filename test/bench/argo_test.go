package bench_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/test/harness"
)

var argoDir = flag.String("argo", "", "a directory with Argo's workflow-controller and argoexec, to measure it too")

const argoExecutorImage = "argoproj/argoexec:bench"

// argoKinds are the objects that Argo's controller will not start without, and their scopes.
var argoKinds = map[string]string{
	"Workflow": "Namespaced", "WorkflowTemplate": "Namespaced", "ClusterWorkflowTemplate": "Cluster", "CronWorkflow": "Namespaced",
	"WorkflowTaskResult": "Namespaced", "WorkflowTaskSet": "Namespaced", "WorkflowArtifactGCTask": "Namespaced",
}

const anyShape = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]ss.argoproj.io, labels: {bench: argo}}
spec:
  group: argoproj.io
  scope: %[3]s
  names: {kind: %[1]s, plural: %[2]ss}
  versions:
    - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

// argo is Argo's controller at its best tuning, running beside the cluster for one namespace.
type argo struct{ namespace string }

// startArgo returns nil unless there is an -argo flag.
func startArgo(b *testing.B, namespace string) *argo {
	if *argoDir == "" {
		return nil
	}
	a := &argo{namespace}
	pushArgoExecutor(b)
	for kind, scope := range argoKinds {
		a.kubectl(b, fmt.Sprintf(anyShape, kind, strings.ToLower(kind), scope), "create", "-f", "-")
	}
	b.Cleanup(func() { a.kubectl(b, "", "delete", "crd", "-l", "bench=argo") })
	a.kubectl(b, "", "wait", "--for=condition=Established", "crd", "-l", "bench=argo")
	a.kubectl(b, "", "create", "configmap", "workflow-controller-configmap")
	a.kubectl(b, "", "create", "role", "reporter", "--verb=create,patch", "--resource=workflowtaskresults.argoproj.io")
	a.kubectl(b, "", "create", "rolebinding", "reporter", "--role=reporter", "--serviceaccount="+namespace+":default")

	controller := exec.CommandContext(b.Context(), filepath.Join(*argoDir, "workflow-controller"), "--namespaced", "--namespace", namespace,
		"--executor-image", argoExecutorImage, "--qps", "500", "--burst", "1000", "--loglevel", "error")
	controller.Env = append(os.Environ(), "DEFAULT_REQUEUE_TIME=100ms", "LEADER_ELECTION_DISABLE=true")
	var log bytes.Buffer
	controller.Stderr = &log
	harness.Check(b, controller.Start())
	b.Cleanup(func() {
		if _ = controller.Wait(); b.Failed() { // The end of the benchmark kills it.
			b.Logf("Argo's log:\n%s", &log)
		}
	})

	a.run(b, strings.Replace(read(b, "fanout.yaml"), `"100"`, `"1"`, 1)) // Fills its caches, and pulls its image.
	return a
}

func pushArgoExecutor(b *testing.B) {
	root := b.TempDir()
	program, err := os.ReadFile(filepath.Join(*argoDir, "argoexec"))
	harness.Check(b, err)
	harness.Check(b, os.Chmod(root, 0o755))
	harness.Check(b, os.Mkdir(filepath.Join(root, "bin"), 0o755))
	harness.Check(b, os.WriteFile(filepath.Join(root, "bin", "argoexec"), program, 0o755))
	if output, err := exec.CommandContext(b.Context(), "../testbed/push-image", root, argoExecutorImage, "--entrypoint", "argoexec").CombinedOutput(); err != nil {
		b.Fatalf("push-image: %v\n%s", err, output)
	}
}

func (a *argo) run(b *testing.B, manifest string) {
	name := strings.TrimSpace(a.kubectl(b, manifest, "create", "-f", "-", "-o", "name"))
	a.kubectl(b, "", "wait", name, "--for=jsonpath={.status.phase}=Succeeded", "--timeout="+harness.Timeout.String())
}

func (a *argo) kubectl(b *testing.B, input string, args ...string) string {
	command := exec.CommandContext(harness.Context(b), "kubectl", append(args, "--namespace", a.namespace)...)
	command.Stdin, command.Stderr = strings.NewReader(input), os.Stderr
	output, err := command.Output()
	if err != nil {
		b.Fatalf("%s: %v", command, err)
	}
	return string(output)
}
