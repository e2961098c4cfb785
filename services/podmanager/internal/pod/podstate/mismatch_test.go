package podstate_test

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podstate"
)

func windowsPod(t *testing.T, meta, status string) *corev1.Pod {
	p := pod(t, meta, status)
	p.Spec.NodeSelector = map[string]string{corev1.LabelOSStable: "windows"}
	p.Spec.InitContainers[0].Image, p.Spec.Containers[0].Image = "executor:1", "work:1"
	return p
}

var server2019 = map[string]string{corev1.LabelOSStable: "windows", corev1.LabelWindowsBuild: "10.0.17763"}

func TestMismatchIsToldFromOtherFailures(t *testing.T) {
	const (
		ours   = `DEAD OS_MISMATCH container "init", with image "executor:1", cannot start on node node (Windows build 10.0.17763): `
		theirs = `DEAD OS_MISMATCH container "main", with image "work:1", cannot start on node node (Windows build 10.0.17763): the image`
	)
	startError := func(words string) string {
		return "terminated: {exitCode: 128, reason: StartError, message: '" + words + "'}"
	}
	for name, c := range map[string]struct{ meta, status, events, want string }{
		"by its code":  {status: mainIs(startError("hcs: (0xC0370101)")), want: theirs},
		"by its words": {status: initIs("init", startError("The container operating system does not match the host operating system.")), want: ours + "the image"},
		"at the pull":  {status: mainIs("waiting: {reason: ErrImagePull, message: no match for platform in manifest}"), want: theirs},
		"during a back-off": {
			status: mainIs("waiting: {reason: ImagePullBackOff}"), want: theirs,
			events: `{reason: Failed, message: no match for platform in manifest, involvedObject: {fieldPath: "spec.containers{main}"}}`,
		},
		"of the sandbox":                  {events: "{reason: FailedCreatePodSandBox, message: '0xc0370101'}", want: "DEAD OS_MISMATCH the pod's sandbox"},
		"unexpected exit of our own":      {status: initIs("init", startError("0xc0370106")), want: ours + "most likely"},
		"unexpected exit of the user's":   {status: mainIs(startError("0xc0370106"))},
		"words that a container printed":  {status: initIs("own", "terminated: {exitCode: 1, reason: Error, message: '0xc0370101'}")},
		"a pull that fails for its login": {status: mainIs("waiting: {reason: ErrImagePull, message: unauthorized}")},
		"a pod that is being deleted":     {meta: deleting, status: mainIs(startError("0xc0370101"))},
	} {
		var got string
		if mismatch := podstate.FindMismatch(windowsPod(t, c.meta, c.status), parse[[]*corev1.Event](t, "["+c.events+"]")); mismatch != nil {
			got = summary(mismatch.State(server2019))
		}
		if !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestMismatchSaysWhatToDo(t *testing.T) {
	const unmatched = "waiting: {reason: ErrImagePull, message: no match for platform in manifest}"
	linux := map[string]string{corev1.LabelOSStable: "linux", corev1.LabelArchStable: "arm64"}
	for _, c := range []struct {
		pod  *corev1.Pod
		node map[string]string
		want string
	}{
		{windowsPod(t, "", initIs("init", unmatched)), server2019, "build it with a base for 10.0.17763"},
		{windowsPod(t, "", mainIs(unmatched)), server2019, "Use an image for that build"},
		{windowsPod(t, "", mainIs(unmatched)), nil, "its label node.kubernetes.io/windows-build"},
		{pod(t, "", mainIs(unmatched)), server2019, "Set kubernetes.io/os"},
		{pod(t, "", mainIs(unmatched)), linux, "(linux/arm64)"},
	} {
		if got := podstate.FindMismatch(c.pod, nil).State(c.node).GetMessage(); !strings.Contains(got, c.want) {
			t.Errorf("got %q, want %q in it", got, c.want)
		}
	}
}

func TestWindowsExitCodeHasNoSign(t *testing.T) {
	got := summary(stateOf(windowsPod(t, "", "phase: Failed,"+mainIs("terminated: {exitCode: -1073741819}")), nil))
	if want := `DEAD EXIT_CODE [main=3221225477 EXIT_CODE] main: Error (exit code 3221225477)`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyADeletedPodThatWillNotGoIsLeftOver(t *testing.T) {
	deleted, graceEnds := pod(t, deleting, ""), time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	failedKill := []*corev1.Event{{Reason: "FailedKillPod", Message: "HNS failed"}}
	for _, c := range [][2]string{
		{podstate.WhyLeftOver(deleted, nil, graceEnds), ""},
		{podstate.WhyLeftOver(pod(t, "", ""), failedKill, graceEnds), ""},
		{podstate.WhyLeftOver(deleted, failedKill, graceEnds), "FailedKillPod on node node: HNS failed"},
		{podstate.WhyLeftOver(deleted, nil, graceEnds.Add(time.Hour)), "its grace period is long over; check its finalizers and node node"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
