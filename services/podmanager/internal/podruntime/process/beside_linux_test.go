package process

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// files describes all that is in the user's directory.
func (r *rig) files() map[string]string {
	files := map[string]string{}
	must(r.t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		must(r.t, err)
		info, err := entry.Info()
		must(r.t, err)
		content, err := os.Readlink(path)
		if err != nil && info.Mode().IsRegular() {
			data, _ := os.ReadFile(path)
			content = string(data)
		}
		files[path] = info.Mode().String() + " " + content
		return nil
	}))
	return files
}

// everyKindOfChange starts from what fill writes.
const everyKindOfChange = `
echo new >new; chmod 640 new; ln -s new link; mkfifo pipe
mkdir -p made/deep empty; echo deep >made/deep/file; chmod 750 made
echo more >>appended; sed -i s/edited/EDITED/ edited; echo inner >folder/new
rm deleted old-link; rm -r gone; rm -r remade; mkdir remade; echo fresh >remade/fresh
mv renamed renamed.bak; mv moved made/moved; mv winner loser
mv left swap; mv right left; mv swap right
rm to-folder; mkdir to-folder; rm -r to-file; echo file >to-file; ln -sfn new relinked
`

func (r *rig) fill() {
	for name := range strings.FieldsSeq(`untouched appended edited folder/old deleted gone/a/b remade/stale renamed moved/inside winner loser
		left right to-folder to-file/x`) {
		r.write(name, name+"\n")
	}
	for _, name := range []string{"old-link", "relinked", "untouched-link"} {
		must(r.t, os.Symlink("untouched", name))
	}
}

func TestWhatAStepDoesBesideADeclaredPathIsAsWithNoneDeclared(t *testing.T) {
	plain := newRig(t)
	plain.fill()
	plain.expect(plain.start(step{script: everyKindOfChange}), "")
	want := plain.files()
	for name, s := range map[string]step{
		"an output":               {script: ": >out", output: "out"},
		"an output in new folder": {script: "mkdir -p made/for/it; : >made/for/it/out", output: "made/for/it/out"},
		"a mount, as of an input": {volumes: `[{name: v}]`, container: `volumeMounts: [{name: v, mountPath: HERE/in}]`},
	} {
		s.script = everyKindOfChange + s.script
		t.Run(name, func(t *testing.T) {
			inBothModes(t, func(t *testing.T, r *rig) {
				r.fill()
				r.expect(r.start(s), "")
				if diff := cmp.Diff(want, r.files()); diff != "" {
					t.Error(diff)
				}
			})
		})
	}
	t.Run("on another file system than the data folder", func(t *testing.T) {
		r := newIsolatingRig(t)
		dir, err := os.MkdirTemp("/dev/shm", "landfall-test-") //nolint:usetesting // It must be on this file system.
		must(t, err)
		t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
		t.Chdir(dir)
		r.fill()
		r.expect(r.start(step{script: everyKindOfChange + ": >out", output: "out"}), "")
		got := r.files()
		if got["."] = want["."]; !cmp.Equal(want, got) {
			t.Error(cmp.Diff(want, got))
		}
	})
}

func TestFilesAreInPlaceBeforeTheReportAndTheNextContainer(t *testing.T) {
	r := newIsolatingRig(t)
	launch := r.launch(step{script: "mv early late; ln -s late out", output: "out"})
	launch.Pod.Spec.InitContainers = []corev1.Container{{
		Name: "init", Command: []string{"sh", "-c", "echo hello >early"}, VolumeMounts: []corev1.VolumeMount{{Name: "v", MountPath: r.dir + "/in"}},
	}}
	launch.Pod.Spec.Volumes = []corev1.Volume{{Name: "v"}}
	atReport := make(chan []byte, 1)
	r.onReport = func() {
		content, _ := os.ReadFile("late")
		atReport <- content
	}
	r.expect(r.startLaunch(launch), "hello")
	if got := string(<-atReport); got != "hello\n" {
		t.Errorf("at the report, the file held %q", got)
	}
	expectAbsent(t, "early", "in", "out")
}

func TestFilesOutliveAnExecutorThatIsKilled(t *testing.T) {
	r := newIsolatingRig(t)
	r.start(step{script: "echo hello >beside; kill -9 $PPID", output: "out"})
	r.awaitFile("beside")
}

func TestParallelStepsKeepTheirOwnOutputsAndLoseNothingBesideThem(t *testing.T) {
	r := newIsolatingRig(t)
	r.write("signals/none", "")
	start := func(name string) step {
		script := "mkdir o; cd o; echo N >out; echo N >N; echo N >both; echo same >same; cd ..; echo >signals/N; "
		return step{script: strings.ReplaceAll(script, "N", name) + waitForGo, output: "o/out"}
	}
	a, b := r.start(start("a")), r.start(start("b"))
	r.awaitFile("signals/a")
	r.awaitFile("signals/b")
	r.write("signals/go", "")
	r.expect(a, "a")
	r.expect(b, "b")
	names, _ := filepath.Glob("o/*")
	if len(names) != 5 || r.awaitFile("o/a")+r.awaitFile("o/b")+r.awaitFile("o/same") != "absame" {
		t.Fatalf("the folder holds %q", names)
	}
	if versions := r.awaitFile("o/both") + r.awaitFile(names[3]); versions != "ab" && versions != "ba" {
		t.Errorf("of the file that both wrote, %q is left", versions)
	}
}

func TestADirectoryIsNeverDeletedWithFilesInIt(t *testing.T) {
	r := newIsolatingRig(t)
	r.write("full/file", "mine\n")
	r.expect(r.start(step{script: "rm -f * 2>/dev/null || rmdir full; : >out", output: "out"}), "")
	r.awaitFile("full/file")
}

func TestAFileThatCannotBeWrittenBackFailsItsStep(t *testing.T) {
	r := newIsolatingRig(t)
	r.write("signals/none", "")
	must(t, os.Mkdir("o", 0o755))
	ref := r.start(step{
		script:  "echo >o/beside; echo >signals/up; " + waitForGo,
		volumes: `[{name: v}]`, container: `volumeMounts: [{name: v, mountPath: HERE/o/in}]`,
	})
	r.awaitFile("signals/up")
	must(t, os.Rename("o", "elsewhere"))
	r.write("signals/go", "")
	if report := r.report(ref); report.GetCause() != landfallv1.Cause_CAUSE_OUTPUT || !strings.Contains(report.GetMessage(), "cannot keep "+r.dir+"/o/beside") {
		t.Errorf("got %v", report)
	}
}

func TestWhatIsWrittenAfterAStepHasDeletedOrReplacedAFileIsKept(t *testing.T) {
	r := newIsolatingRig(t)
	for _, name := range []string{"signals/none", "deleted", "replaced", "used"} {
		r.write(name, "old\n")
	}
	const script = "echo more >>used; rm used deleted; sed -i s/old/step/ replaced; echo >signals/up; "
	ref := r.start(step{script: script + waitForGo + ": >out", output: "out"})
	r.awaitFile("signals/up")
	for _, name := range []string{"deleted", "replaced"} {
		r.write(name, "mine\n")
		must(t, os.Chtimes(name, time.Time{}, time.Now())) // The file system's own clock may not have moved.
	}
	r.write("signals/go", "")
	r.expect(ref, "")
	expectAbsent(t, "used")
	names, _ := filepath.Glob("[dr]*")
	if len(names) != 3 || r.awaitFile(names[0])+r.awaitFile(names[1])+r.awaitFile(names[2]) != "mineminestep" {
		t.Errorf("the folder holds %q", r.files())
	}
}
