package podspec_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"google.golang.org/protobuf/testing/protocmp"
	"google.golang.org/protobuf/types/known/durationpb"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podspec"
)

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func launch(t *testing.T, spec string, patches ...string) *podmanagerv1.Launch {
	t.Helper()
	pod, err := yaml.YAMLToJSON([]byte("spec: {" + spec + "}"))
	if err != nil {
		t.Fatal(err)
	}
	return &podmanagerv1.Launch{
		Pod: pod, PodSpecPatches: patches,
		Tasks: []*executorv1.Task{{Container: "main", Role: executorv1.Role_ROLE_MAIN, CaptureResult: true}},
	}
}

const plain = "containers: [{name: main}]"

func TestBuild(t *testing.T) {
	for name, c := range map[string]struct {
		spec, main, init string
		patches          []string
		want, wantInit   string
	}{
		"patches apply in order, as YAML or JSON": {
			spec:    "containers: [{name: main, image: a}]",
			patches: []string{"hostname: one\nsubdomain: s", "", `{"hostname": "two", "containers": [{"name": "main", "tty": true}]}`},
			want:    "{hostname: two, subdomain: s, containers: [{name: main, image: a, tty: true}]}",
		},
		"a patch for wait is dropped": {
			spec: plain, patches: []string{"containers: [{name: wait, tty: true}]"}, want: plain,
		},
		"a declared container may be named wait": {
			spec: "containers: [{name: main}, {name: wait}]", want: "containers: [{name: main}, {name: wait}]",
		},
		"a patch for init goes on top of the config": {
			spec: plain + ", initContainers: [{name: own}]", init: "{image: ours, workingDir: /a}",
			patches: []string{"initContainers: [{name: init, workingDir: /b}]"},
			want:    "{" + plain + ", initContainers: [{name: own}]}", wantInit: "{image: ours, workingDir: /b}",
		},
		"defaults go under main containers only": {
			spec: "containers: [{name: main, image: own, env: [{name: B}]}, {name: side}]", main: "{image: other, tty: true, env: [{name: A}]}",
			want: "containers: [{name: main, image: own, tty: true, env: [{name: B}, {name: A}]}, {name: side}]",
		},
		"volumes stay if mounted, or added by a patch": {
			spec: "containers: [{name: main, volumeDevices: [{name: disk}]}], initContainers: [{name: i, volumeMounts: [{name: early}]}], " +
				"volumes: [{name: unused}, {name: disk}, {name: early}, {name: late}]",
			patches: []string{"containers: [{name: main, volumeMounts: [{name: late, mountPath: /l}]}]", "volumes: [{name: added}]"},
			want: "{containers: [{name: main, volumeDevices: [{name: disk}], volumeMounts: [{name: late, mountPath: /l}]}], " +
				"initContainers: [{name: i, volumeMounts: [{name: early}]}], volumes: [{name: added}, {name: disk}, {name: early}, {name: late}]}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			defaults := podspec.Defaults{Main: parse[*corev1.Container](t, c.main), Init: parse[*corev1.Container](t, c.init)}
			built, err := podspec.Build(launch(t, c.spec, c.patches...), "ns", defaults)
			if err != nil {
				t.Fatal(err)
			}
			wantInit := parse[corev1.Container](t, c.wantInit)
			wantInit.Name = "init"
			if diff := cmp.Diff(parse[corev1.PodSpec](t, c.want), built.Pod.Spec, cmpopts.EquateEmpty()) + cmp.Diff(wantInit, built.Init); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestBuildNamesWhatIsWrong(t *testing.T) {
	for want, order := range map[string]*podmanagerv1.Launch{
		"podSpecPatch cannot be applied: yaml":    launch(t, plain, "{"),
		"terminationGracePeriodSeconds":           launch(t, plain, "terminationGracePeriodSeconds: soon"),
		"merge key: name":                         launch(t, plain, "containers: [{image: a}]"),
		"podSpecPatch cannot be applied":          launch(t, plain, `{"$setElementOrder/containers": [{"name": {}}], "containers": [{"name": "main"}]}`),
		`no container "main"`:                     launch(t, plain, "containers: [{name: main, $patch: delete}]"),
		`container name "init" is Landfall's own`: launch(t, plain+", initContainers: [{name: init}]"),
		"the pod is malformed":                    {Pod: []byte("[")},
	} {
		if _, err := podspec.Build(order, "ns", podspec.Defaults{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q in it", err, want)
		}
	}
}

func TestTasksTakeTheirCommandsFromThePatchedPod(t *testing.T) {
	order := launch(t, "containers: [{name: main, command: [a]}]",
		"{terminationGracePeriodSeconds: 7, containers: [{name: main, args: [b]}, {name: side, command: [c]}, {name: unknown, args: [d]}]}")
	built, err := podspec.Build(order, "ns", podspec.Defaults{})
	if err != nil {
		t.Fatal(err)
	}
	grace := durationpb.New(7 * time.Second)
	want := []*executorv1.Task{
		{Container: "main", Role: executorv1.Role_ROLE_MAIN, CaptureResult: true, Command: []string{"a"}, Args: []string{"b"}, GracePeriod: grace},
		{Container: "side", Role: executorv1.Role_ROLE_SIDECAR, Command: []string{"c"}, GracePeriod: grace},
		{Container: "unknown", Role: executorv1.Role_ROLE_SIDECAR, GracePeriod: grace},
	}
	if diff := cmp.Diff(want, podspec.Tasks(order, built.Pod), protocmp.Transform()); diff != "" {
		t.Error(diff)
	}
}

func TestSecondNameIsValidAndOfOneAttempt(t *testing.T) {
	for _, first := range []string{"a", strings.Repeat("a", 253), strings.Repeat("a.", 126) + "a"} {
		name := podspec.SecondName(first, "one")
		if problems := validation.IsDNS1123Subdomain(name); len(problems) > 0 || name == podspec.SecondName(first, "two") {
			t.Errorf("%q: %q", name, problems)
		}
	}
}
