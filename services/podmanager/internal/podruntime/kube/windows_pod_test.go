package kube

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/inject"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

func launchOf(t *testing.T, spec, init string) podruntime.Launch {
	return podruntime.Launch{
		Pod:   &corev1.Pod{Spec: parse[corev1.PodSpec](t, spec)},
		Init:  parse[corev1.Container](t, init),
		Tasks: []*executorv1.Task{{Container: "main", Role: executorv1.Role_ROLE_MAIN}},
	}
}

func TestWindowsPodHasWindowsPathsAndNothingOfLinux(t *testing.T) {
	pod := manifest(launchOf(t, `
nodeSelector: {kubernetes.io/os: windows}
containers:
  - {name: side, securityContext: {windowsOptions: {runAsUserName: other}}}
  - {name: main, securityContext: {runAsUser: 1, runAsNonRoot: true, windowsOptions: {runAsUserName: worker}}}`,
		"{name: init, securityContext: {runAsUser: 8737, capabilities: {drop: [ALL]}}}"), Options{})

	want := parse[corev1.Container](t, `
name: init
image: landfall/executor:dev
command: ['C:\landfall-executor.exe', install, 'C:\var\run\landfall\files']
volumeMounts: [{name: landfall, mountPath: 'C:\var\run\landfall'}]
terminationMessagePolicy: FallbackToLogsOnError
securityContext: {runAsNonRoot: true, windowsOptions: {runAsUserName: ContainerUser}}`)
	if diff := cmp.Diff(want, pod.Spec.InitContainers[0]); diff != "" {
		t.Error(diff)
	}
	main := pod.Spec.Containers[1]
	if main.Command[0] != `C:\var\run\landfall\files\landfall-executor.exe` || !cmp.Equal(main.VolumeMounts, want.VolumeMounts) || pod.Spec.OS != nil {
		t.Errorf("got the command %q, the mounts %v and the system %v", main.Command, main.VolumeMounts, pod.Spec.OS)
	}
}

func TestHostProcessPodFindsItsFilesInItsSandbox(t *testing.T) {
	pod := manifest(launchOf(t, "containers: [{name: main, securityContext: {windowsOptions: {hostProcess: true}}}]", ""), Options{})
	init, main := pod.Spec.InitContainers[0], pod.Spec.Containers[0]
	const root = "%CONTAINER_SANDBOX_MOUNT_POINT%"
	want := []string{
		root + `\landfall-executor.exe`, root + `\var\run\landfall\files`, root + `\var\run\landfall\files\landfall-executor.exe`,
		root + `\var\run\landfall\files\scratch`, `C:\var\run\landfall`,
	}
	got := []string{init.Command[0], init.Command[2], main.Command[0], main.Env[len(main.Env)-1].Value, main.VolumeMounts[0].MountPath}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if !*init.SecurityContext.WindowsOptions.HostProcess {
		t.Error("the init container is no host process")
	}
}

func TestActionFindsTheToolboxOnEachKindOfNode(t *testing.T) {
	for fields, want := range map[string]string{
		"":                    "/landfall-toolbox",
		"os: {name: windows}": `C:\landfall-toolbox.exe`,
		"securityContext: {windowsOptions: {hostProcess: true}}": `%CONTAINER_SANDBOX_MOUNT_POINT%\landfall-toolbox.exe`,
	} {
		launch := launchOf(t, "{containers: [{name: main}], "+fields+"}", "")
		launch.Tasks[0].Action = true
		if env := manifest(launch, Options{}).Spec.Containers[0].Env; !slices.Contains(env, corev1.EnvVar{Name: "LANDFALL_TOOLBOX", Value: want}) {
			t.Errorf("%s: got %v", fields, env)
		}
	}
}

func TestExecutorImageFollowsTheSelectedBuildUnlessPatched(t *testing.T) {
	options := Options{Executor: inject.Options{Image: "general", WindowsImages: map[string]string{"10.0.17763": "old"}}}
	for _, c := range []struct{ build, init, want string }{
		{"10.0.17763", "", "old"},
		{"10.0.20348", "", "general"},
		{"10.0.17763", "image: patched", "patched"},
	} {
		launch := launchOf(t, "{containers: [{name: main}], nodeSelector: {node.kubernetes.io/windows-build: "+c.build+"}}", c.init)
		if got := manifest(launch, options).Spec.InitContainers[0].Image; got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
