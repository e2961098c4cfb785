package debugging

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/kubelet"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podspec"
)

// cluster has the Secret "open", and refuses "closed".
type cluster struct {
	kubelet.Given
	asked *[]string
}

func (c cluster) Secret(_, name string) (*corev1.Secret, error) {
	switch *c.asked = append(*c.asked, name); name {
	case "open":
		return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, StringData: map[string]string{"key": "value"}}, nil
	case "closed":
		return nil, errors.New("is closed")
	}
	return nil, nil
}

func stepOf(t *testing.T, podSpec string, mains ...*landfallv1.MainContainer) *landfallv1.Step {
	spec, err := yaml.YAMLToJSON([]byte(podSpec))
	if err != nil {
		t.Fatal(err)
	}
	if len(mains) == 0 {
		mains = []*landfallv1.MainContainer{{Name: "main"}}
	}
	return &landfallv1.Step{Pod: `{"metadata": {"namespace": "team", "labels": {"workflows.argoproj.io/workflow": "wf"}}, "spec": ` + string(spec) + "}", MainContainers: mains}
}

func planOf(t *testing.T, request Request) (_ *Plan, asked []string) {
	plan, err := New(request, podspec.Defaults{}, cluster{asked: &asked})
	if err != nil {
		t.Fatal(err)
	}
	return plan, asked
}

func TestWhatCannotBeReadIsNamedAndTheRestIsSet(t *testing.T) {
	step := stepOf(t, `
containers:
- name: main
  envFrom: [{secretRef: {name: closed}}]
  env:
  - {name: A, valueFrom: {secretKeyRef: {name: open, key: key}}}
  - {name: B, valueFrom: {secretKeyRef: {name: open, key: other}}}
  - {name: C, valueFrom: {secretKeyRef: {name: absent, key: key, optional: true}}}
  - {name: D, valueFrom: {configMapKeyRef: {name: settings, key: key}}}
  volumeMounts: [{name: keys, mountPath: /keys}]
volumes:
- {name: keys, projected: {sources: [{secret: {name: closed}}, {secret: {name: open}}, {serviceAccountToken: {path: token}}]}}
- {name: unmounted, secret: {secretName: unused}}`)
	step.PodSpecPatches = []string{`containers: [{name: main, env: [{name: E, valueFrom: {secretKeyRef: {name: closed, key: key}}}]}]`}
	step.InputArtifacts = []*landfallv1.Artifact{
		{Name: "far", Definition: `{"path": "/far", "s3": {"key": "k", "accessKeySecret": {"name": "closed", "key": "key"}}}`},
		{Name: "given", Definition: `{"path": "/given", "s3": {"key": "k", "accessKeySecret": {"name": "needless", "key": "key"}}}`},
	}
	plan, asked := planOf(t, Request{Step: step, Supplied: []string{"given"}})
	if diff := cmp.Diff([]string{
		`envFrom: Secret "closed" is closed`,
		`$E: Secret "closed" is closed`,
		`$B: Secret "open" has no key "other"`,
		`$D: ConfigMap "settings" does not exist`,
		`the files of volume keys, at /keys: Secret "closed" is closed`,
		`the files of volume keys, at /keys: only a cluster can project them`,
		`input artifact far, at /far: Secret "closed" is closed (--artifact far=PATH supplies one)`,
	}, plan.Missing); diff != "" {
		t.Error(diff)
	}
	if !slices.Equal(asked, []string{"closed", "open", "absent"}) || len(plan.Inputs) != 1 || plan.Inputs[0].Stored == nil {
		t.Errorf("it asked for %v, and has the inputs %v", asked, plan.Inputs)
	}
	runtime := kubelet.Resolver{Objects: plan.Given, Pod: plan.pod}
	env, envErr := runtime.Env(&plan.pod.Spec.Containers[0])
	files, filesErr := runtime.Files(plan.pod.Spec.Volumes[0].Projected)
	if err := errors.Join(envErr, filesErr); err != nil || !slices.Equal(env.List(), []string{"A=value"}) || len(files) != 1 {
		t.Errorf("a runtime gets %v and %v: %v", env, files, err)
	}
}

