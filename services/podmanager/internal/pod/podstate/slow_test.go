package podstate_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podstate"
)

var placed = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// said is an event about the main container, last seen so many minutes after the pod got its node.
func said(minutes int, reason, message string) *corev1.Event {
	e := &corev1.Event{Reason: reason, Message: message, InvolvedObject: corev1.ObjectReference{FieldPath: "spec.containers{main}"}}
	e.LastTimestamp.Time = placed.Add(time.Duration(minutes) * time.Minute)
	return e
}

func withClaim(p *corev1.Pod) *corev1.Pod {
	source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "work"}}
	p.Spec.Volumes = append(p.Spec.Volumes, corev1.Volume{VolumeSource: source})
	return p
}

// The messages are those of Kubernetes 1.27, 1.34 and 1.37.
func TestSlowStarts(t *testing.T) {
	type (
		events       = []*corev1.Event
		dependencies = podstate.Dependencies
	)
	var (
		creating, backOff = mainIs("waiting: {reason: ContainerCreating}"), mainIs("waiting: {reason: ImagePullBackOff}")
		ownership         = said(59, "VolumePermissionChangeInProgress", "Setting volume ownership for x, processed 9 files.")
		timeout           = said(59, "FailedMount", "Unable to attach or mount volumes: unmounted volumes=[work]: timed out waiting for the condition")
		noDriver          = said(1, "FailedMount", "driver name disk not found in the list of registered CSI drivers")
		multiAttach       = said(0, "FailedAttachVolume", `Multi-Attach error for volume "a" Volume is already used by pod(s) first`)
		awaitsDetach      = said(0, "FailedAttachVolume", `Waiting for detach for volume "a" Volume is already used by pod(s) first`)
		onePod            = said(59, "FailedMount", "volume uses the ReadWriteOncePod access mode and is already in use by another pod")
		attached          = func(volume string) *corev1.Event {
			return said(2, "SuccessfulAttachVolume", fmt.Sprintf("AttachVolume.Attach succeeded for volume %q ", volume))
		}
		noAddress = func(minutes int) events {
			return events{said(minutes, "FailedCreatePodSandBox", "failed to allocate for range 0: no IP addresses available in range set")}
		}
		free, down = dependencies{ClaimsKnown: true}, dependencies{ClaimsKnown: true, NodeDown: true}
		held       = dependencies{ClaimsKnown: true, Holder: podstate.Holder{Claim: "work", Pod: "first", Node: "other"}}
	)
	const mounting, queued, pulls = "PREPARING the node is mounting", "QUEUED it is queued", "PREPARING the node is pulling"
	for name, c := range map[string]struct {
		status       string
		noClaim      bool
		events       events
		dependencies dependencies
		minutes      int
		want         string
	}{
		"a silent mount":                      {creating, false, nil, free, 600, mounting},
		"a change of ownership":               {creating, false, events{ownership}, free, 60, "PREPARING the node is changing the owner"},
		"an old kubelet's time-out":           {creating, false, events{timeout}, free, 60, mounting},
		"a mount on a dead node":              {creating, false, events{ownership}, down, 60, "STARTING node node is not ready"},
		"a kubelet that never took the pod":   {"", false, nil, free, 60, "STARTING"},
		"nothing that is slow to mount":       {creating, true, nil, free, 6, "STARTING"},
		"a mount that hangs":                  {creating, false, events{timeout}, free, 13 * 60, "BLOCKED START_BLOCKED node node has said nothing"},
		"a failure that may go on":            {creating, false, events{noDriver}, free, 6, "BLOCKED START_BLOCKED FailedMount: driver"},
		"a failure that has stopped":          {creating, false, events{noDriver}, free, 9, mounting},
		"a claim that is held":                {creating, false, events{multiAttach, timeout}, held, 60, queued},
		"held, in later words":                {creating, false, events{awaitsDetach}, dependencies{}, 1, queued},
		"held, long after the event":          {creating, false, nil, held, 24 * 60, queued + ` for volume claim "work", which pod first has`},
		"held by one pod":                     {creating, false, events{onePod}, held, 60, queued},
		"held, and something else is missing": {creating, false, events{noDriver}, held, 2, "BLOCKED"},
		"held, and its own node dies":         {creating, false, events{multiAttach}, dependencies{NodeDown: true}, 30, "STARTING"},
		"held by a pod that is mounting it": {
			creating, false, events{multiAttach}, dependencies{ClaimsKnown: true, Holder: podstate.Holder{Mounting: true}}, 30, "PREPARING another node",
		},
		"attached elsewhere, for nobody": {creating, false, events{multiAttach}, free, 30, "BLOCKED START_BLOCKED FailedAttachVolume: Multi-Attach"},
		"attached at last":               {creating, false, events{multiAttach, attached("a")}, free, 30, mounting},
		"only another volume attached":   {creating, false, events{multiAttach, attached("b")}, free, 30, "BLOCKED"},
		"a pull after a failed one":      {backOff, true, events{said(1, "Failed", ""), said(1, "BackOff", ""), said(2, "Pulling", "")}, free, 3, pulls},
		"a pull that failed at once":     {backOff, true, events{said(2, "Pulling", ""), said(2, "Failed", "")}, free, 3, "BLOCKED IMAGE"},
		"failures that are rationed":     {backOff, true, events{said(2, "Pulling", ""), said(10, "BackOff", "")}, free, 15, "BLOCKED IMAGE"},
		"a pull whose event was dropped": {backOff, true, events{said(2, "Pulling", ""), said(10, "BackOff", "")}, free, 18, pulls},
		"failures whose events are lost": {backOff, true, nil, free, 10, "BLOCKED IMAGE"},
		"a second pull that takes hours": {backOff, true, nil, free, 61, pulls},
		"a pull whose event has expired": {creating, true, nil, free, 61, "PREPARING the node is still pulling"},
		"a pull on a dead node":          {creating, true, events{said(0, "Pulling", "")}, down, 3, "STARTING"},
		"no free address":                {creating, true, noAddress(59), free, 60, "QUEUED its node has no free IP address"},
		"addresses that never come free": {creating, true, noAddress(13 * 60), free, 13 * 60, "BLOCKED START_BLOCKED FailedCreatePodSandBox"},
	} {
		t.Run(name, func(t *testing.T) {
			const since = `"2030-01-01T00:00:00Z"`
			p := pod(t, "creationTimestamp: "+since, `conditions: [{type: PodScheduled, status: "True", lastTransitionTime: `+since+`}], `+c.status)
			if !c.noClaim {
				withClaim(p)
			}
			state := podstate.Of(p, c.events, c.dependencies, placed.Add(time.Duration(c.minutes)*time.Minute))
			if got := summary(state); !strings.HasPrefix(got, c.want) || state.GetNoRoom() != strings.HasPrefix(c.want, "QUEUED") {
				t.Errorf("got %q, no room %t; want %q", got, state.GetNoRoom(), c.want)
			}
		})
	}
}

