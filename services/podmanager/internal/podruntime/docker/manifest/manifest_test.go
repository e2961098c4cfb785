package manifest

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/kubelet"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/grant"
)

// builderOf takes the fields of a pod's spec, and those of its main container.
func builderOf(t *testing.T, podFields, mainFields string) Builder {
	t.Helper()
	pod := new(corev1.Pod)
	pod.Name, pod.Spec.Containers = "pod", []corev1.Container{{Name: "main"}}
	if err := yaml.UnmarshalStrict([]byte("{"+mainFields+"}"), &pod.Spec.Containers[0]); err != nil {
		t.Fatal(err)
	}
	if err := yaml.UnmarshalStrict([]byte("{"+podFields+"}"), &pod.Spec); err != nil {
		t.Fatal(err)
	}
	secret := corev1.Secret{StringData: map[string]string{"k": "hunter2"}}
	secret.Name = "s"
	return Builder{
		Pod:     NewPod(podruntime.Launch{Pod: pod, Tasks: []*executorv1.Task{{Container: "main"}}}, "uid"),
		Objects: kubelet.Given{Secrets: []corev1.Secret{secret}},
		Volumes: map[string]Volume{"v": {Name: "engine-v", Mountpoint: "/volumes/v"}},
	}
}

func buildMain(t *testing.T, b Builder, imageUser string) (Request, error) {
	t.Helper()
	all := b.Containers()
	return b.Build(all[len(all)-1], imageUser)
}

