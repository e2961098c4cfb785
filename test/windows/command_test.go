package windows

import (
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/collector"
	"github.com/landfall-workflows/landfall/test/harness"
)

func TestInstantCommandsAreAllReported(t *testing.T) {
	t.Parallel()
	r := newRig(t, collector.Config{})
	for i := range *commands {
		if r.succeed(t, command("whoami")).GetResult() == "" {
			t.Fatalf("the output of command %d was lost", i)
		}
	}
}

func TestExitCodesKeepAll32Bits(t *testing.T) {
	r := newRig(t, collector.Config{})
	for code, want := range map[string]struct {
		code    int64
		message string
	}{
		"1":          {1, "main: Error (exit code 1)"},
		"3":          {3, "main: Error (exit code 3)"},
		"256":        {256, "main: Error (exit code 256)"},
		"259":        {259, "main: Error (exit code 259)"}, // STILL_ACTIVE
		"0xC0000005": {0xC0000005, "main: Error (exit code 3221225477, or 0xC0000005)"},
		"-1":         {0xFFFFFFFF, "main: Error (exit code 4294967295, or 0xFFFFFFFF)"},
	} {
		ending := r.run(t, command(probe("exit", code)...), landfallv1.Cause_CAUSE_EXIT_CODE)
		if ending.GetOutputs().GetExitCode() != want.code || ending.GetMessage() != want.message {
			t.Errorf("exit %s gave %v", code, ending)
		}
	}
}

func TestLogIsWholeWhenTheCommandExitsRightAfterPrinting(t *testing.T) {
	a := newRig(t, collector.Config{}).start(t, command(probe("count")...))
	a.wait(t, landfallv1.Cause_CAUSE_UNSPECIFIED)
	if log := a.log(t); len(log) != 20000 || log[19999] != "19999" {
		t.Errorf("the log has %d lines", len(log))
	}
}

func TestProgramsGetTheirArgumentsAsWritten(t *testing.T) {
	want := []string{"plain", "", "two words", `say "hi"`, `C:\a b\`, `\\"`, "a&b|c", "%PATH%", "one\ntwo", "é世🙂"}
	result := newRig(t, collector.Config{}).succeed(t, &executorv1.Task{Command: probe("args"), Args: want}).GetResult()
	if result != fmt.Sprintf("%q", want) {
		t.Errorf("got %s", result)
	}
}

func TestCmdGetsItsCommandAsTyped(t *testing.T) {
	r := newRig(t, collector.Config{})
	for want, words := range map[string][]string{
		`"a b" c`:       {"cmd", "/c", `echo "a b" c`},
		"one\r\ntwo":    {"CMD.EXE", "/S", "/C", "echo one&& echo two\n"},
		`x "y z"`:       {"cmd", "/c", "echo", "x", "y z"},
		`["a b" "c&d"]`: {"cmd", "/c", `"` + startup.WindowsPath(probe()[0]) + `" args "a b" "c&d"`},
	} {
		if got := r.succeed(t, command(words...)).GetResult(); got != want {
			t.Errorf("%q printed %q, not %q", words, got, want)
		}
	}
}

func TestBatchFileGetsItsArgumentsAsText(t *testing.T) {
	batch := filepath.Join(t.TempDir(), "nightly job.bat")
	harness.Check(t, os.WriteFile(batch, []byte("@echo %1 %2 %3\r\n"), 0o600))
	got := newRig(t, collector.Config{}).succeed(t, command(windowsPath(batch), "plain", "a&b", "two words")).GetResult()
	if want := `plain "a&b" "two words"`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCommandThatCannotStartSaysWhy(t *testing.T) {
	r := newRig(t, collector.Config{})
	text := filepath.Join(t.TempDir(), "job.bat")
	harness.Check(t, os.WriteFile(text, nil, 0o600))
	for want, words := range map[string][]string{
		"(exit code 127): no-such-program: executable file not found": {"no-such-program"},
		"longest part is command[2], of 40000 bytes":                  probe("args", strings.Repeat("x", 40000)),
		"command[2] holds a line break":                               {"cmd", "/c", "echo one\necho two"},
		"command[1] holds a \" or %":                                  {windowsPath(text), "%PATH%"},
	} {
		if got := r.run(t, command(words...), landfallv1.Cause_CAUSE_COMMAND_NOT_STARTED).GetMessage(); !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}

func TestScriptIsWrittenByteForByte(t *testing.T) {
	script := []byte("$total = $(Get-Date)\r\n$$ $env:PATH\n\xff\x00é")
	got := newRig(t, collector.Config{}).succeed(t, &executorv1.Task{Command: probe("dump"), Script: script}).GetResult()
	if got != hex.EncodeToString(script) {
		t.Errorf("the file holds %s", got)
	}
}

func TestCmdRunsAScriptWithOrWithoutItsSwitch(t *testing.T) {
	r := newRig(t, collector.Config{})
	for _, words := range [][]string{{"cmd"}, {"cmd.exe", "/c"}} {
		task := &executorv1.Task{Command: words, Script: []byte("@echo off\nset word=ran\necho %word%\nexit /b 5\n")}
		if got := r.run(t, task, landfallv1.Cause_CAUSE_EXIT_CODE).GetOutputs(); got.GetResult() != "ran" || got.GetExitCode() != 5 {
			t.Errorf("%q gave %v", words, got)
		}
	}
}

func TestPowerShellRunsAScript(t *testing.T) {
	if !native {
		t.Skip("Wine has no PowerShell")
	}
	file := filepath.Join(t.TempDir(), "out.txt")
	got := newRig(t, collector.Config{}).run(t, &executorv1.Task{
		Command:          []string{"powershell", "-ExecutionPolicy", "Bypass"},
		Script:           []byte("$word = 'ran'\n\"$($word)\" > '" + file + "'\n$word\nexit 5\n"),
		OutputParameters: []*executorv1.OutputFile{{Name: "out", Path: file}},
	}, landfallv1.Cause_CAUSE_EXIT_CODE).GetOutputs()
	if got.GetResult() != "ran" || got.GetExitCode() != 5 || got.GetParameters()[0].GetValue() != "ran" {
		t.Errorf("got %v", got)
	}
}
