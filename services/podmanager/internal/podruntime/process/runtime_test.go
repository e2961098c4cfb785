//go:build unix

package process

import (
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/kubelet"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

const waitForGo = "until [ -e HERE/signals/go ]; do sleep 0.01; done; "

func (r *rig) giveObjects() {
	secrets := []corev1.Secret{
		{ObjectMeta: metav1.ObjectMeta{Name: "s"}, Data: map[string][]byte{"a": []byte("old"), "b": []byte("B")}, StringData: map[string]string{"a": "A"}},
		{ObjectMeta: metav1.ObjectMeta{Name: "far", Namespace: "other"}},
	}
	configMaps := []corev1.ConfigMap{{ObjectMeta: metav1.ObjectMeta{Name: "c", Namespace: "default"}, Data: map[string]string{"k": "K"}}}
	r.options.Objects = kubelet.Given{Secrets: secrets, ConfigMaps: configMaps}
}

func TestRestartedRuntimeFollowsALivePodToItsEnd(t *testing.T) {
	r := newRig(t)
	launch := r.launch(step{script: waitForGo + "echo done"})
	ref := r.startLaunch(launch)
	r.await(ref, collectorv1.PodStage_POD_STAGE_RUNNING)

	restarted, err := New(r.options)
	must(t, err)
	if again, err := restarted.Create(t.Context(), launch); again != ref || err != nil {
		t.Fatalf("a repeated launch gave %v, %v", again, err)
	}
	changes := make(chan podruntime.Pod, 10)
	go func() { _ = restarted.Watch(t.Context(), func(pod podruntime.Pod) { changes <- pod }, func() {}) }()
	pod := <-changes
	if !pod.State.GetReady() || pod.Ref != ref {
		t.Fatalf("first saw %v", pod)
	}
	r.write("signals/go", "")
	for !pod.Finished {
		pod = <-changes
	}
	if exits := pod.State.GetExits(); len(exits) != 1 || exits[0].GetExitCode() != 0 {
		t.Errorf("exits %v", exits)
	}
	r.expect(ref, "done")
}

func TestKeptPodIsListedOnlyOnRequest(t *testing.T) {
	r := newRig(t)
	ref := r.start(step{script: "true"})
	r.expect(ref, "")
	must(t, r.Keep(t.Context(), ref))
	for withKept, want := range map[bool]int{false: 0, true: 1} {
		if pods, err := r.List(t.Context(), withKept); len(pods) != want || err != nil {
			t.Errorf("List(%t) = %v, %v", withKept, pods, err)
		}
	}
}

func TestVariablesComeFromManifestsAndThePod(t *testing.T) {
	r := newRig(t)
	r.giveObjects()
	r.expect(r.start(step{script: `echo "$S_a$S_b $k $ALL ${NONE-unset}"`, container: `
envFrom: [{prefix: S_, secretRef: {name: s}}, {configMapRef: {name: c}}, {secretRef: {name: none, optional: true}}]
env:
- {name: A, valueFrom: {secretKeyRef: {name: s, key: a}}}
- {name: K, valueFrom: {configMapKeyRef: {name: c, key: k}}}
- {name: NONE, valueFrom: {configMapKeyRef: {name: c, key: none, optional: true}}}
- {name: TEAM, valueFrom: {fieldRef: {fieldPath: "metadata.labels['team']"}}}
- {name: ALL, value: "$(A)$(K)-$(TEAM)-$(LATER)"}
- {name: LATER, value: x}`}), "AB K AK-blue-$(LATER) unset")
}

func TestWhatCannotWorkIsRefusedByName(t *testing.T) {
	r := newRig(t)
	r.giveObjects()
	for want, s := range map[string]step{
		`env A: Secret "none" not found`:         {container: `env: [{name: A, valueFrom: {secretKeyRef: {name: none, key: a}}}]`},
		`key "z" not found in Secret "s"`:        {container: `env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: z}}}]`},
		`"far" not found in namespace "default"`: {volumes: `[{name: v, secret: {secretName: far}}]`},
		`fieldPath "spec.nope"`:                  {container: `env: [{name: A, valueFrom: {fieldRef: {fieldPath: spec.nope}}}]`},
		"the `images` config":                    {container: `command: []`},
		`volume "v": the process runtime does`:   {volumes: `[{name: v, persistentVolumeClaim: {claimName: c}}]`},
		`path "../x" leads out`:                  {volumes: `[{name: v, secret: {secretName: s, items: [{key: a, path: ../x}]}}]`},
		`subPath "../x" leads out`:               {volumes: `[{name: v}]`, container: `volumeMounts: [{name: v, mountPath: /m, subPath: ../x}]`},
		"is not of type File":                    {volumes: `[{name: v, hostPath: {path: HERE, type: File}}]`},
		"no volume by that name":                 {container: `volumeMounts: [{name: v, mountPath: /m}]`},
	} {
		_, err := r.Create(t.Context(), r.launch(s))
		if refusal, ok := errors.AsType[*podruntime.Refusal](err); !ok || !strings.Contains(refusal.Message, want) {
			t.Errorf("got %v, want a refusal with %q", err, want)
		}
	}
	if dirs, _ := r.dirsNamed(""); len(dirs) > 0 {
		t.Errorf("refused pods left %v", dirs)
	}
}

func TestOversizeVariableIsNamed(t *testing.T) {
	r := newRig(t)
	launch := r.launch(step{})
	launch.Pod.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "BIG", Value: strings.Repeat("x", 4<<20)}}
	if state := r.await(r.startLaunch(launch), collectorv1.PodStage_POD_STAGE_DEAD).State; !strings.Contains(state.GetMessage(), "env BIG") {
		t.Errorf("got %v", state)
	}
}
