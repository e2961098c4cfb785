package cluster_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

// noToken spares a pod the one mount that can fail for a moment in a new namespace, and so block it.
const noToken = "automountServiceAccountToken: false"

var needsSecret = oneStep(noToken, script("echo $WORD", "env: [{name: WORD, valueFrom: {secretKeyRef: {name: absent, key: word}}}]"))

func TestInvalidImageNameEndsItsStepWithNoDeadline(t *testing.T) {
	l := start(t, harness.Setup{Config: "blockedDeadline: 1h"})
	for lookUp, fields := range map[string]string{"with a command": ", command: [echo]", "with no command": ""} {
		t.Run(lookUp, func(t *testing.T) {
			name := l.Submit(t, oneStep(`container: {image: "Not/An:Image:Name"`+fields+"}"))
			wantEnding(t, l, name, errored, neverRan(landfallv1.Cause_CAUSE_IMAGE), "Not/An:Image:Name")
			awaitNoPods(t, l, name)
		})
	}
}

func TestBlockedPodEndsAtTheDeadlineAndSaysWhy(t *testing.T) {
	l := start(t, harness.Setup{Config: shortLease + "blockedDeadline: 2s"})
	secret := l.Submit(t, needsSecret)
	image := l.Submit(t, oneStep(noToken, `container: {image: "absent:1", imagePullPolicy: Never, command: [echo]}`))
	wantEnding(t, l, secret, errored, neverRan(landfallv1.Cause_CAUSE_START_BLOCKED), `secret "absent" not found`)
	wantEnding(t, l, image, errored, neverRan(landfallv1.Cause_CAUSE_IMAGE), "absent:1")
	awaitNoPods(t, l, secret)
	awaitNoPods(t, l, image)
}

func TestMissingSecretIsNamedAtOnceAndMayStillArrive(t *testing.T) {
	l := start(t, harness.Setup{})
	name := l.Submit(t, needsSecret)
	awaitReason(t, l, name, landfallv1.WaitReason_WAIT_REASON_POD_BLOCKED, `secret "absent" not found`)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "absent"}, StringData: map[string]string{"word": "hello"}}
	_, err := l.Core.Secrets(l.Namespace).Create(t.Context(), secret, metav1.CreateOptions{})
	harness.Check(t, err)
	wantAttempts(t, onlyStep(t, l.Wait(t, name, succeeded)), ranWell)
	wantLines(t, l.Logs(t, name), "hello")
}

func TestUnschedulablePodSaysWhyAndWaitsUntilItsPendingTimeout(t *testing.T) {
	l := start(t, harness.Setup{})
	const nowhere = "nodeSelector: {landfall.io/test: nowhere}"
	unlimited := l.Submit(t, oneStep(nowhere, script("true")))
	awaitReason(t, l, unlimited, landfallv1.WaitReason_WAIT_REASON_CAPACITY, "Unschedulable")
	hasty := l.Submit(t, oneStep(nowhere, "pendingTimeout: 2s", script("true")))
	wantEnding(t, l, hasty, failed, neverRan(landfallv1.Cause_CAUSE_DEADLINE), "")
	awaitNoPods(t, l, hasty)
	if wait := onlyStep(t, getRun(t, l, unlimited)).GetWait(); wait == nil || wait.GetUntil() != nil {
		t.Errorf("want a wait without limit, got %v", wait)
	}
}

func TestUsersInitContainerThatFailsEarnsNoReplacement(t *testing.T) {
	l := start(t, harness.Setup{})
	name := l.Submit(t, oneStep(script("echo started"),
		`podSpecPatch: '{"initContainers": [{"name": "prepare", "image": "alpine:3.23", "command": ["sh", "-c", "echo no disk; exit 3"]}]}'`))
	wantEnding(t, l, name, failed, neverRan(landfallv1.Cause_CAUSE_INIT_CONTAINER), `init container "prepare" exited with code 3`)
}
