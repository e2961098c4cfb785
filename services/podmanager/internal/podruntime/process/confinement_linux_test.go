package process

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
	"google.golang.org/protobuf/proto"
	corev1 "k8s.io/api/core/v1"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/grant"
)

// refused makes a script fail unless a command does.
const refused = `refused() { if ("$@") 2>/dev/null; then echo "was allowed: $*"; exit 1; fi; }` + "\n"

func newConfinedRig(t *testing.T, want Confinement) *rig {
	r := newRig(t)
	if want == Landlock {
		t.Setenv(EnvIsolation, "off")
	}
	found, err := FindConfinement(r.options.Command)
	if found != want && os.Getenv("CI") == "true" {
		t.Fatalf("got confinement %d: %v", found, err)
	} else if found != want {
		t.Skipf("got confinement %d: %v", found, err)
	}
	r.options.Confinement = want
	r.options.Grants.Allowed, err = grant.Allow([]string{"hostPath=" + r.dir})
	must(t, err)
	return r
}

func underBothConfinements(t *testing.T, test func(*testing.T, *rig)) {
	t.Run("namespaces", func(t *testing.T) { test(t, newConfinedRig(t, Namespaces)) })
	t.Run("Landlock", func(t *testing.T) { test(t, newConfinedRig(t, Landlock)) })
}

func (r *rig) needsLandlockVersion(version uintptr) {
	if have, _, _ := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION); r.options.Confinement == Landlock && have < version {
		r.t.Skipf("this kernel's Landlock has version %d, and cannot do that", have)
	}
}

func TestConfinedStepReadsTheMachineAndChangesNothing(t *testing.T) {
	underBothConfinements(t, func(t *testing.T, r *rig) {
		r.write("data/file", "mine\n")
		r.write("bin/tool", "#!/bin/sh\ncat data/file")
		t.Setenv("PATH", r.dir+"/bin:"+os.Getenv("PATH"))
		r.expect(r.start(step{script: refused + `
refused mount -o remount,bind,rw HERE
refused umount HERE
refused rm -rf HERE/data/*
refused mv data/file data/moved
refused sh -c 'echo theirs >data/file'
refused sh -c 'ln data/file $HOME/link && echo theirs >$HOME/link'
refused mkdir new
refused mknod $HOME/null c 1 3
tool`}), "mine")
		expectAbsent(t, "new", "data/moved")
	})
}

func TestConfinedStepCannotWriteToAMountBelowAnother(t *testing.T) {
	underBothConfinements(t, func(t *testing.T, r *rig) {
		must(t, os.Mkdir("disk", 0o777))
		if err := unix.Mount("tmpfs", "disk", "tmpfs", 0, ""); err != nil {
			t.Skipf("only root can mount: %v", err)
		}
		t.Cleanup(func() { must(t, unix.Unmount(r.dir+"/disk", unix.MNT_DETACH)) })
		r.write("disk/file", "mine")
		r.expect(r.start(step{script: refused + "refused rm disk/file; cat disk/file"}), "mine")
	})
}

func TestConfinedStepHasWhatProgramsNeed(t *testing.T) {
	underBothConfinements(t, func(_ *testing.T, r *rig) {
		r.expect(r.start(step{script: `
echo >/dev/null; head -c 1 /dev/urandom >$(mktemp); exec 3<>/dev/ptmx
rm $(mktemp -p /dev/shm)
mkdir -p ~/.cache/tool; mv $(mktemp) ~/.cache/tool
cp /bin/echo ~/echo; ~/echo ok >/dev/stdout`}), "ok")
	})
}

func TestConfinedStepHasItsOwnTmp(t *testing.T) {
	r := newConfinedRig(t, Namespaces)
	others := t.TempDir()
	r.write(others+"/file", "mine\n")
	for range 2 {
		r.expect(r.start(step{script: fmt.Sprintf("mkdir -p %s; echo theirs >>%[1]s/file; cat %[1]s/file", others)}), "theirs")
	}
	if got := r.awaitFile(others + "/file"); got != "mine" {
		t.Errorf("the user's file holds %q", got)
	}
}

func TestConfinedStepsDeclaredPathsSpareWhatTheMachineHasThere(t *testing.T) {
	r := newConfinedRig(t, Namespaces)
	for _, name := range []string{"results/out", "results/other", "data/file", "config", "work/file"} {
		r.write(name, "mine\n")
	}
	r.expect(r.start(step{
		script: refused + `
cat file; echo >new; cd HERE
test ! -e results/out; echo theirs >results/new; mv results/new results/out
refused sh -c 'echo theirs >results/other'
test -z "$(ls data)"; touch data/file config/file; rm -rf data/*
refused mkdir new`,
		output: "HERE/results/out", volumes: `[{name: v}, {name: c}]`,
		container: `{workingDir: HERE/work, volumeMounts: [{name: v, mountPath: HERE/data}, {name: c, mountPath: HERE/config}]}`,
	}), "minetheirs")
	for _, name := range []string{"results/out", "results/other", "data/file", "config"} {
		if got, err := os.ReadFile(name); string(got) != "mine\n" {
			t.Errorf("%s holds %q (%v)", name, got, err)
		}
	}
	expectAbsent(t, "results/new", "work/new")
}

