package podstate_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podstate"
)

const (
	spec = `{nodeName: node, initContainers: [{name: init}, {name: own}, {name: mesh, restartPolicy: Always}],
  containers: [{name: main, env: [{name: LANDFALL_ATTEMPT}]}, {name: injected}]}`
	deleting     = `deletionTimestamp: "2026-01-01T00:00:00Z", deletionGracePeriodSeconds: 30`
	forceDeleted = `deletionTimestamp: "2026-01-01T00:00:00Z", deletionGracePeriodSeconds: 0`
	failedMount  = `{reason: FailedMount, message: no such map, lastTimestamp: "2026-01-01T00:00:02Z"}`
	pulling      = `{reason: Pulling, involvedObject: {fieldPath: "spec.containers{main}"}}`
)

func mainIs(state string) string {
	return "containerStatuses: [{name: main, image: img, state: {" + state + "}}]"
}

func initIs(name, state string) string {
	return "initContainerStatuses: [{name: " + name + ", state: {" + state + "}}]"
}

func disrupted(reason string) string {
	return `conditions: [{type: DisruptionTarget, status: "True", reason: ` + reason + `}]`
}

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func pod(t *testing.T, meta, status string) *corev1.Pod {
	t.Helper()
	return parse[*corev1.Pod](t, fmt.Sprintf("{metadata: {%s}, spec: %s, status: {%s}}", meta, spec, status))
}

// summary reads "STAGE CAUSE [container=code CAUSE] message".
func summary(state *collectorv1.PodState) string {
	var exits []string
	for _, exit := range state.GetExits() {
		exits = append(exits, fmt.Sprintf("%s=%d %s", exit.GetContainer(), exit.GetExitCode(), exit.GetCause()))
	}
	text := fmt.Sprintf("%s %s %s %s", state.GetStage(), state.GetCause(), exits, state.GetMessage())
	return strings.NewReplacer("POD_STAGE_", "", " CAUSE_UNSPECIFIED", "", "CAUSE_", "", " []", "").Replace(text)
}

func TestOf(t *testing.T) {
	creating := mainIs("waiting: {reason: ContainerCreating}")
	for name, c := range map[string]struct {
		meta, status, events, want string
		finished                   bool
	}{
		"just bound":          {want: "STARTING"},
		"our init container":  {status: initIs("init", "running: {}"), want: "STARTING"},
		"user init container": {status: initIs("own", "running: {}"), want: `PREPARING init container "own" is running`},
		"native sidecar":      {status: initIs("mesh", "running: {}"), want: "STARTING"},
		"native sidecar dies": {status: initIs("mesh", "terminated: {exitCode: 1}"), want: "STARTING"},
		"pulling":             {status: creating, events: failedMount + "," + pulling, want: `PREPARING the node is pulling image "img"`},
		"pull back-off":       {status: mainIs("waiting: {reason: ImagePullBackOff}"), events: pulling, want: "BLOCKED IMAGE ImagePullBackOff"},
		"invalid image name":  {status: mainIs("waiting: {reason: InvalidImageName}"), want: "DEAD IMAGE InvalidImageName"},
		"missing secret": {
			status: mainIs("waiting: {reason: CreateContainerConfigError, message: no secret}"),
			want:   `BLOCKED START_BLOCKED CreateContainerConfigError: container "main" cannot start: no secret`,
		},
		"invalid image name, before the status says so": {
			status: creating, events: `{reason: InspectFailed, message: "couldn't parse image name", involvedObject: {fieldPath: "spec.containers{main}"}}`,
			want: "DEAD IMAGE InvalidImageName",
		},
		"missing secret, before the status says so": {
			status: creating, events: pulling + `, {reason: Failed, message: 'Error: secret "s" not found', involvedObject: {fieldPath: "spec.containers{main}"}}`,
			want: "BLOCKED START_BLOCKED CreateContainerConfigError",
		},
		"failed mount": {status: creating, events: failedMount, want: "BLOCKED START_BLOCKED FailedMount: no such map"},
		"latest warning counts": {
			status: creating, events: failedMount + `, {reason: FailedCreatePodSandBox, lastTimestamp: "2026-01-01T00:00:03Z"}`,
			want: "BLOCKED START_BLOCKED FailedCreatePodSandBox",
		},
		"mount that recovered": {status: initIs("init", "terminated: {}") + "," + creating, events: failedMount, want: "STARTING"},
		"running":              {status: mainIs("running: {}"), events: pulling, want: "RUNNING"},
		"injected one goes on": {
			status: "containerStatuses: [{name: main, state: {terminated: {exitCode: 2}}}, {name: injected, state: {running: {}}}]",
			want:   "RUNNING [main=2 EXIT_CODE]",
		},
		"injected one dies": {
			status: "containerStatuses: [{name: main, state: {running: {}}}, {name: injected, state: {terminated: {exitCode: 2}}}]",
			want:   "RUNNING ",
		},
		"exited before the phase is final": {status: mainIs("terminated: {}"), want: "RUNNING [main=0 EXECUTOR_LOST]", finished: true},
		"out of memory": {
			status: mainIs("terminated: {exitCode: 137, reason: OOMKilled}"), want: "DEAD OOM_KILLED [main=137 OOM_KILLED] main: OOMKilled (exit code 137)", finished: true,
		},
		"killed, with no reason given": {
			status: "phase: Failed," + mainIs("terminated: {exitCode: 137, reason: Error}"),
			want:   "DEAD EXIT_CODE [main=137 EXIT_CODE] main: Error (exit code 137)", finished: true,
		},
		"killed, and the kubelet may yet say why": {status: mainIs("terminated: {exitCode: 137, reason: Error}"), want: "RUNNING [main=137 EXIT_CODE]", finished: true},
		"killed by its node's shutdown": {
			status: "phase: Failed, reason: Terminated," + mainIs("terminated: {exitCode: 137, reason: Error}"), want: "DEAD EVICTED [main=137 EVICTED]", finished: true,
		},
		"gone after a reboot": {status: mainIs("terminated: {exitCode: 255, reason: Unknown}"), want: "DEAD NODE_LOST [main=255 NODE_LOST]", finished: true},
		"start error":         {status: mainIs("terminated: {exitCode: 128, reason: StartError}"), want: "DEAD COMMAND_NOT_STARTED", finished: true},
		"container lost": {
			status: mainIs("terminated: {exitCode: 137, reason: ContainerStatusUnknown}"), want: "DEAD NODE_LOST", finished: true,
		},
		"user init container fails": {
			status: initIs("own", "terminated: {exitCode: 3, message: oops}"),
			want:   `DEAD INIT_CONTAINER init container "own" exited with code 3: oops`, finished: true,
		},
		"our init container fails": {status: initIs("init", "terminated: {exitCode: 1}"), want: "DEAD EXECUTOR_LOST Landfall's", finished: true},
		"deleted":                  {meta: deleting, status: mainIs("running: {}"), want: "LEAVING POD_DELETED pod deleted"},
		"deleted during init":      {meta: deleting, status: initIs("own", "terminated: {exitCode: 137}"), want: "LEAVING POD_DELETED"},
		"deleted and killed":       {meta: deleting, status: mainIs("terminated: {exitCode: 137}"), want: "DEAD POD_DELETED [main=137 POD_DELETED]"},
		"force-deleted":            {meta: forceDeleted, status: mainIs("running: {}"), want: "DEAD POD_DELETED"},
		"evicted through the API":  {meta: deleting, status: disrupted("EvictionByEvictionAPI"), want: "LEAVING EVICTED"},
		"eviction only intended":   {status: disrupted("EvictionByEvictionAPI") + "," + mainIs("running: {}"), want: "RUNNING"},
		"pre-empted":               {meta: deleting, status: disrupted("PreemptionByScheduler"), want: "LEAVING EVICTED the pod was pre-empted"},
		"node unreachable":         {meta: deleting, status: disrupted("DeletionByTaintManager"), want: "LEAVING NODE_LOST"},
		"evicted by the kubelet":   {status: "phase: Failed, reason: Evicted, message: low", want: "DEAD EVICTED the pod was evicted: low", finished: true},
		"turned away":              {status: "phase: Failed, reason: OutOfcpu", want: "DEAD EVICTED the node gave up the pod (OutOfcpu)", finished: true},
		"past its deadline":        {status: "phase: Failed, reason: DeadlineExceeded", want: "DEAD DEADLINE", finished: true},
	} {
		t.Run(name, func(t *testing.T) {
			p := pod(t, c.meta, c.status)
			got := summary(stateOf(p, parse[[]*corev1.Event](t, "["+c.events+"]")))
			if !strings.HasPrefix(got, c.want) || podstate.Finished(p) != c.finished {
				t.Errorf("got %q, finished %t; want %q, finished %t", got, podstate.Finished(p), c.want, c.finished)
			}
		})
	}
}