func TestWhoHoldsAClaim(t *testing.T) {
	running, holds := mainIs("running: {}"), podstate.Holder{Claim: "work", Pod: "other", Node: "far"}
	taken := []*corev1.Event{said(0, "FailedAttachVolume", "Multi-Attach error")}
	for name, c := range map[string]struct {
		mode, node, meta, status string
		events                   []*corev1.Event
		restarts                 corev1.RestartPolicy
		want                     podstate.Holder
	}{
		"a pod on another node":      {mode: "ReadWriteOnce", node: "far", status: running, want: holds},
		"not one on the same node":   {mode: "ReadWriteOnce", node: "node", status: running},
		"unless it is for one pod":   {mode: "ReadWriteOncePod", node: "node", status: running, want: podstate.Holder{Claim: "work", Pod: "other", Node: "node"}},
		"not if nodes may share it":  {mode: "ReadWriteMany", node: "far", status: running},
		"not one that has finished":  {mode: "ReadWriteOnce", node: "far", status: "phase: Succeeded, " + mainIs("terminated: {}")},
		"not one that will never go": {mode: "ReadWriteOnce", node: "far", status: running, meta: deleting},
		"not a daemon step":          {mode: "ReadWriteOnce", node: "far", status: running, meta: `annotations: {landfall.io/daemon: "true"}`},
		"not a service's pod":        {mode: "ReadWriteOnce", node: "far", status: running, restarts: corev1.RestartPolicyAlways},
		"one that is mounting it":    {mode: "ReadWriteOnce", node: "far", want: podstate.Holder{Mounting: true}},
		"not one that waits too":     {mode: "ReadWriteOnce", node: "far", events: taken},
	} {
		t.Run(name, func(t *testing.T) {
			waiter, other := withClaim(pod(t, "uid: waiter", "")), withClaim(pod(t, "name: other, "+c.meta, c.status))
			other.Spec.NodeName, other.Spec.RestartPolicy = c.node, c.restarts
			claim := parse[*corev1.PersistentVolumeClaim](t, fmt.Sprintf("{metadata: {name: work}, spec: {accessModes: [%s]}, status: {accessModes: [%[1]s]}}", c.mode))
			users := podstate.ByClaim([]corev1.Pod{*waiter, *other}, placed)["work"]
			if got := podstate.FindHolder(waiter, claim, users, func(*corev1.Pod) []*corev1.Event { return c.events }); got != c.want {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
		})
	}
}
