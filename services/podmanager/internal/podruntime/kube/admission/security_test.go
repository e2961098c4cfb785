package admission

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
)

// userOf tells the user that a container names itself.
func userOf(container corev1.Container) string {
	switch security := container.SecurityContext; {
	case security.WindowsOptions != nil && security.WindowsOptions.RunAsUserName != nil:
		return *security.WindowsOptions.RunAsUserName
	case security.RunAsUser != nil:
		return fmt.Sprint(*security.RunAsUser)
	}
	return "none"
}

func TestInitContainerNamesOnlyTheStepsUserOrRootForItsInputs(t *testing.T) {
	for _, c := range []struct{ pod, main, plain, withInputs string }{
		{"", "", "none", "0"},
		{"runAsUser: 8", "runAsUser: 7", "7", "7"},
		{"runAsUser: 8", "", "none", "none"},
		{"runAsNonRoot: true", "", "none", "none"},
		{"", "runAsNonRoot: true", "none", "none"},
		{"runAsUser: 0", "", "65532", "0"},
		{"runAsUser: 8", "runAsUser: 0", "none", "0"},
	} {
		spec := fmt.Sprintf("{securityContext: {%s}, containers: [{name: main, securityContext: {%s}}]}", c.pod, c.main)
		for _, pod := range []struct {
			corev1.PodSpec
			want string
		}{{manifest(launchOf(t, spec, "")).Spec, c.plain}, {stagedPod(t, spec), c.withInputs}} {
			init := pod.InitContainers[0]
			if got := userOf(init); got != pod.want || *init.SecurityContext.RunAsNonRoot != (got != "0") {
				t.Errorf("%s: got %v, want the user %s", spec, init.SecurityContext, pod.want)
			}
		}
	}
}

func TestInitContainerHasTheStepsGroupAndSELinuxLabel(t *testing.T) {
	launch := launchOf(t, "containers: [{name: main, securityContext: {runAsGroup: 150, seLinuxOptions: {level: 's0:c1,c2'}}}]", "")
	got, want := manifest(launch).Spec.InitContainers[0].SecurityContext, launch.Pod.Spec.Containers[0].SecurityContext
	if !cmp.Equal(got.RunAsGroup, want.RunAsGroup) || !cmp.Equal(got.SELinuxOptions, want.SELinuxOptions) {
		t.Errorf("got %v", got)
	}
}

func TestInitContainerRepeatsTheStepsConfinementButNotItsPowers(t *testing.T) {
	const spec = "{containers: [{name: main, securityContext: {appArmorProfile: {type: RuntimeDefault}, " +
		"capabilities: {drop: [NET_RAW], add: [CAP_SYS_ADMIN, DAC_OVERRIDE]}}}]}"
	for want, pod := range map[string]corev1.PodSpec{
		"{drop: [ALL, NET_RAW]}":                 manifest(launchOf(t, spec, "")).Spec,
		"{drop: [NET_RAW], add: [DAC_OVERRIDE]}": stagedPod(t, spec),
	} {
		got := pod.InitContainers[0].SecurityContext
		if !cmp.Equal(*got.Capabilities, parse[corev1.Capabilities](t, want)) || got.AppArmorProfile == nil {
			t.Errorf("got %v, want the capabilities %s and a profile", got, want)
		}
	}
}

func TestWindowsInitContainerIsAnAdministratorWhereItMayBe(t *testing.T) {
	const named, hostProcess = "windowsOptions: {runAsUserName: '%s'}", "windowsOptions: {hostProcess: true}"
	for _, c := range []struct{ pod, main, init, want string }{
		{"", "", "", "ContainerAdministrator"},
		{"", fmt.Sprintf(named, "worker"), "", "ContainerAdministrator"},
		{fmt.Sprintf(named, "worker"), "", "", "ContainerAdministrator"},
		{"windowsOptions: {gmsaCredentialSpecName: domain}", "", "", "ContainerAdministrator"},
		{fmt.Sprintf(named, `NT AUTHORITY\NETWORK SERVICE`), "", "", "none"},
		{fmt.Sprintf(named, "ContainerUser"), "", "", "none"},
		{"runAsNonRoot: true", "", "", "ContainerUser"},
		{"", "runAsNonRoot: true, " + fmt.Sprintf(named, "worker"), "", "ContainerUser"},
		{"", "", fmt.Sprintf(named, "chosen"), "chosen"},
		{hostProcess, "", "", `NT AUTHORITY\SYSTEM`},
		{hostProcess, fmt.Sprintf(named, "operators"), "", "operators"},
	} {
		spec := fmt.Sprintf("{os: {name: windows}, securityContext: {%s}, containers: [{name: main, securityContext: {%s}}]}", c.pod, c.main)
		if got := userOf(manifest(launchOf(t, spec, "securityContext: {"+c.init+"}")).Spec.InitContainers[0]); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