func TestConfinedStepMountsWhereTheMachineHasNothing(t *testing.T) {
	r := newConfinedRig(t, Namespaces)
	r.write("note", "found")
	r.expect(r.start(step{
		script:  refused + "refused touch /usr/landfall-test/x/f; test ! -e HERE; cp note /landfall-test/out",
		output:  "/landfall-test/out",
		volumes: `[{name: v}, {name: ro}]`,
		container: `volumeMounts: [{name: v, mountPath: /landfall-test}, {name: v, mountPath: HERE/..}, ` +
			`{name: ro, mountPath: /usr/landfall-test/x, readOnly: true}]`,
	}), "found")
	expectAbsent(t, "/landfall-test", "/usr/landfall-test")
}

func TestConfinedContainersShareVolumesAndWriteTheirOutputs(t *testing.T) {
	underBothConfinements(t, func(t *testing.T, r *rig) {
		r.giveObjects()
		r.write("host/in", "H")
		launch := r.launch(step{
			script: refused + `until [ -s ../v/side ]; do sleep 0.01; done
refused sh -c 'echo >../secret/new'
mkdir -p ../out; cat ../v/init ../v/side ../secret/a ../mounted/in >../out/file; echo back >../mounted/back; touch scratch`,
			output:  "HERE/m/out/file",
			volumes: `[{name: v}, {name: secret, secret: {secretName: s}}, {name: host, hostPath: {path: HERE/host}}]`,
			container: `{workingDir: HERE/m/work, volumeMounts: [{name: v, mountPath: HERE/m/v}, ` +
				`{name: secret, mountPath: HERE/m/secret}, {name: host, mountPath: HERE/m/mounted}]}`,
		})
		sidecar, first, task := launch.Pod.Spec.Containers[0], launch.Pod.Spec.Containers[0], proto.CloneOf(launch.Tasks[0])
		sidecar.Name, task.Container, task.Script, task.OutputParameters = "side", "side", []byte("printf S >../v/side"), nil
		first.Name, first.Args = "first", []string{"-c", "printf I >../v/init"}
		launch.Pod.Spec.Containers, launch.Tasks = append(launch.Pod.Spec.Containers, sidecar), append(launch.Tasks, task)
		launch.Pod.Spec.InitContainers = []corev1.Container{first}
		r.expect(r.startLaunch(launch), "ISAH")
		if got := r.awaitFile("host/back"); got != "back" {
			t.Errorf("the hostPath got %q", got)
		}
		expectAbsent(t, "m")
	})
}

func TestConfinedStepsOutputOpensNothingBesideIt(t *testing.T) {
	underBothConfinements(t, func(t *testing.T, r *rig) {
		r.write("tmp/file", "mine\n")
		must(t, os.Chmod("tmp", os.ModeSticky|os.ModePerm))
		for _, output := range []string{"tmp/out", "out"} {
			r.expect(r.start(step{output: output, script: refused + fmt.Sprintf(`
refused sh -c 'echo theirs >tmp/file'; refused rm tmp/file
test ! -e %s; printf o >%[1]s; echo k >>%[1]s`, output)}), "ok")
		}
		nested := r.launch(step{script: "echo ok >file", output: "HERE/out", container: "workingDir: HERE/out/work"})
		if pod := r.await(r.startLaunch(nested), collectorv1.PodStage_POD_STAGE_DEAD); pod.State.GetCause() == landfallv1.Cause_CAUSE_POD_REFUSED {
			t.Errorf("a workingDir inside an output gave %v", pod.State)
		}
		expectAbsent(t, "tmp/out", "out")
		if report := r.report(r.start(step{script: "true", output: "tmp/out"})); report.GetCause() == landfallv1.Cause_CAUSE_UNSPECIFIED {
			t.Errorf("an output that was not written gave %v", report)
		}
	})
}

func TestConfinedStepReadsOnlyTheCredentialsThatArePassed(t *testing.T) {
	underBothConfinements(t, func(t *testing.T, r *rig) {
		secrets := ".ssh/id_ed25519 .aws/credentials .kube/config .netrc cluster.yaml .config/landfall/digest.key .cache/landfall/runs/one/log"
		for _, name := range append(strings.Fields(secrets), ".ssh/known_hosts", ".config/other") {
			r.write(name, "mine")
		}
		passed := map[string]string{"HOME": r.dir, "KUBECONFIG": r.dir + "/cluster.yaml", "AWS_SHARED_CREDENTIALS_FILE": r.dir + "/.aws/credentials"}
		for _, name := range []string{"HOME", "KUBECONFIG", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "LANDFALL_CACHE_DIR"} {
			t.Setenv(name, passed[name])
		}
		list := step{script: "echo $(grep -ls mine " + secrets + " .ssh/known_hosts .config/other)"}
		r.expect(r.start(list), ".config/other")
		r.options.Grants.Env = passed
		r.expect(r.start(list), ".aws/credentials cluster.yaml .ssh/known_hosts .config/other")
	})
}

