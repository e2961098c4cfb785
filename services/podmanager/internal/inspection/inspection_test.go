package inspection

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/landfall-workflows/landfall/pkg/platform/trust"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// described gives a line for each condition of facts that are written as YAML.
func described(t *testing.T, text string, now time.Time) string {
	facts := Facts{Now: now}
	if err := yaml.UnmarshalStrict([]byte(text), &facts); err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, condition := range Conditions(facts) {
		lines = append(lines, strings.TrimPrefix(condition.GetSeverity().String(), "SEVERITY_")+" "+condition.GetMessage())
	}
	return strings.Join(lines, "\n")
}

// pod has a controller, and the given annotations, variables and other containers.
func pod(annotations, env, others string) string {
	return fmt.Sprintf(`pod: {metadata: {ownerReferences: [{controller: true}], annotations: {%s}}, spec: {containers: [{name: main, env: [%s]}, %s]}}`, annotations, env, others)
}

func TestEachConditionIsNamedOnlyWhereItHolds(t *testing.T) {
	const (
		byIP   = `{name: LANDFALL_COLLECTOR, value: "[fd00::1]:2747"}`
		byName = `{name: LANDFALL_COLLECTOR, value: "landfall.svc:2747"}`

		nativeSidecar = `pod: {metadata: {ownerReferences: [{controller: true}]},
  spec: {initContainers: [{name: istio-proxy, restartPolicy: Always}], containers: [{env: [` + byIP + `]}]}}`
	)
	limit := func(value string) string {
		return `namespace: {metadata: {labels: {workflows.argoproj.io/parallelism-limit: "` + value + `"}}}`
	}
	for facts, want := range map[string]string{
		`{}`:              ``,
		pod("", byIP, ""): ``,
		`namespace: {metadata: {annotations: {openshift.io/sa.scc.uid-range: 1000680000/10000}}}`: `NOTE OpenShift assigns users from 1000680000/10000.*`,
		`namespace: {metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}}`:       `NOTE the Pod Security level is restricted.*`,
		`namespace: {metadata: {labels: {pod-security.kubernetes.io/enforce: baseline}}}`:         ``,
		`limitRanges: [{metadata: {name: a}}, {metadata: {name: b}}]`:                             `NOTE .* LimitRange a and b`,
		`{isOwn: true, isGuarded: true}`:                                                          `NOTE Landfall itself runs in this namespace.*`,
		`podsPerSecond: 0.5`:                                                                      `NOTE .* allows 0.5 pods a second.*`,
		`isOwn: true`:                                                                             `WARNING .* can take its keys`,
		limit("5"):                                                                                `NOTE .* at once to 5`,
		limit("5") + "\nlabelsUnread: true":                                                       `WARNING .* is ignored, since the pod-manager may not list namespaces`,
		nativeSidecar:                                                                             `NOTE .* as a native sidecar.*`,
		limit("0"):                                                                                `NOTE .* lifts .*`,
		limit("five"):                                                                             `WARNING .* is "five", and is ignored`,
		`pod: {}`:                                                                                 `WARNING .* needs --force`,
		pod("", byName, ""):                                                                       `WARNING the pod-manager cannot resolve landfall.svc,.*`,
		pod("", byName+`, {name: LANDFALL_COLLECTOR_IPS, value: "10.0.0.1:2747"}`, ""):                                 ``,
		pod("", `{name: https_proxy, value: "http://user:password@proxy"}`, ""):                                        `NOTE steps are given an HTTP proxy; [^@]*`,
		pod(`config.linkerd.io/skip-outbound-ports: "25, 2747"`, byIP, "{name: linkerd-proxy}"):                        `NOTE a mesh adds linkerd-proxy .* 2747 goes around it`,
		pod(`config.linkerd.io/skip-outbound-ports: "2747"`, byIP, "{name: istio-proxy}"):                              `WARNING a mesh adds istio-proxy .* 2747 goes through it.*`,
		pod("", "", "") + "\nnode: {metadata: {labels: {karpenter.sh/nodepool: a, karpenter.sh/capacity-type: spot}}}": "NOTE Karpenter .*\nWARNING .* spot node.*",
		pod("", "", "") + "\nnode: {metadata: {labels: {eks.amazonaws.com/capacityType: ON_DEMAND}}}":                  ``,
	} {
		if got := described(t, facts, time.Now()); !regexp.MustCompile("^" + want + "$").MatchString(got) {
			t.Errorf("%s:\ngot  %s\nwant %s", facts, got, want)
		}
	}
}

func TestCAIsNamedWhenItsEndIsNear(t *testing.T) {
	identity, err := trust.Generate(filepath.Join(t.TempDir(), "tls"), nil)
	if err != nil {
		t.Fatal(err)
	}
	facts := pod("", `{name: LANDFALL_COLLECTOR_CA, value: "`+base64.StdEncoding.EncodeToString(identity.Authorities())+`"}`, "")
	if got := described(t, facts, time.Now()); got != "" {
		t.Errorf("a new authority: %s", got)
	}
	if got := described(t, facts, time.Now().AddDate(100, 0, 0)); !strings.HasPrefix(got, "WARNING the authority that steps trust is valid only until") {
		t.Errorf("an old authority: %q", got)
	}
}

func TestImageIsReadWithWhatWorkflowDefaultsGaveTheProbe(t *testing.T) {
	subject := &landfallv1.InspectNamespaceRequest{Namespace: "team", Image: "private"}
	probe := &corev1.Pod{Spec: corev1.PodSpec{ServiceAccountName: "steps", ImagePullSecrets: []corev1.LocalObjectReference{{Name: "login"}}}}
	if got := StepWithoutCommand(subject, probe).Spec; got.ServiceAccountName != "steps" || len(got.ImagePullSecrets) != 1 {
		t.Errorf("got the account %q and the pull secrets %v", got.ServiceAccountName, got.ImagePullSecrets)
	}
	subject.ServiceAccount = "etl"
	for _, probe := range []*corev1.Pod{probe, nil} {
		if got := StepWithoutCommand(subject, probe).Spec.ServiceAccountName; got != "etl" {
			t.Errorf("got the account %q, want the one that was asked for", got)
		}
	}
}
