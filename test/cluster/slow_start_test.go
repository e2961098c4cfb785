package cluster_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

// awaitNoLimit returns once the first step waits with no deadline, and its message has the words.
func awaitNoLimit(t *testing.T, l *harness.Landfall, workflow, words string) {
	t.Helper()
	awaitStep(t, l, workflow, "a wait without limit for "+words, func(step *landfallv1.Node) bool {
		return step.GetWait() != nil && step.GetWait().GetUntil() == nil && strings.Contains(step.GetWait().GetMessage(), words)
	})
}

// submitToDisk has a step use the claim "disk" on a stand-in node, whose kubelet takes the pod on and says no more.
func submitToDisk(t *testing.T, l *harness.Landfall, node string) (workflow string, pod actedPod) {
	t.Helper()
	workflow = l.Submit(t, oneStep(`podSpecPatch: '{"nodeName": "`+node+`"}'`, "securityContext: {fsGroup: 1000}",
		"volumes: [{name: disk, persistentVolumeClaim: {claimName: disk}}]", script("true", "volumeMounts: [{name: disk, mountPath: /disk}]")))
	pod = awaitPlaced(t, l, workflow, node)
	pod.setStates("waiting: {reason: PodInitializing}", "waiting: {reason: PodInitializing}")
	return workflow, pod
}

func TestMountIsProgressUntilItsNodeDies(t *testing.T) {
	l := start(t, harness.Setup{OneProcess: true, Config: "claimDeadline: 1m"})
	node := l.AddStandInNode(t, "a")
	l.AddDisk(t, "disk")
	name, pod := submitToDisk(t, l, node.Name)
	awaitNoLimit(t, l, name, "mounting")
	pod.warn("VolumePermissionChangeInProgress", "Setting volume ownership for disk, processed 9000 files.")
	awaitNoLimit(t, l, name, "processed 9000 files")

	node.Die(t)
	awaitStep(t, l, name, "the deadline of a lost node", func(step *landfallv1.Node) bool {
		return step.GetWait().GetUntil() != nil && strings.Contains(step.GetWait().GetNext(), "node is lost")
	})
}

// The attach-detach controller is the real one.
func TestStepIsQueuedForAClaimThatAPodHasOnAnotherNode(t *testing.T) {
	l := start(t, harness.Setup{OneProcess: true, Config: "blockedDeadline: 1m"})
	disk := l.AddDisk(t, "disk")
	first, second := l.AddStandInNode(t, "a"), l.AddStandInNode(t, "b")
	holds, holder := submitToDisk(t, l, first.Name)
	disk.Attach(t, first.Name)
	finish := holder.run()

	waits, waiter := submitToDisk(t, l, second.Name)
	awaitNoLimit(t, l, waits, "already used by pod(s) "+holder.Name)
	events := metav1.ListOptions{FieldSelector: "involvedObject.name=" + waiter.Name}
	harness.Check(t, l.Core.Events(l.Namespace).DeleteCollection(t.Context(), metav1.DeleteOptions{}, events)) // as after an hour
	awaitNoLimit(t, l, waits, "which pod "+holder.Name+" has")

	finish()
	l.Wait(t, holds, succeeded)
	waiter.run()()
	wantAttempts(t, onlyStep(t, l.Wait(t, waits, succeeded)), ranWell)
}

func TestPullAfterAFailedOneIsProgress(t *testing.T) {
	if !strings.HasPrefix(harness.Registry(), "127.0.0.1:") {
		t.Skip("the node must pull from this machine's loopback address")
	}
	l := start(t, harness.Setup{OneProcess: true, Config: "blockedDeadline: 1m"})
	var fixed atomic.Bool
	release := make(chan struct{})
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: harness.Registry()})
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !fixed.Load() {
			http.Error(w, "not now", http.StatusServiceUnavailable)
			return
		}
		select {
		case <-release:
			r.URL.Path = strings.Replace(r.URL.Path, "/slow/", "/library/", 1)
			proxy.ServeHTTP(w, r)
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(registry.Close)

	image := registry.Listener.Addr().String() + "/slow/alpine:3.23"
	name := l.Submit(t, oneStep(noToken, fmt.Sprintf(`container: {image: %q, imagePullPolicy: Always, command: ["true"]}`, image)))
	awaitReason(t, l, name, landfallv1.WaitReason_WAIT_REASON_POD_BLOCKED, "cannot get image")
	fixed.Store(true)
	awaitNoLimit(t, l, name, "pulling")
	if status := getPod(t, l, onlyPod(t, l, name)).Status; status.Phase != corev1.PodPending {
		t.Fatalf("the pull did not wait: %v", status)
	}
	close(release)
	wantAttempts(t, onlyStep(t, l.Wait(t, name, succeeded)), ranWell)
}

func TestWebhookThatStaysDownEndsTheStep(t *testing.T) {
	l := start(t, harness.Setup{OneProcess: true, Config: "{blockedDeadline: 1s, lease: 3s}"})
	l.AddWebhook(t, admissionv1.AdmissionResponse{Allowed: true})
	wantEnding(t, l, l.Submit(t, oneStep(script("true"))), errored, neverRan(landfallv1.Cause_CAUSE_START_BLOCKED), "failed calling webhook")
}

// The test acts as Kueue, which admits a pod by removing its gate.
func TestGatedPodWaitsWithoutLimitAndNamesItsGate(t *testing.T) {
	l := start(t, harness.Setup{OneProcess: true})
	name := l.Submit(t, oneStep(`podSpecPatch: '{"schedulingGates": [{"name": "kueue.x-k8s.io/admission"}]}'`, script("true")))
	awaitNoLimit(t, l, name, "kueue.x-k8s.io/admission")
	admit := []byte(`{"spec": {"schedulingGates": null}}`)
	_, err := l.Core.Pods(l.Namespace).Patch(t.Context(), onlyPod(t, l, name), types.MergePatchType, admit, metav1.PatchOptions{})
	harness.Check(t, err)
	wantAttempts(t, onlyStep(t, l.Wait(t, name, succeeded)), ranWell)
}

func TestPodThatTheKubeletRejectsTwiceIsReplacedAfterAPause(t *testing.T) {
	l := start(t, harness.Setup{OneProcess: true})
	nodes, err := l.Core.Nodes().List(t.Context(), metav1.ListOptions{})
	harness.Check(t, err)
	i := slices.IndexFunc(nodes.Items, func(node corev1.Node) bool { return node.Status.NodeInfo.ContainerRuntimeVersion != "" })
	name := l.Submit(t, oneStep(`podSpecPatch: '{"nodeName": "`+nodes.Items[i].Name+`"}'`, script("true", "resources: {requests: {cpu: 10000}}")))
	awaitStep(t, l, name, "a pause", func(step *landfallv1.Node) bool {
		return step.GetWait().GetReason() == landfallv1.WaitReason_WAIT_REASON_BACKOFF && strings.Contains(step.GetWait().GetMessage(), "OutOfcpu")
	})
}