func TestAPodHasOnlyTheContainersThatItNeeds(t *testing.T) {
	const subPath = "volumeMounts: [{name: v, mountPath: /v, subPath: a}]"
	for _, c := range []struct{ pod, main, want string }{
		{"", "readinessProbe: {tcpSocket: {port: 1}}, envFrom: [{secretRef: {name: s}}]", "main"},
		{"volumes: [{name: v, hostPath: {path: /x}}]", "", "main"},
		{"volumes: [{name: v, hostPath: {path: /x}}]", subPath, "init main"},
		{"volumes: [{name: v, emptyDir: {}}]", subPath, "init main"},
		{"volumes: [{name: v, emptyDir: {medium: Memory}}]", "", "_pause init main"},
		{"", "env: [{name: A, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]", "_pause main"},
		{"initContainers: [{name: a}]", "", "_pause a main"},
		{"volumes: [{name: v}], initContainers: [{name: a, " + subPath + "}, {name: b, " + subPath + "}]", subPath, "_pause init a _paths-b b _paths-main main"},
	} {
		var got []string
		for _, container := range builderOf(t, c.pod, c.main).Containers() {
			got = append(got, container.Name)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestWhatCannotBeHonouredIsRefusedByName(t *testing.T) {
	const mount = "volumeMounts: [{name: v, mountPath: /v}]"
	for _, c := range []struct{ pod, main, want string }{
		{"runtimeClassName: gvisor", "", "runtimeClassName"},
		{"hostUsers: false", "", "hostUsers"},
		{"dnsConfig: {nameservers: [dns]}", "", "dnsConfig.nameservers"},
		{"volumes: [{name: v, nfs: {server: a, path: /}}]", mount, `volume "v": the docker runtime does not support volumes other than`},
		{"volumes: [{name: v, projected: {sources: [{serviceAccountToken: {path: t}}]}}]", mount, "projected sources"},
		{"volumes: [{name: v, secret: {secretName: absent}}]", mount, `Secret "absent" not found`},
		{"", mount, "no volume by that name"},
		{"volumes: [{name: v}]", "volumeMounts: [{name: v, mountPath: /v, subPath: a/../..}]", "leads out of the volume"},
		{"volumes: [{name: v}]", "env: [{name: A, value: /etc}], volumeMounts: [{name: v, mountPath: /v, subPathExpr: $(A)}]", "leads out of the volume"},
		{"volumes: [{name: v}]", "volumeMounts: [{name: v, mountPath: /.landfall/x}]", "nothing can be mounted"},
		{"volumes: [{name: v}]", "volumeMounts: [{name: v, mountPath: /v, mountPropagation: Bidirectional}]", "mountPropagation"},
		{"volumes: [{name: v}]", "volumeMounts: [{name: v, mountPath: /v, subPath: 'a,ro'}]", "has a comma"},
		{"", "resources: {limits: {nvidia.com/gpu: 1}}", "nvidia.com/gpu"},
		{"", "ports: [{containerPort: 1, hostPort: 1}]", "hostPort"},
		{"", "securityContext: {seccompProfile: {type: Localhost}}", "seccompProfile"},
		{"", "livenessProbe: {httpGet: {port: web}}", "livenessProbe: port web"},
	} {
		b := builderOf(t, c.pod, c.main)
		b.Node.Podman = true
		if err := b.Check(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestPowerOverTheMachineNeedsTheFlag(t *testing.T) {
	for _, c := range []struct{ pod, main, allow string }{
		{"hostNetwork: true", "", "hostNetwork"},
		{"hostPID: true", "", "privileged"},
		{"securityContext: {seccompProfile: {type: Unconfined}}", "", "privileged"},
		{"initContainers: [{name: a, securityContext: {privileged: true}}]", "", "privileged"},
		{"", "securityContext: {capabilities: {add: [NET_ADMIN, cap_sys_admin]}}", "privileged"},
		{"volumes: [{name: v, hostPath: {path: /data}}]", "", "hostPath=/data"},
	} {
		b := builderOf(t, c.pod, c.main)
		if err := b.Check(); err == nil || !strings.HasSuffix(err.Error(), "--allow "+c.allow) {
			t.Errorf("%+v: got %v", c, err)
		}
		b.Grants.Allowed, _ = grant.Allow([]string{c.allow})
		if err := b.Check(); err != nil {
			t.Errorf("%+v: with the flag, got %v", c, err)
		}
	}
}

func TestUsersAreTheKubelets(t *testing.T) {
	for _, c := range []struct{ security, imageUser, want string }{
		{"", "app", ""},
		{"runAsUser: 1", "app:staff", "1"},
		{"runAsGroup: 2", "app:staff", "app:2"},
		{"runAsGroup: 2", "", "0:2"},
		{"runAsNonRoot: true", "7:0", ""},
		{"runAsNonRoot: true", "", "refused"},
		{"runAsNonRoot: true", "app", "refused"},
		{"runAsNonRoot: true, runAsUser: 0", "7", "refused"},
	} {
		got := "refused"
		if request, err := buildMain(t, builderOf(t, "securityContext: {"+c.security+"}", ""), c.imageUser); err == nil {
			got = request.Config.User
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestSecretValuesAreOnlyInTheFiles(t *testing.T) {
	fromSecret := builderOf(t, "", "env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}, {name: B, value: x$(A)}]")
	inVolume := builderOf(t, "volumes: [{name: v, secret: {secretName: s}}]", "")
	passed := builderOf(t, "", "")
	passed.Grants.Env = map[string]string{"KEY": "hunter2"}
	for i, b := range []Builder{fromSecret, inVolume, passed} {
		request, err := b.Build(b.Containers()[0], "")
		files := request.Files
		request.Files = nil
		shown, _ := json.Marshal(request)
		recorded, _ := json.Marshal(b.Pod)
		if err != nil || !bytes.Contains(files, []byte("hunter2")) || bytes.Contains(slices.Concat(shown, recorded), []byte("hunter2")) {
			t.Errorf("%d: got %s, %v", i, shown, err)
		}
	}
}

func TestASubPathIsMountedAsTheEngineCan(t *testing.T) {
	b := builderOf(t, "volumes: [{name: v}]", "volumeMounts: [{name: v, mountPath: v, subPath: ./a/}]")
	for mounts, want := range map[bool]string{
		false: `[{"Type":"bind","Source":"/volumes/v/a","Target":"/v"}]`,
		true:  `[{"Type":"volume","Source":"engine-v","Target":"/v","VolumeOptions":{"NoCopy":true,"Subpath":"a"}}]`,
	} {
		b.Node.MountsSubPaths = mounts
		request, err := buildMain(t, b, "")
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := json.Marshal(request.HostConfig.Mounts); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
