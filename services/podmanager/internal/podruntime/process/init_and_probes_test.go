//go:build unix

package process

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"sigs.k8s.io/yaml"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

func (r *rig) startAfter(initContainers string, s step) podruntime.Ref {
	launch := r.launch(s)
	must(r.t, yaml.UnmarshalStrict([]byte(strings.ReplaceAll(initContainers, "HERE", r.dir)), &launch.Pod.Spec.InitContainers))
	return r.startLaunch(launch)
}

func (r *rig) isReady(ref podruntime.Ref) bool {
	return r.await(ref, collectorv1.PodStage_POD_STAGE_RUNNING).State.GetReady()
}

func TestInitContainersRunInOrderWithTheirOwnMountsAndVariables(t *testing.T) {
	inBothModes(t, func(_ *testing.T, r *rig) {
		r.expect(r.startAfter(`
- {name: a, command: [sh, -c], args: ['echo $(WORD)$LANDFALL_TOKEN > HERE/a/f'], env: [{name: WORD, value: one}], volumeMounts: [{name: v, mountPath: HERE/a}]}
- {name: b, command: [sh, -c, 'echo two >> f'], workingDir: HERE/b, volumeMounts: [{name: v, mountPath: HERE/b}]}`,
			step{script: "cat HERE/main/f", container: "volumeMounts: [{name: v, mountPath: HERE/main}]", volumes: "[{name: v}]"}), "one\ntwo")
	})
}

func TestFailingInitContainerEndsThePodAndIsQuoted(t *testing.T) {
	r := newRig(t)
	for want, command := range map[string]string{
		`init container "a" failed with exit code 3: no database`: `[sh, -c, 'echo trying; echo no database; exit 3']`,
		`exit code 127: "no-such-program"`:                        `[no-such-program]`,
	} {
		ref := r.startAfter("[{name: a, command: "+command+"}, {name: b, command: [touch, ran]}]", step{script: "touch ran"})
		state := r.await(ref, collectorv1.PodStage_POD_STAGE_DEAD).State
		if _, err := os.Stat("ran"); err == nil || state.GetCause() != landfallv1.Cause_CAUSE_INIT_CONTAINER || !strings.Contains(state.GetMessage(), want) {
			t.Errorf("got %v, and %v for what must not have run", state, err)
		}
	}
}

func TestDeletionStopsAnInitContainerAndStartsNothingMore(t *testing.T) {
	r := newRig(t)
	ref := r.startAfter(`[{name: a, command: [sh, -c, 'trap "exit 0" TERM; echo > began; sleep 3600 & wait']}]`, step{script: "touch ran"})
	r.awaitFile("began")
	r.await(ref, collectorv1.PodStage_POD_STAGE_PREPARING)
	r.deleteAndWait(ref)
	if _, err := os.Stat("ran"); err == nil {
		t.Error("the command ran")
	}
}

func TestPodIsReadyOnceItsProbeSeesWhatTheCommandWrote(t *testing.T) {
	inBothModes(t, func(t *testing.T, r *rig) {
		r.write("signs/.keep", "") // What is new beside a mount point is private.
		ref := r.start(step{
			script: "until [ -e signs/go ]; do sleep 0.01; done; touch HERE/v/up; sleep 3600", volumes: "[{name: v}]",
			container: `{volumeMounts: [{name: v, mountPath: HERE/v}], readinessProbe: {exec: {command: [sh, -c, 'test -e HERE/v/up || ! echo > signs/failed']}}}`,
		})
		if r.awaitFile("signs/failed"); r.isReady(ref) {
			t.Error("it is ready too early")
		}
		r.write("signs/go", "")
		eventually(t, "readiness", func() bool { return r.isReady(ref) })
	})
}

func TestProbeThatHangsIsTriedAgainAndHoldsNoPodOpen(t *testing.T) {
	r := newRig(t)
	r.expect(r.start(step{
		script:    "until [ -e second ]; do sleep 0.01; done",
		container: `readinessProbe: {exec: {command: [sh, -c, 'test -e first && touch second; touch first; sleep 3600']}}`,
	}), "")
}

func TestHTTPProbeFindsANamedPortAndMustPassOftenEnough(t *testing.T) {
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1) == 2 || r.URL.String() != "/up?deep=1" || r.Header.Get("X-Key") != "k" {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	defer server.Close()
	address, err := url.Parse(server.URL)
	must(t, err)
	r := newRig(t)
	ref := r.start(step{script: "sleep 3600", container: `{ports: [{name: web, containerPort: ` + address.Port() + `}],
  readinessProbe: {successThreshold: 2, timeoutSeconds: 60, httpGet: {port: web, path: 'up?deep=1', httpHeaders: [{name: x-key, value: k}]}}}`})
	eventually(t, "readiness", func() bool { return r.isReady(ref) })
	if calls.Load() != 4 {
		t.Errorf("it was ready after %d calls", calls.Load())
	}
}

func TestProbeOfAnUnknownPortIsRefused(t *testing.T) {
	r := newRig(t)
	_, err := r.Create(t.Context(), r.launch(step{container: "readinessProbe: {tcpSocket: {port: web}}"}))
	if err == nil || !strings.Contains(err.Error(), "readinessProbe: port web is neither") {
		t.Errorf("got %v", err)
	}
}
