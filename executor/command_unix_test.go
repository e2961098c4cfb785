//go:build unix

package executor

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func TestOutputReachesContainerLogAndResult(t *testing.T) {
	r := newRig(t, shell("cat; echo warning >&2"))
	r.task.CaptureResult, r.cmd.Stdin = true, strings.NewReader("typed\r\n")
	if got := r.expectSuccess().GetResult(); got != "typed" {
		t.Errorf("result %q", got)
	}
	if r.stdout.String() != "typed\r\n" || r.stderr.String() != "warning\n" {
		t.Errorf("stdout %q, stderr %q", &r.stdout, &r.stderr)
	}
	if got := slices.Sorted(strings.Lines(r.logText())); !slices.Equal(got, []string{"typed\n", "warning\n"}) {
		t.Errorf("log %q", got)
	}
}

func TestCommandSeesItsVariablesAndNoneOfOurs(t *testing.T) {
	r := newRig(t, &executorv1.Task{Command: []string{"$(PROGRAM)"}, Args: []string{"B=$(A) $$(A) $(LANDFALL_ATTEMPT_TOKEN)"}})
	r.cmd.Env = append(r.cmd.Env, "PROGRAM=env", "A=1")
	if r.expectSuccess().Result != nil {
		t.Error("got a result that nobody asked for")
	}
	if got, want := r.logText(), `^PROGRAM=env\nA=1\nARGO_PROGRESS_FILE=/.*\nB=1 \$\(A\) \$\(LANDFALL_ATTEMPT_TOKEN\)\n$`; !regexp.MustCompile(want).MatchString(got) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLargeScriptArrivesByteForByte(t *testing.T) {
	script := strings.Repeat("$(PATH) $$ \r\n\xff\x00", 200_000)
	r := newRig(t, &executorv1.Task{Command: []string{"cat"}, Script: []byte(script)})
	r.expectSuccess()
	if r.stdout.String() != script {
		t.Errorf("got %d bytes that differ from the %d of the script", r.stdout.Len(), len(script))
	}
}

func TestFailuresExplainThemselves(t *testing.T) {
	const notStarted = landfallv1.Cause_CAUSE_COMMAND_NOT_STARTED
	withOutput := func(script string) *executorv1.Task {
		task := shell(script)
		task.OutputParameters = []*executorv1.OutputFile{{Name: "p", Path: "out"}}
		return task
	}
	for _, c := range []struct {
		name    string
		task    *executorv1.Task
		code    int
		cause   landfallv1.Cause
		message string
	}{
		{"exit code", shell("exit 3"), 3, landfallv1.Cause_CAUSE_EXIT_CODE, "main: Error (exit code 3)"},
		{"signal", shell("kill -KILL $$"), 137, landfallv1.Cause_CAUSE_EXIT_CODE, "main: Error (exit code 137)"},
		{"no command", &executorv1.Task{}, 126, notStarted, "has no command"},
		{"not found", &executorv1.Task{Command: []string{"no-such-program"}}, 127, notStarted, `"no-such-program": executable file not found`},
		{"not executable", &executorv1.Task{Command: []string{"/"}}, 126, notStarted, "permission denied"},
		{"no interpreter", &executorv1.Task{Script: []byte("#!/no/such\n")}, 127, notStarted, "its interpreter"},
		{"oversize", &executorv1.Task{Command: []string{"echo"}, Args: []string{"a", strings.Repeat("x", 5<<20)}}, 126, notStarted, "args[1], of 5242880 bytes"},
		{"NUL", &executorv1.Task{Command: []string{"echo", "\x00"}}, 126, notStarted, "command[1] holds a NUL"},
		{"missing output", withOutput("true"), 0, landfallv1.Cause_CAUSE_OUTPUT, `"p": the command did not write out`},
		{"output is a pipe", withOutput("mkfifo out"), 0, landfallv1.Cause_CAUSE_OUTPUT, "not a regular file"},
		{"large output", withOutput("head -c 4194305 /dev/zero >out"), 0, landfallv1.Cause_CAUSE_OUTPUT, "limit of 4 MiB"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, c.task)
			r.expect(c.code, c.cause, c.message)
			if log := r.logText(); log != "" {
				t.Errorf("the log holds what the step did not print: %q", log)
			}
		})
	}
}

func TestFailedCommandStillReportsItsOutputs(t *testing.T) {
	r := newRig(t, shell("echo one >a; exit 1"))
	r.task.OutputParameters = []*executorv1.OutputFile{
		{Name: "missing", Path: "b"}, {Name: "written", Path: "a"}, {Name: "default", Path: "c", Default: new("two")},
	}
	var got []string
	for _, p := range r.expect(1, landfallv1.Cause_CAUSE_EXIT_CODE, "exit code 1").GetOutputs().GetParameters() {
		got = append(got, p.GetName()+"="+p.GetValue())
	}
	if !slices.Equal(got, []string{"written=one", "default=two"}) {
		t.Errorf("got %q", got)
	}
}

func TestInstallServesEveryUserAndMayRepeat(t *testing.T) {
	dir := t.TempDir()
	must(t, install(dir))
	must(t, install(dir))
	for name, want := range map[string]fs.FileMode{startup.ExecutorName: 0o555, startup.ScratchName: 0o777} {
		info, err := os.Stat(filepath.Join(dir, name))
		must(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%s has mode %v, want %v", name, info.Mode(), want)
		}
	}
}
