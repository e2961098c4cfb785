package docker_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/landfall-workflows/landfall/test/harness"
)

const (
	repeatMark = "<!-- The test repeats this block until its output matches. -->"
	// installBlock is the one block that is not run, since the test's own program is the one to try. test/dist runs it.
	installBlock = "go install ./cmd/landfall\n"
	// nextPrompt matches that of the test's shell, which has the last exit code, and that of `landfall debug`.
	nextPrompt = `(\[exit \d+\]|\(debug\) \S+) \$ `
)

var (
	// codeBlock matches a fenced block: the last line of text before it, its language and its content.
	codeBlock   = regexp.MustCompile("(?m)^(.*)\n+```(\\w*)\n((?s:.*?))^```$")
	fileName    = regexp.MustCompile("`(\\S+\\.yaml)`:$")
	shownPrompt = regexp.MustCompile(`(?m)^(\(debug\) \S+ )?\$ `)
)

// TestTutorial does what the tutorial tells its reader to do, at one terminal. It saves each YAML block and applies
// each diff to the file that the text names, and types the commands of each console block.
func TestTutorial(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/learn/tutorial.md")
	harness.Check(t, err)
	blocks := codeBlock.FindAllStringSubmatch(string(page), -1)
	if len(blocks) == 0 || 2*len(blocks) != strings.Count(string(page), "```") {
		t.Fatalf("found %d blocks, which is not all of the page's", len(blocks))
	}
	s, home := startReadersShell(t)
	for _, block := range blocks {
		before, language, content := block[1], block[2], block[3]
		switch name := fileName.FindStringSubmatch(before); {
		case language == "yaml" && name != nil:
			harness.Check(t, os.WriteFile(filepath.Join(home, "sales", name[1]), []byte(content), 0o600))
		case language == "diff" && name != nil:
			applyDiff(t, filepath.Join(home, "sales", name[1]), content)
		case language == "console" && strings.HasPrefix(content, "$ "):
			for _, entry := range shownPrompt.Split(content, -1)[1:] {
				command, shown, _ := strings.Cut(entry, "\n")
				s.follow(command, shown, before == repeatMark)
			}
		case content != installBlock:
			t.Fatalf("this block is neither a file, an edit nor commands:\n%s", content)
		}
	}
	// A reader who mistypes a name needs no server.
	s.follow("landfall debug slaes", "No run named \"slaes\" is kept on this machine: 'landfall list' shows those that are.\n...\n", false)
}

// startReadersShell sets no variable of Landfall's. The shell has a network of its own, in which the server's
// default address is free.
func startReadersShell(t *testing.T) (s *terminal, home string) {
	engine, home := harness.StartEngine(t, "docker"), t.TempDir()
	shell := exec.Command("unshare", "--net", "sh", "-c", `ip link set lo up && PS1='[exit $?] $ ' exec sh -i +m`)
	shell.Dir, shell.Env = home, append(engine.Env(t),
		"HOME="+home, "TERM=xterm", "TZ=UTC", "PATH="+filepath.Dir(harness.Binary(t))+":"+os.Getenv("PATH"))
	s = user{T: t}.startOnTerminal(shell)
	t.Cleanup(func() {
		_ = syscall.Kill(-shell.Process.Pid, syscall.SIGTERM) // The server may still run, if the test has failed.
		_, _ = shell.Process.Kill(), shell.Wait()
		removeServersPods(t, engine, filepath.Join(home, "sales", ".server"))
	})
	s.expect(nextPrompt)
	return s, home
}

// removeServersPods is needed because the test, unlike a reader, may stop the server before it has removed the last one.
func removeServersPods(t *testing.T, engine *harness.Engine, dataDir string) {
	installations, _ := os.ReadDir(filepath.Join(dataDir, "containers")) // The test may not have got so far.
	for _, installation := range installations {
		label := "label=landfall.io/installation=" + installation.Name()
		harness.Await(t, "the server's containers and volumes to go", func() bool {
			return engine.Command(t, "sh", "-c", `docker ps -aq -f "$0" | xargs -r docker rm -fv && docker volume ls -qf "$0" | xargs -r docker volume rm`, label).Run() == nil
		})
	}
}

func applyDiff(t *testing.T, path, diff string) {
	var before, after strings.Builder
	for line := range strings.Lines(diff) {
		if line[0] != '+' {
			before.WriteString(line[1:])
		}
		if line[0] != '-' {
			after.WriteString(line[1:])
		}
	}
	text, err := os.ReadFile(path)
	harness.Check(t, err)
	if strings.Count(string(text), before.String()) != 1 {
		t.Fatalf("%s does not have these lines once:\n%s", path, &before)
	}
	harness.Check(t, os.WriteFile(path, []byte(strings.Replace(string(text), before.String(), after.String(), 1)), 0o600))
}

// follow types a command, which must print what the page shows, or succeed if the page shows nothing.
func (s *terminal) follow(command, shown string, repeat bool) {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(steady(shown)), `\.\.\.`+"\n", "(.*\n)*")
	harness.Await(s, command, func() bool {
		s.press(command + "\r")
		lines := onScreen(s.expect(nextPrompt))
		output, prompt := strings.Join(lines[1:len(lines)-1], ""), lines[len(lines)-1]
		matches := regexp.MustCompile("^" + pattern + "$").MatchString(steady(output))
		if shown == "" {
			matches = strings.Contains(prompt, "[exit 0]") || strings.Contains(prompt, "(debug)")
		}
		if !matches && !repeat {
			s.Fatalf("$ %s\n%s\nfailed, or is not as the page shows it:\n%s", command, steady(output), steady(shown))
		}
		return matches
	})
}

// erasure is how a live display takes back its last lines.
var erasure = regexp.MustCompile(`^\r\x1b\[(\d+)A\x1b\[J`)

// onScreen gives the lines that stay on a terminal.
func onScreen(written string) (lines []string) {
	for line := range strings.Lines(written) {
		if match := erasure.FindStringSubmatch(line); match != nil {
			count, _ := strconv.Atoi(match[1])
			lines = lines[:len(lines)-count]
		}
		lines = append(lines, line)
	}
	return lines
}

// variations are what differs from one run to the next. The widths of a table's columns follow from that.
var variations = []struct {
	pattern *regexp.Regexp
	text    string
}{
	{regexp.MustCompile(`\x1b\[[\d;?]*[A-Za-z]|\r`), ""},
	{regexp.MustCompile(`(?m)^(Waiting: |pulling ).*\n`), ""},
	{regexp.MustCompile(`\bsales-[a-z\d]{5}\b`), "sales-SUFFIX"},
	{regexp.MustCompile(`-\d{3,}\b`), "-NUMBER"},
	{regexp.MustCompile(`(?m)\b(\d+m)?[\d.]+m?s\b|\b\d+m$`), "DURATION"},
	{regexp.MustCompile(`(?m) +$`), ""},
	{regexp.MustCompile(`  +`), "  "},
}

func steady(output string) string {
	for _, v := range variations {
		output = v.pattern.ReplaceAllString(output, v.text)
	}
	return output
}