func TestOnlyAStepOfThisMachineKeepsItsPathsAndPrivileges(t *testing.T) {
	step := stepOf(t, `
hostPID: true
runtimeClassName: gvisor
containers:
- name: main
  securityContext: {runAsUser: 7, privileged: true}
  resources: {limits: {memory: 1Gi, nvidia.com/gpu: 1}}
  volumeMounts: [{name: node, mountPath: /node}, {name: work, mountPath: /work}, {name: lasting, mountPath: /lasting}]
volumes:
- {name: node, hostPath: {path: /data}}
- {name: work, persistentVolumeClaim: {claimName: wf-work}}
- {name: lasting, persistentVolumeClaim: {claimName: cache}}`)
	all := []string{"hostPID", "privileged", "hostPath", "gvisor", "gpu", "wf-work", "cache", "runAsUser", "1Gi"}
	for name, c := range map[string]struct {
		request Request
		kept    string
		missing int
	}{
		"a server's":   {Request{}, "runAsUser 1Gi", 6},
		"with --allow": {Request{TrustsHost: true}, "hostPID privileged hostPath runAsUser 1Gi", 3},
		"a kept run's": {Request{RanHere: true}, "hostPID privileged hostPath gvisor gpu cache runAsUser 1Gi", 1},
	} {
		c.request.Step = step
		plan, _ := planOf(t, c.request)
		pod, _ := json.Marshal(plan.pod)
		kept := slices.DeleteFunc(slices.Clone(all), func(word string) bool { return !strings.Contains(string(pod), word) })
		if strings.Join(kept, " ") != c.kept || len(plan.Missing) != c.missing {
			t.Errorf("%s keeps %v, and misses %q", name, kept, plan.Missing)
		}
	}
}

func TestOnlyWhatComesBeforeOrBesideTheContainerRuns(t *testing.T) {
	step := stepOf(t, `
initContainers: [{name: one}, {name: two}, {name: three}]
containers: [{name: a}, {name: b}, {name: c}, {name: unrelated}, {name: side}]`,
		&landfallv1.MainContainer{Name: "unrelated"}, &landfallv1.MainContainer{Name: "a"},
		&landfallv1.MainContainer{Name: "b", After: []string{"a"}}, &landfallv1.MainContainer{Name: "c", After: []string{"b"}})
	for container, want := range map[string]string{"": "one two three a b side", "a": "one two three side", "side": "one two three", "two": "one"} {
		if plan, _ := planOf(t, Request{Step: step, Container: container}); strings.Join(plan.Others(), " ") != want {
			t.Errorf("for %q, these run: %v", container, plan.Others())
		}
	}
	plan, _ := planOf(t, Request{Step: step, Container: "a"})
	const failure = `init container "two" exited with code 1`
	if !plan.Avoid(landfallv1.Cause_CAUSE_INIT_CONTAINER, failure) || plan.Avoid(landfallv1.Cause_CAUSE_INIT_CONTAINER, failure) || strings.Join(plan.Others(), " ") != "one side" {
		t.Errorf("after a failure, these run: %v", plan.Others())
	}
}

func TestRefusals(t *testing.T) {
	const main = "containers: [{name: main}]"
	for want, request := range map[string]Request{
		`no container "mian", but main`: {Step: stepOf(t, main), Container: "mian"},
		`no input artifact "data"`:      {Step: stepOf(t, main), Supplied: []string{"data"}},
		"runs on Windows":               {Step: stepOf(t, main+"\nnodeSelector: {kubernetes.io/os: windows}")},
		"malformed":                     {Step: &landfallv1.Step{}},
	} {
		if _, err := New(request, podspec.Defaults{}, kubelet.Given{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
