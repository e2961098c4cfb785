package cluster_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/platform/rpc/rpctest"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

const (
	tolerant  = "tolerations: [{key: " + harness.WindowsTaint + ", operator: Exists}]"
	onWindows = "nodeSelector: {kubernetes.io/os: windows}"
	whoami    = `container: {image: "servercore:ltsc2022", command: [whoami]}`

	osMismatch = landfallv1.Cause_CAUSE_OS_MISMATCH
)

// windowsCluster has one stand-in node, since with two the scheduler could choose either.
type windowsCluster struct {
	*harness.Landfall
	node, metrics string
}

func TestWindowsNode(t *testing.T) {
	w := windowsCluster{metrics: rpctest.FreeAddress(t)}
	// No lease runs out, so each ending comes of what the test does.
	w.Landfall = start(t, harness.Setup{
		OneProcess: true,
		Config:     "lease: 1h\nblockedDeadline: 1h\nwindowsExecutorImages: {10.0.17763: 'executor:for-2019'}",
		Flags:      []string{"--metrics-listen", w.metrics},
	})
	w.node = w.AddWindowsNode(t, "10.0.17763")
	for name, test := range map[string]func(*testing.T){
		"every way to ask for it gets a Windows pod":           w.podsAreAccepted,
		"whoami ends, with Linux's security context":           w.whoamiEnds,
		"a workflow mixes both systems":                        w.systemsMix,
		"a mismatch ends the step and names the build":         w.mismatchEndsTheStep,
		"a crashed container is retried":                       w.crashIsRetried,
		"a pod that cannot be torn down is listed, not waited": w.leftoverIsListed,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

func (w windowsCluster) podsAreAccepted(t *testing.T) {
	const (
		affinity = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: " +
			"[{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [windows]}]}]}}}"
		hostProcess = `podSpecPatch: '{"hostNetwork": true, "containers": [{"name": "main", "securityContext": ` +
			`{"windowsOptions": {"hostProcess": true, "runAsUserName": "NT AUTHORITY\\SYSTEM"}}}]}'`
	)
	general := w.ExecutorImage(t)
	for _, c := range []struct {
		image  string
		fields []string
	}{
		{general, []string{onWindows, "securityContext: {runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}"}},
		{general, []string{affinity}},
		{general, []string{`podSpecPatch: '{"os": {"name": "windows"}, "nodeName": "` + w.node + `"}'`}},
		{general, []string{onWindows, hostProcess}},
		{"executor:for-2019", []string{"nodeSelector: {node.kubernetes.io/windows-build: 10.0.17763}"}},
		{"executor:for-2019", []string{`podSpecPatch: '{"runtimeClassName": "` + w.node + `"}'`}},
	} {
		name := w.Submit(t, oneStep(append(c.fields, tolerant, whoami)...))
		pod := awaitPlaced(t, w.Landfall, name, w.node)
		if image, command := pod.Spec.InitContainers[0].Image, pod.Spec.Containers[0].Command[0]; image != c.image || !strings.HasSuffix(command, `\`+startup.WindowsExecutorName) {
			t.Errorf("%s: got the executor %s, from %s", c.fields, command, image)
		}
		options := pod.Spec.InitContainers[0].SecurityContext.WindowsOptions
		if options == nil || options.HostProcess == nil && *options.RunAsUserName != "ContainerAdministrator" {
			t.Errorf("%s: the init container is no administrator: %v", c.fields, options)
		}
		pod.run()()
		w.Wait(t, name, succeeded)
	}
}

func (w windowsCluster) whoamiEnds(t *testing.T) {
	name := w.Submit(t, failureFile(t, "windows-whoami"))
	pod := awaitPlaced(t, w.Landfall, name, w.node)
	pod.run()()
	w.Wait(t, name, succeeded)
	if security := pod.Spec.InitContainers[0].SecurityContext; security.RunAsUser != nil || security.Capabilities != nil {
		t.Errorf("the init container has Linux's fields: %v", security)
	}
}

func (w windowsCluster) systemsMix(t *testing.T) {
	name := w.Submit(t, oneStep("steps: [[{name: a, template: windows}], [{name: b, template: linux}]]")+
		"\n    - {name: windows, "+strings.Join([]string{onWindows, tolerant, whoami}, ", ")+"}"+
		"\n    - {name: linux, "+script("uname")+"}")
	awaitPlaced(t, w.Landfall, name, w.node).run()()
	w.Wait(t, name, succeeded)
	wantLines(t, w.Logs(t, name), "Linux")
}

func (w windowsCluster) mismatchEndsTheStep(t *testing.T) {
	const (
		notYet = "waiting: {reason: PodInitializing}"
		node   = " (Windows build 10.0.17763): "
	)
	ours := `container "init", with image "` + w.ExecutorImage(t) + `", cannot start on node ` + w.node + node
	theirs := `container "main", with image "servercore:ltsc2022", cannot start on node ` + w.node + node
	startError := func(words string) string {
		return "terminated: {exitCode: 128, reason: StartError, message: '" + words + "'}"
	}
	for _, c := range []struct{ init, main, want string }{
		{"waiting: {reason: ErrImagePull, message: no match for platform in manifest}", notYet, ours + "the image is made for another"},
		{startError("The virtual machine or container exited unexpectedly. (0xc0370106)"), notYet, ours + "most likely"},
		{exitedWell, startError("The container operating system does not match the host operating system."), theirs},
	} {
		name := w.Submit(t, oneStep(onWindows, tolerant, whoami))
		awaitPlaced(t, w.Landfall, name, w.node).setStates(c.init, c.main)
		wantEnding(t, w.Landfall, name, errored, neverRan(osMismatch), c.want)
	}
}

func (w windowsCluster) crashIsRetried(t *testing.T) {
	name := w.Submit(t, oneStep(onWindows, tolerant, whoami, "retryStrategy: {limit: 1, retryPolicy: Always}"))
	first := awaitPlaced(t, w.Landfall, name, w.node)
	first.run()
	// The pod's phase never becomes final, as when its sandbox cannot be stopped.
	first.setStates(exitedWell, "terminated: {exitCode: -1073741819, reason: Error}")
	awaitPlaced(t, w.Landfall, name, w.node).run()()
	wantRetried(t, w.Landfall, name, ranUntil(landfallv1.Cause_CAUSE_EXIT_CODE))
	if code := steps(getRun(t, w.Landfall, name))[0].GetOutputs().GetExitCode(); code != 0xC0000005 {
		t.Errorf("got the exit code %#x", code)
	}
}

func (w windowsCluster) leftoverIsListed(t *testing.T) {
	name := w.Submit(t, oneStep(onWindows, tolerant, whoami))
	pod := awaitPlaced(t, w.Landfall, name, w.node)
	pod.run()()
	w.Wait(t, name, succeeded)
	w.CLI(t, "delete", name)
	pod.warn("FailedKillPod", "failed to destroy network for sandbox: HNS failed")

	listed := func() bool { return strings.Contains(w.scrape(t), "\nlandfall_pods_leftover 1\n") }
	harness.Await(t, "the pod to be listed", listed)
	if left := getPod(t, w.Landfall, pod.Name); left.DeletionTimestamp == nil || left.Status.Phase != corev1.PodPending {
		t.Errorf("want the pod terminating and untouched, got %v", left)
	}
	harness.Await(t, "the kubelet's words in the log", func() bool { return strings.Contains(w.Process("pod-manager").Log(t), "HNS failed") })
	forceDelete(t, w.Landfall, pod.Name)
	harness.Await(t, "the pod to leave the list", func() bool { return !listed() })
}

func (w windowsCluster) scrape(t *testing.T) string {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+w.metrics+"/metrics", nil)
	harness.Check(t, err)
	response, err := http.DefaultClient.Do(request)
	harness.Check(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	harness.Check(t, err)
	return string(text)
}

func TestWindowsImageOnALinuxNodeEndsItsStepWithNoDeadline(t *testing.T) {
	l := start(t, harness.Setup{OneProcess: true, Config: "blockedDeadline: 1h"})
	name := l.Submit(t, oneStep(`container: {image: "`+l.PushWindowsOnly(t)+`", command: [whoami]}`))
	wantEnding(t, l, name, errored, neverRan(osMismatch), "select other nodes with kubernetes.io/os")
	awaitNoPods(t, l, name)
}
