package cluster_test

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

func TestKubernetesTokensHaveThePermissionsOfTheirArgoRoles(t *testing.T) {
	t.Parallel()
	l := harness.NewCluster(t).Start(t, harness.Setup{OneProcess: true, Config: "auth: {kubernetes: {}}"})
	workflows := func(verbs ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{APIGroups: []string{"argoproj.io"}, Resources: []string{"workflows"}, Verbs: verbs}
	}
	onlyOne := workflows("get")
	onlyOne.ResourceNames = []string{"signed"}
	tokens := []string{
		l.TokenFor(t, "runner", workflows("create", "get", "list", "watch"), rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"pods/log"}, Verbs: []string{"get"}}),
		l.TokenFor(t, "reader", onlyOne), "not-a-token-of-the-cluster",
	}
	runner, reader, unknown := dialAs(t, l, tokens[0]), dialAs(t, l, tokens[1]), dialAs(t, l, tokens[2])
	l.Client = runner
	l.Submit(t, `{apiVersion: argoproj.io/v1alpha1, kind: Workflow, metadata: {name: signed},
  spec: {entrypoint: main, templates: [{name: main, container: {image: busybox, command: [sh, -c, "echo hello; exit 1"]}}]}}`)
	run := l.Wait(t, "signed", landfallv1.Phase_PHASE_FAILED)
	if got := run.Workflow.GetLabels()[spec.LabelCreator]; got != "system-serviceaccount-"+l.Namespace+"-runner" {
		t.Errorf("the creator is %q", got)
	}
	l.AwaitLine(t, "signed", "hello")

	ctx := harness.Context(t)
	get := func(c *client.Client, namespace, name string) error { return failure(c.Get(ctx, namespace, name)) }
	for want, failures := range map[codes.Code][]error{
		codes.OK:              {get(reader, l.Namespace, "signed")},
		codes.Unauthenticated: {get(unknown, l.Namespace, "signed")},
		codes.PermissionDenied: {
			get(reader, l.Namespace, "another"), get(reader, l.Namespace, client.Latest), get(runner, "default", "signed"),
			failure(runner.Workflows.ListWorkflows(ctx, &landfallv1.ListWorkflowsRequest{})),
			failure(runner.Workflows.DeleteWorkflow(ctx, &landfallv1.DeleteWorkflowRequest{Namespace: l.Namespace, Name: "signed"})),
			failure(runner.Crons.ListCrons(ctx, &landfallv1.ListCronsRequest{Namespace: l.Namespace})),
		},
	} {
		for i, err := range failures {
			if status.Code(err) != want {
				t.Errorf("call %d: got %v, want %v", i, err, want)
			}
		}
	}
	for token, wantLines := range map[string]bool{tokens[0]: true, tokens[1]: false} {
		why, err := dialAs(t, l, token).Explain(ctx, l.Namespace, "signed", 0)
		if harness.Check(t, err); (len(why.GetFailures().GetFirst()[0].GetLastLines()) > 0) != wantLines {
			t.Errorf("with the permission for pods/log being %v, got %v", wantLines, why.GetFailures())
		}
	}
	for _, token := range tokens {
		if strings.Contains(l.Process("gateway").Log(t), token) {
			t.Error("the server's log has a token")
		}
	}
}

func failure[T any](_ T, err error) error { return err }

func dialAs(t *testing.T, l *harness.Landfall, token string) *client.Client {
	c, err := client.Credentials{Token: token}.Dial(l.Address)
	harness.Check(t, err)
	t.Cleanup(func() { c.Close() })
	return c
}

func TestWorkflowThatNamesAnotherNamespaceStaysInItsOwnAndShowsNoSecret(t *testing.T) {
	t.Parallel()
	l, other := harness.NewCluster(t).Start(t, harness.Setup{OneProcess: true, Flags: []string{"--log-level", "debug"}}), harness.NewCluster(t)
	ctx := harness.Context(t)
	const password = "correct-horse-battery"
	harness.Check(t, failure(l.Core.Secrets(l.Namespace).Create(ctx,
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "own"}, StringData: map[string]string{"password": password}}, metav1.CreateOptions{})))
	name := l.Submit(t, fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Workflow, metadata: {name: wanderer}, spec: {
  entrypoint: main, podSpecPatch: "{namespace: %[1]s, metadata: {namespace: %[1]s}}", imagePullSecrets: [{name: own}],
  volumeClaimGC: {strategy: OnWorkflowSuccess},
  volumeClaimTemplates: [{metadata: {name: work, namespace: %[1]s}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}],
  templates: [{name: main, container: {image: busybox, command: [sh, -c, 'echo ${#PASSWORD}; exit 1'],
    env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: own, key: password}}}]}}]}}`, other.Namespace))
	l.Wait(t, name, landfallv1.Phase_PHASE_FAILED)
	l.AwaitLine(t, name, fmt.Sprint(len(password)))

	for namespace, want := range map[*harness.Cluster]int{l.Cluster: 1, other: 0} {
		claims, err := l.Core.PersistentVolumeClaims(namespace.Namespace).List(ctx, metav1.ListOptions{})
		harness.Check(t, err)
		if pods := namespace.Pods(t, name); len(pods) != want || len(claims.Items) != want {
			t.Errorf("%s has %d pods and %d claims, want %d of each", namespace.Namespace, len(pods), len(claims.Items), want)
		}
	}
	shown := l.Process("gateway").Log(t) + l.CLI(t, "get", name, "-o", "json") + l.CLI(t, "why", name)
	secrets := []string{password}
	for _, variable := range l.Pods(t, name)[0].Spec.Containers[0].Env {
		if variable.Name == startup.EnvToken {
			secrets = append(secrets, variable.Value)
		}
	}
	if len(secrets) != 2 || strings.Contains(shown, secrets[0]) || strings.Contains(shown, secrets[1]) {
		t.Errorf("one of %q is in:\n%s", secrets, shown)
	}
}
