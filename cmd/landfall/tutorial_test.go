//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall-workflows/landfall/pkg/platform/rpc/rpctest"
)

const (
	tutorialPage = "../../docs/learn/tutorial.md"
	repeatMark   = "<!-- The test repeats this block until its output matches. -->"
	// installBlock is the one block that is not run, since the test's own program is the one to try. test/dist runs it.
	installBlock = "go install ./cmd/landfall\n"
)

var (
	// codeBlock matches a fenced block: the last line of text before it, its language and its content.
	codeBlock = regexp.MustCompile("(?m)^(.*)\n+```(\\w*)\n((?s:.*?))^```$")
	savedAs   = regexp.MustCompile("Save it as `(.+)`:$")
	prompt    = regexp.MustCompile(`(?m)^\$ `)
)

// TestTutorial does what the tutorial tells its reader to do, in one shell. It saves each YAML block under the name
// that the text gives, and types the commands of each console block. A command must print what the page shows below it,
// or succeed if the page shows nothing.
func TestTutorial(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(tutorialPage)
	if err != nil {
		t.Fatal(err)
	}
	blocks := codeBlock.FindAllStringSubmatch(string(page), -1)
	if len(blocks) == 0 || 2*len(blocks) != strings.Count(string(page), "```") {
		t.Fatalf("found %d blocks, which is not all of the page's", len(blocks))
	}
	sh := startShell(t)
	for _, block := range blocks {
		before, language, content := block[1], block[2], block[3]
		switch name := savedAs.FindStringSubmatch(before); {
		case language == "yaml" && name != nil:
			sh.check(t, fmt.Sprintf("cat > %s <<'END'\n%sEND", name[1], content), "", false)
		case language == "console" && strings.HasPrefix(content, "$ "):
			for _, entry := range prompt.Split(content, -1)[1:] {
				command, want, _ := strings.Cut(entry, "\n")
				sh.check(t, command, want, before == repeatMark)
			}
		case content != installBlock:
			t.Fatalf("this block is neither a file to save nor commands to type:\n%s", content)
		}
	}
}

// shell is a running sh, which keeps its directory and its jobs from one command to the next.
type shell struct {
	input  io.Writer
	output *os.File
	lines  *bufio.Scanner
}

func startShell(t *testing.T) *shell {
	t.Helper()
	home, bin := t.TempDir(), t.TempDir()
	program, err := exec.LookPath("landfall")
	if err != nil {
		t.Fatal(err)
	}
	// The reader's server has the default port, which may be taken here.
	wrapper := fmt.Sprintf("#!/bin/sh\n[ \"$1\" = server ] && set -- \"$@\" --listen \"$LANDFALL_SERVER\"\nexec '%s' \"$@\"\n", program)
	cmd := exec.Command("sh")
	cmd.Dir, cmd.SysProcAttr = home, &syscall.SysProcAttr{Setpgid: true}
	cmd.Env = []string{
		"HOME=" + home, "TZ=UTC", "LANDFALL_RUNTIME=process", "LANDFALL_SERVER=" + rpctest.FreeAddress(t),
		"PATH=" + bin + string(filepath.ListSeparator) + os.Getenv("PATH"),
	}
	input, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	output, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	cmd.Stdout, cmd.Stderr = writer, writer
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // with the server, if the test failed before it was stopped
		_ = cmd.Wait()                                      // it was killed
		output.Close()
	})
	sh := &shell{input, output, bufio.NewScanner(output)}
	// The shell writes the file, since a child that another test forks could inherit it open, which makes it "busy".
	sh.check(t, fmt.Sprintf("cat > '%s/landfall' <<'END' && chmod +x '%[1]s/landfall'\n%sEND", bin, wrapper), "", false)
	return sh
}

// run returns what a command prints on both of its outputs, and whether it succeeded.
func (s *shell) run(t *testing.T, command string) (string, bool) {
	t.Helper()
	const endMark = "the command exited with "
	if err := s.output.SetReadDeadline(time.Now().Add(waitTimeout)); err != nil {
		t.Fatal(err)
	}
	fmt.Fprintf(s.input, "{ %s\n} </dev/null; echo %s$?\n", command, endMark)
	var printed strings.Builder
	for s.lines.Scan() {
		if rest, code, ended := strings.Cut(s.lines.Text(), endMark); ended {
			return printed.String() + rest, code == "0"
		}
		fmt.Fprintln(&printed, s.lines.Text())
	}
	t.Fatalf("$ %s\ndid not end (%v), and printed:\n%s", command, s.lines.Err(), &printed)
	return "", false
}

func (s *shell) check(t *testing.T, command, want string, repeat bool) {
	t.Helper()
	for deadline := time.Now().Add(waitTimeout); ; time.Sleep(100 * time.Millisecond) {
		got, succeeded := s.run(t, command)
		diff := cmp.Diff(withPlaceholders(want), withPlaceholders(got))
		if (want == "" && succeeded) || (want != "" && diff == "") {
			return
		}
		if !repeat || time.Now().After(deadline) {
			t.Fatalf("$ %s\n%s\nfailed, or is not as the page shows it (-page +program):\n%s", command, got, diff)
		}
	}
}

// placeholders stand for what differs from one run to the next. The widths of a table's columns follow from that.
var placeholders = []struct {
	pattern *regexp.Regexp
	text    string
}{
	{regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]{8}(Z|\+\d\d:\d\d) `), "TIME "}, // one that ends its line, as in "cron next", must be exact
	{regexp.MustCompile(`\b(\d+m)?[\d.]+(ms|s|m)\b`), "DURATION"},
	{regexp.MustCompile(`-\d{6,}\b`), "-NUMBER"},
	{regexp.MustCompile(`  +`), "  "},
}

func withPlaceholders(output string) []string {
	for _, p := range placeholders {
		output = p.pattern.ReplaceAllString(output, p.text)
	}
	return strings.Split(output, "\n")
}
