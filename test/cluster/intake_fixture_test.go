package cluster_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/argo/objectclient"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

// gitOps is a Landfall that is fed with kubectl.
type gitOps struct {
	*harness.Landfall

	t       *testing.T
	objects crd.Cluster
}

// startGitOps puts the test's namespace in place of NAMESPACE in the config.
func startGitOps(t *testing.T, setup harness.Setup) gitOps {
	t.Parallel()
	cluster := harness.NewCluster(t)
	cluster.DefineKinds(t)
	objects, err := crd.Connect("", "")
	harness.Check(t, err)
	setup.Config = strings.ReplaceAll(setup.Config, "NAMESPACE", cluster.Namespace)
	return gitOps{cluster.Start(t, setup), t, objects}
}

// These specs need no pod.
const (
	endsAtOnce = `{entrypoint: main, templates: [{name: main, suspend: {duration: "0"}}]}`
	neverEnds  = `{entrypoint: main, templates: [{name: main, suspend: {}}]}`
	yearly     = `{schedules: ["@yearly"], timezone: UTC, workflowSpec: ` + endsAtOnce + `}`
)

// object is a document with this instance ID, if that is not empty.
func object(kind, name, instance, content string) string {
	if instance != "" {
		instance = spec.LabelInstanceID + ": " + instance
	}
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: %s, labels: {%s}}\nspec: %s\n", spec.APIVersion, kind, name, instance, content)
}

func (g gitOps) kubectl(args ...string) string {
	g.t.Helper()
	return g.Kubectl(g.t, args...)
}

func (g gitOps) apply(documents ...string) {
	g.t.Helper()
	harness.Output(g.t, g.applying(documents))
}

func (g gitOps) applying(documents []string) *exec.Cmd {
	command := g.Tool(g.t, "kubectl", "apply", "-f", "-")
	command.Stdin = strings.NewReader(strings.Join(documents, ""))
	return command
}

func (g gitOps) key(kind, name string) crd.Key {
	if kind == spec.KindClusterWorkflowTemplate {
		return crd.Key{Kind: kind, Name: name}
	}
	return crd.Key{Kind: kind, Namespace: g.Namespace, Name: name}
}

// get gives nil for an object that is gone.
func (g gitOps) get(kind, name string) *unstructured.Unstructured {
	g.t.Helper()
	found, err := g.objects.Get(g.t.Context(), g.key(kind, name))
	harness.Check(g.t, err)
	return found
}

// await returns an object once its JSON has all the parts.
func (g gitOps) await(kind, name string, parts ...string) (text string) {
	g.t.Helper()
	defer func() {
		if g.t.Failed() {
			g.t.Logf("%s was last %s", name, text)
		}
	}()
	harness.Await(g.t, fmt.Sprintf("%q in %s", parts, name), func() bool {
		encoded, err := json.Marshal(g.get(kind, name))
		harness.Check(g.t, err)
		text = string(encoded)
		return hasAll(text, parts...)
	})
	return text
}

func hasAll(text string, parts ...string) bool {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return false
		}
	}
	return true
}

func (g gitOps) wantAll(text string, parts ...string) {
	g.t.Helper()
	if !hasAll(text, parts...) {
		g.t.Errorf("want all of %q in:\n%s", parts, text)
	}
}

func (g gitOps) awaitPhase(name, phase string, parts ...string) (workflow argojson.Workflow) {
	g.t.Helper()
	text := g.await(spec.KindWorkflow, name, append(parts, fmt.Sprintf("%q:%q", spec.LabelPhase, phase))...)
	harness.Check(g.t, json.Unmarshal([]byte(text), &workflow))
	return workflow
}

// run gives nil if the API has none.
func (g gitOps) run(name string) *landfallv1.Workflow {
	g.t.Helper()
	run, err := g.Client.Summary(g.t.Context(), g.Namespace, name)
	if status.Code(err) != codes.NotFound {
		harness.Check(g.t, err)
	}
	return run
}

// stored gives nil if the API has none.
func (g gitOps) stored(kind, name string) *objectclient.Stored {
	g.t.Helper()
	stored, err := objectclient.Client{API: g.Client}.Get(g.t.Context(), g.key(kind, name))
	harness.Check(g.t, err)
	return stored
}

func (g gitOps) suspended(cron string) bool {
	g.t.Helper()
	return strings.Contains(string(g.stored(spec.KindCronWorkflow, cron).Spec), `"suspend":true`)
}

func (g gitOps) until(what string, condition func() bool) {
	g.t.Helper()
	harness.Await(g.t, what, condition)
}

// part runs a subtest beside the others, on the same Landfall.
func (g gitOps) part(name string, test func(gitOps)) {
	g.t.Run(name, func(t *testing.T) {
		t.Parallel()
		test(gitOps{g.Landfall, t, g.objects})
	})
}