func TestConfinedStepGetsNoMountThatTheUserDidNotMean(t *testing.T) {
	r := newConfinedRig(t, Namespaces)
	r.write("host/file", "")
	must(t, os.Symlink(r.dir, "host/link"))
	s := step{volumes: `[{name: v, hostPath: {path: HERE/host}}]`, container: `volumeMounts: [{name: v, mountPath: /v, subPath: link/new}]`}
	if _, err := r.Create(t.Context(), r.launch(s)); err == nil || !strings.Contains(err.Error(), "through a link") {
		t.Errorf("got %v", err)
	}
	s = step{volumes: `[{name: v, hostPath: {path: HERE/../other, type: DirectoryOrCreate}}]`}
	if _, err := r.Create(t.Context(), r.launch(s)); err == nil || !strings.Contains(err.Error(), "--allow hostPath=") {
		t.Errorf("got %v", err)
	}
	expectAbsent(t, "new", "../other")
}

func TestConfinedStepCannotReadTheDataDirectory(t *testing.T) {
	underBothConfinements(t, func(t *testing.T, r *rig) {
		options := r.options
		options.DataDir = r.dir + "/data"
		var err error
		r.Runtime, err = New(options)
		must(t, err)
		r.write("data/objects/secret", "key")
		r.write("beside", "ok")
		r.expect(r.start(step{script: refused + "refused cat data/objects/secret; cat beside"}), "ok")
		r.expect(r.start(step{script: refused + "refused cat secret", container: "workingDir: HERE/data/objects"}), "")
	})
}

func TestConfinedStepCannotReachTheUsersProcesses(t *testing.T) {
	underBothConfinements(t, func(t *testing.T, r *rig) {
		shell := exec.CommandContext(t.Context(), "sleep", "600")
		shell.Env = []string{"KEY=of-the-shell"}
		must(t, shell.Start())
		go func() { _ = shell.Wait() }()
		r.expect(r.start(step{script: refused + fmt.Sprintf("refused grep -q of-the-shell /proc/%d/environ; refused cat /proc/$PPID/environ", shell.Process.Pid)}), "")
		r.needsLandlockVersion(6)
		r.expect(r.start(step{script: refused + fmt.Sprintf("refused kill -0 %d", shell.Process.Pid)}), "")
	})
}

func TestConfinedStepReachesTheSSHAgentOnlyIfItIsPassed(t *testing.T) {
	underBothConfinements(t, func(t *testing.T, r *rig) {
		r.needsLandlockVersion(9)
		agent, err := net.Listen("unix", "agent")
		must(t, err)
		defer agent.Close()
		t.Setenv("SSH_AUTH_SOCK", filepath.Join(r.dir, "agent"))
		dial := step{container: fmt.Sprintf("command: [%q, dial, agent]", r.options.Command[0])}
		if report := r.report(r.start(dial)); report.GetCause() != landfallv1.Cause_CAUSE_EXIT_CODE {
			t.Errorf("got %v", report)
		}
		r.options.Grants.Env = map[string]string{"SSH_AUTH_SOCK": os.Getenv("SSH_AUTH_SOCK")}
		r.expect(r.start(dial), "")
	})
}

func TestConfinedInitContainersFailureNamesTheFlag(t *testing.T) {
	r := newConfinedRig(t, Namespaces)
	launch := r.launch(step{})
	launch.Pod.Spec.InitContainers = []corev1.Container{{Name: "first", Command: []string{"touch", "file"}}}
	if message := r.await(r.startLaunch(launch), collectorv1.PodStage_POD_STAGE_DEAD).State.GetMessage(); !strings.Contains(message, "--runtime process") {
		t.Errorf("got %q", message)
	}
}

func TestDeletingAConfinedPodLeavesNoProcess(t *testing.T) {
	underBothConfinements(t, func(t *testing.T, r *rig) {
		r.write("host/lock", "")
		ref := r.start(step{
			script:  `trap '' TERM; setsid flock host/lock sh -c 'echo >host/held; exec sleep 600' & wait`,
			volumes: `[{name: v, hostPath: {path: HERE/host}}]`, container: `volumeMounts: [{name: v, mountPath: HERE/host}]`,
		})
		r.awaitFile("host/held")
		must(t, r.KillAll(t.Context()))
		r.deleteAndWait(ref)
		must(t, exec.Command("flock", "--nonblock", "host/lock", "true").Run())
		if left, _ := filepath.Glob(filepath.Join(os.TempDir(), "landfall-pod-*")); len(left) > 0 {
			t.Errorf("left behind %q", left)
		}
	})
}
