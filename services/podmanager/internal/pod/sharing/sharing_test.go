package sharing

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podspec"
)

func parse(t *testing.T, text string) *corev1.Pod {
	t.Helper()
	pod := new(corev1.Pod)
	if err := yaml.UnmarshalStrict([]byte(text), pod); err != nil {
		t.Fatal(err)
	}
	return pod
}

func TestOnlyStepsThatWouldWorkTheSameMayShareAPod(t *testing.T) {
	const (
		work    = "volumeMounts: [{name: work, mountPath: /work}]"
		nonRoot = "securityContext: {runAsUser: 1000}"
	)
	for _, c := range []struct {
		spec, input string
		want        bool
	}{
		{"containers: [{env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}]", "/in", true},
		{"containers: [{}, {}]", "", false},
		{"containers: [{}], initContainers: [{}]", "", false},
		{"containers: [{}], activeDeadlineSeconds: 5", "", false},
		{"containers: [{lifecycle: {}}]", "", false},
		{"containers: [{livenessProbe: {}}]", "", false},
		{"containers: [{stdin: true}]", "", false},
		{"containers: [{volumeMounts: [{subPathExpr: $(A)}]}]", "", false},
		{"containers: [{}], volumes: [{downwardAPI: {items: [{fieldRef: {fieldPath: metadata.annotations}}]}}]", "", false},
		{"containers: [{}], os: {name: windows}, securityContext: {windowsOptions: {hostProcess: true}}", "", false},
		{"containers: [{}]", "relative", false},
		{"containers: [{}], " + nonRoot, "/in", false},
		{"containers: [{}], " + nonRoot, "/tmp/in", true},
		{"containers: [{}], " + nonRoot, "/tmp/../in", false},
		{"containers: [{securityContext: {readOnlyRootFilesystem: true}}]", "/tmp/in", false},
		{"containers: [{securityContext: {readOnlyRootFilesystem: true}, " + work + "}], " + nonRoot, "/work/in", true},
		{"containers: [{volumeMounts: [{mountPath: /work/a, readOnly: true}, {mountPath: /work}]}]", "/work/a/in", false},
		{"containers: [{" + work + "}], volumes: [{name: work, hostPath: {path: /}}]", "/work/in", false},
	} {
		launch := &podmanagerv1.Launch{ReusePod: true}
		if c.input != "" {
			launch.InputArtifacts = []*landfallv1.Artifact{{Definition: fmt.Sprintf(`{"path": %q}`, c.input)}}
		}
		if got := Allows(launch, &parse(t, "spec: {"+c.spec+"}").Spec); got != c.want {
			t.Errorf("%s, with the input %q: got %t", c.spec, c.input, got)
		}
	}
	for _, launch := range []*podmanagerv1.Launch{{}, {ReusePod: true, Action: []byte("{}")}} {
		if Allows(launch, &corev1.PodSpec{Containers: make([]corev1.Container, 1)}) {
			t.Errorf("{%v} may share a pod", launch)
		}
	}
}

func TestStripMovesPlainValuesIntoTheTaskAndNamesWhatOutlivesThePod(t *testing.T) {
	pod, task := parse(t, `
spec:
  volumes: [{name: own, emptyDir: {}}, {name: claim, persistentVolumeClaim: {claimName: c}}]
  containers:
    - volumeMounts: [{name: own, mountPath: /own}, {name: claim, mountPath: /claim}]
      env:
        - {name: A, value: a}
        - {name: S, value: replaced}
        - {name: S, valueFrom: {secretKeyRef: {key: s}}}
        - {name: B, value: $(S)}`), &executorv1.Task{}
	Strip(pod, task)
	want := &executorv1.Task{Env: []*executorv1.Variable{{Name: "A", Value: "a"}, {Name: "B", Value: "$(S)"}}, LastingPaths: []string{"/claim"}}
	if diff := cmp.Diff(want, task, protocmp.Transform()); diff != "" {
		t.Error(diff)
	}
	if env := pod.Spec.Containers[0].Env; len(env) != 1 || env[0].ValueFrom == nil {
		t.Errorf("the pod has the variables %v", env)
	}
}

func TestPoolIsThePodButForWhatATaskCarries(t *testing.T) {
	poolOf := func(text string) string {
		pod := parse(t, text)
		Strip(pod, &executorv1.Task{})
		pool, err := Pool(podspec.Built{Pod: pod}, Traits{})
		if err != nil {
			t.Fatal(err)
		}
		return pool
	}
	base := poolOf("spec: {containers: [{image: i}]}")
	for text, same := range map[string]bool{
		"spec: {containers: [{image: i, command: [a], args: [b], env: [{name: A, value: a}]}]}":                    true,
		"{metadata: {name: p, annotations: {workflows.argoproj.io/node-id: x}}, spec: {containers: [{image: i}]}}": true,
		"{metadata: {labels: {team: x}}, spec: {containers: [{image: i}]}}":                                        false,
		"spec: {containers: [{image: other}]}":                                                                     false,
		"spec: {containers: [{image: i}], serviceAccountName: admin}":                                              false,
		"spec: {containers: [{image: i, resources: {limits: {cpu: 1}}}]}":                                          false,
		"spec: {containers: [{image: i, env: [{name: A, valueFrom: {secretKeyRef: {key: s}}}]}]}":                  false,
	} {
		if (poolOf(text) == base) != same {
			t.Errorf("%s: in the same pool is %t", text, !same)
		}
	}
}