func TestFetchingArtifactsMayTakeLongerThanAPodMayToStart(t *testing.T) {
	p := pod(t, "", initIs("init", "running: {}"))
	p.Spec.InitContainers[0].Env = p.Spec.Containers[0].Env
	if got := summary(stateOf(p, nil)); got != "PREPARING its artifacts are being prepared" {
		t.Error(got)
	}
}

func TestUnschedulablePodSaysWhy(t *testing.T) {
	p := pod(t, "", `conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: no room}]`)
	p.Spec.NodeName = ""
	if got := summary(stateOf(p, nil)); got != "QUEUED Unschedulable: no room" || !stateOf(p, nil).NoRoom {
		t.Error(got)
	}
}

func TestRemovedPodKeepsItsCause(t *testing.T) {
	if got := summary(podstate.OfRemoved(pod(t, deleting, disrupted("PreemptionByScheduler")))); !strings.HasPrefix(got, "DEAD EVICTED") {
		t.Error(got)
	}
}

func TestBinaryTerminationMessageCanBeSent(t *testing.T) {
	p := pod(t, "", mainIs("terminated: {exitCode: 1}"))
	p.Status.ContainerStatuses[0].State.Terminated.Message = "\xff\xfe"
	if _, err := proto.Marshal(stateOf(p, nil)); err != nil {
		t.Error(err)
	}
}

func TestOnlyAUsersRunningInitContainerIsInitializing(t *testing.T) {
	for status, want := range map[string]bool{
		initIs("own", "running: {}"): true, initIs("own", "terminated: {}"): false, initIs("init", "running: {}"): false, initIs("mesh", "running: {}"): false,
	} {
		if got := stateOf(pod(t, deleting, status), nil).GetInitializing(); got != want {
			t.Errorf("%s: got %v", status, got)
		}
	}
}

// stateOf is for a pod whose dependencies have not been checked, before any time has passed.
func stateOf(pod *corev1.Pod, events []*corev1.Event) *collectorv1.PodState {
	return podstate.Of(pod, events, podstate.Dependencies{}, time.Time{})
}
