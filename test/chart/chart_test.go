// Package chart_test checks what the chart renders, and what it refuses. It needs Helm, and no cluster.
package chart_test

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

var chart = cmp.Or(os.Getenv("LANDFALL_TEST_SOURCE"), "../..") + "/deploy/chart"

const production = `
split: true
database: {secret: db}
config:
  artifactStore: {s3: {bucket: b, accessKeySecret: {name: keys, key: id}, secretKeySecret: {name: keys, key: secret}}}
  intake: {namespaces: [team], clusterTemplates: true}
`

func helm(t *testing.T, values string, args ...string) (string, error) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "helm", append(args, chart, "--namespace", "landfall", "--values", "-")...)
	command.Stdin = strings.NewReader(values)
	output, err := command.CombinedOutput()
	if errors.Is(err, exec.ErrNotFound) && os.Getenv("CI") != "true" {
		t.Skip("no helm: put it on the PATH, or run `make test-cluster`")
	}
	return string(output), err
}

type rendered string

func render(t *testing.T, values string, flags ...string) rendered {
	t.Helper()
	t.Parallel()
	output, err := helm(t, values, append([]string{"template", "landfall"}, flags...)...)
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return rendered(output)
}

// objects gives those of some kinds by name, and fails on a field that Kubernetes does not have.
func objects[T any](t *testing.T, r rendered, kinds ...string) map[string]T {
	t.Helper()
	found := map[string]T{}
	for document := range strings.SplitSeq(string(r), "\n---\n") {
		var header metav1.PartialObjectMetadata
		var object T
		err := yaml.Unmarshal([]byte(document), &header)
		if err == nil && slices.Contains(kinds, header.Kind) {
			err = yaml.UnmarshalStrict([]byte(document), &object)
			found[header.Name] = object
		}
		if err != nil {
			t.Fatalf("%v in\n%s", err, document)
		}
	}
	return found
}

func want(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func TestEachServiceGetsOnlyWhatItUses(t *testing.T) {
	r := render(t, production+"api: {tlsSecret: public}")
	holders := map[string][]string{}
	for name, deployment := range objects[appsv1.Deployment](t, r, "Deployment") {
		pod, service := deployment.Spec.Template.Spec, strings.TrimPrefix(name, "landfall-")
		if *pod.AutomountServiceAccountToken {
			holders["token"] = append(holders["token"], service)
		}
		for _, volume := range pod.Volumes {
			if volume.Secret != nil {
				holders[volume.Secret.SecretName] = append(holders[volume.Secret.SecretName], service)
			}
		}
		for _, variable := range pod.Containers[0].Env {
			holders[variable.Name] = append(holders[variable.Name], service)
		}
	}
	want(t, "a token", holders["token"], "gateway", "intake", "pod-manager")
	want(t, "the bucket's keys", holders["keys"], "collector")
	want(t, "the API's key", holders["public"], "gateway")
	want(t, "the CA's key", holders["landfall-ca-key"])
	want(t, "the services' key", holders["landfall-certificate"], "collector", "gateway", "intake", "orchestrator", "scheduler")
	want(t, "the database", holders["LANDFALL_DATABASE"], "collector", "orchestrator", "pod-manager", "scheduler")

	var grants []string
	for name, binding := range objects[rbacv1.RoleBinding](t, r, "RoleBinding", "ClusterRoleBinding") {
		grants = append(grants, binding.Subjects[0].Name+" has "+binding.Namespace+"/"+name)
	}
	want(t, "grants", grants, "landfall-gateway has /landfall-gateway",
		"landfall-intake has /landfall-intake-cluster", "landfall-intake has team/landfall-intake",
		"landfall-pod-manager has /landfall-pod-manager", "landfall-pod-manager has /landfall-pod-manager-cluster",
		"landfall-pod-manager has landfall/landfall-certificates")
}

func TestPeerPortsAreOpenOnlyToTheirCallers(t *testing.T) {
	policies := objects[networkingv1.NetworkPolicy](t, render(t, production+"metrics: {enabled: false}"), "NetworkPolicy")
	rules := policies["landfall-pod-manager"].Spec.Ingress
	if len(rules) != 1 || len(rules[0].From) != 1 || rules[0].Ports[0].Port.IntValue() != 2747 {
		t.Fatalf("the pod-manager's rules are %v", rules)
	}
	want(t, "its callers", rules[0].From[0].PodSelector.MatchExpressions[0].Values, "orchestrator")
	if intake, found := policies["landfall-intake"]; !found || len(intake.Spec.Ingress) > 0 {
		t.Errorf("the intake's policy is %v", intake)
	}
}

func TestOneNamespaceWithoutTheClustersTokensNeedsNothingClusterWide(t *testing.T) {
	r := render(t, "config: {namespace: team, auth: {kubernetes: null, oidc: {issuer: x}}}")
	if strings.Contains(string(r), "kind: Cluster") || objects[rbacv1.Role](t, r, "Role")["landfall-pod-manager"].Namespace != "team" {
		t.Errorf("got\n%s", r)
	}
}

func TestSettingsOfOneServiceGoOnTopOfThoseOfAll(t *testing.T) {
	r := render(t, production+`
pods: {env: {OTEL_BSP_MAX_QUEUE_SIZE: 1000000, OTEL_SERVICE_NAME: "a: \"b\""}}
services: {gateway: {replicas: 3, env: {OTEL_SERVICE_NAME: {fieldRef: {fieldPath: metadata.name}}}}}`)
	deployments := objects[appsv1.Deployment](t, r, "Deployment")
	gateway, intake := deployments["landfall-gateway"].Spec, deployments["landfall-intake"].Spec
	if env := gateway.Template.Spec.Containers[0].Env; *gateway.Replicas != 3 || env[0].Value != "1000000" || env[1].ValueFrom.FieldRef == nil {
		t.Errorf("the gateway has %d replicas and %v", *gateway.Replicas, env)
	}
	if env := intake.Template.Spec.Containers[0].Env; *intake.Replicas != 2 || env[1] != (corev1.EnvVar{Name: "OTEL_SERVICE_NAME", Value: `a: "b"`}) {
		t.Errorf("the intake has %d replicas and %v", *intake.Replicas, env)
	}
}

func TestInvalidValuesAreRefusedWithTheirCause(t *testing.T) {
	for values, cause := range map[string]string{
		"splitt: true":                          "splitt",
		"log: {level: loud}":                    "level",
		"split: true":                           "set database.secret",
		"{split: true, database: {secret: db}}": "set config.artifactStore",
		"config: {auth: null}":                  "set config.auth",
		"services: {gateway: {replicas: 3}}":    "only with split",
		production + "services: {gatway: {}}":   "gatway",
		production + "restore: true":            "pg_restore",

		"{split: true, database: {secret: db}, config: {artifactStore: {secretsFolder: /keys}}}": "set config.artifactStore",
	} {
		if output, err := helm(t, values, "template", "landfall"); err == nil || !strings.Contains(output, cause) {
			t.Errorf("for %s got %v, and not %q:\n%s", values, err, cause, output)
		}
	}
}

func TestHelmFindsNoProblemWithEveryOptionOn(t *testing.T) {
	const options = `
metrics: {podMonitor: {enabled: true}}
tls: {existingSecret: own}
image: {pullSecrets: [pull]}
networkPolicy: {egress: [{ports: [{port: 443}]}], lockedNamespaces: [team], from: {api: [{podSelector: {}}]}}`
	for _, values := range []string{"restore: true" + options, production + options} {
		if output, err := helm(t, values, "lint", "--strict"); err != nil {
			t.Errorf("%v\n%s", err, output)
		}
	}
}
