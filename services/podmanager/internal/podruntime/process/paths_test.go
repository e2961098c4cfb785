//go:build unix

package process

import (
	"os"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func expectAbsent(t *testing.T, paths ...string) {
	t.Helper()
	for _, path := range paths {
		if _, err := os.Lstat(path); err == nil {
			t.Errorf("%s is on the machine", path)
		}
	}
}

func TestVolumesAppearAtTheirMountPathsAndLeaveNothing(t *testing.T) {
	inBothModes(t, func(t *testing.T, r *rig) {
		r.giveObjects()
		r.write("host/in", "H")
		r.expect(r.start(step{
			script: "cat secret/a secret/b file all/key all/name work/nested/in >work/out; echo back >work/nested/back",
			output: "work/out",
			volumes: `
- {name: work, emptyDir: {}}
- {name: secret, secret: {secretName: s}}
- {name: config, configMap: {name: c}}
- {name: host, hostPath: {path: HERE/host}}
- name: all
  projected:
    sources:
    - configMap: {name: c, items: [{key: k, path: key}]}
    - downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}`,
			container: `
workingDir: HERE/m
volumeMounts:
- {name: host, mountPath: HERE/m/work/nested}
- {name: work, mountPath: HERE/m/work}
- {name: secret, mountPath: HERE/m/secret}
- {name: config, mountPath: HERE/m/file, subPath: k}
- {name: all, mountPath: HERE/m/all}`,
		}), "ABKKpodH")
		if got := r.awaitFile("host/back"); got != "back" {
			t.Errorf("the hostPath got %q", got)
		}
		expectAbsent(t, "m")
	})
}

func TestContainersOfAPodShareAVolume(t *testing.T) {
	inBothModes(t, func(_ *testing.T, r *rig) {
		launch := r.launch(step{
			script:  "until [ -s HERE/v/f ]; do sleep 0.01; done; cat HERE/v/f",
			volumes: `[{name: v}]`, container: `volumeMounts: [{name: v, mountPath: HERE/v}]`,
		})
		sidecar, task := launch.Pod.Spec.Containers[0], proto.CloneOf(launch.Tasks[0])
		sidecar.Name, task.Container, task.Script = "side", "side", []byte("echo hello >v/f")
		launch.Pod.Spec.Containers, launch.Tasks = append(launch.Pod.Spec.Containers, sidecar), append(launch.Tasks, task)
		r.expect(r.startLaunch(launch), "hello")
	})
}

func TestEarlierStepsFileIsNoOutput(t *testing.T) {
	inBothModes(t, func(t *testing.T, r *rig) {
		r.expect(r.start(step{script: "mkdir o; echo first >o/new; mv o/new o/out", output: "o/out"}), "first")
		expectAbsent(t, "o")
		if report := r.report(r.start(step{script: "true", output: "o/out"})); report.GetCause() != landfallv1.Cause_CAUSE_OUTPUT {
			t.Errorf("got %v", report)
		}
	})
}

func TestIsolatedStepsUseOnePathAtOnceAndSpareTheUsersFile(t *testing.T) {
	r := newIsolatingRig(t)
	r.write("out", "mine\n")
	r.write("signals/none", "")
	a := r.start(step{script: "echo a >>out; echo >signals/a; " + waitForGo, output: "HERE/out"})
	b := r.start(step{script: "echo b >>out; echo >signals/b; " + waitForGo, output: "HERE/out"})
	r.awaitFile("signals/a")
	r.awaitFile("signals/b")
	r.write("signals/go", "")
	r.expect(a, "a")
	r.expect(b, "b")
	if got := r.awaitFile("out"); got != "mine" {
		t.Errorf("the user's file holds %q", got)
	}
}

func TestIsolatedStepMountsWhereTheMachineHasNothing(t *testing.T) {
	r := newIsolatingRig(t)
	r.expect(r.start(step{
		script: "! touch /usr/landfall-test/x/f 2>/dev/null || exit 1; pwd >/landfall-test/out", output: "/landfall-test/out",
		volumes:   `[{name: v}, {name: ro}]`,
		container: `{workingDir: /landfall-cwd, volumeMounts: [{name: v, mountPath: /landfall-test}, {name: ro, mountPath: /usr/landfall-test/x, readOnly: true}]}`,
	}), "/landfall-cwd")
	expectAbsent(t, "/landfall-test", "/usr/landfall-test", "/landfall-cwd")
}

func TestMountOverTheUsersDirectoryLeavesItAndItsProgramsUsable(t *testing.T) {
	r := newIsolatingRig(t)
	r.write("bin/tool", "#!/bin/sh\ncat note")
	r.write("note", "found")
	t.Setenv("PATH", r.dir+"/bin:"+os.Getenv("PATH"))
	// The parent holds the runtime's own directory too.
	r.expect(r.start(step{script: "test ! -e HERE; tool", volumes: `[{name: v}]`, container: `volumeMounts: [{name: v, mountPath: HERE/..}]`}), "found")
}

func TestStepsLockAPathWithoutIsolation(t *testing.T) {
	r := newPathLockingRig(t)
	first := r.start(step{script: "echo a >>out; " + waitForGo, output: "out"})
	r.awaitFile("out")
	second, third := r.start(step{script: "echo b >>out", output: "out"}), r.start(step{script: "touch ran", output: "out"})
	if message := r.await(second, collectorv1.PodStage_POD_STAGE_QUEUED).State.GetMessage(); !strings.Contains(message, r.dir+"/out") {
		t.Errorf("it waits because %q", message)
	}
	r.deleteAndWait(third)
	r.expect(r.start(step{script: "echo c >other", output: "other"}), "c")
	r.write("signals/go", "")
	r.expect(first, "a")
	r.expect(second, "b")
	expectAbsent(t, "out", "ran")
}

func TestUsersFileIsRefusedRatherThanTouchedWithoutIsolation(t *testing.T) {
	r := newPathLockingRig(t)
	r.write("mine", "mine\n")
	for _, s := range []step{
		{script: "echo theirs >mine", output: "mine"},
		{script: "echo theirs >mine", volumes: `[{name: v}]`, container: `volumeMounts: [{name: v, mountPath: HERE/mine}]`},
	} {
		state := r.await(r.start(s), collectorv1.PodStage_POD_STAGE_DEAD).State
		if state.GetCause() != landfallv1.Cause_CAUSE_POD_REFUSED || !strings.Contains(state.GetMessage(), "/mine exists already") {
			t.Errorf("got %v", state)
		}
		if got := r.awaitFile("mine"); got != "mine" {
			t.Errorf("the user's file holds %q", got)
		}
	}
}
