package docker_test

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/landfall-workflows/landfall/test/harness"
)

// user runs landfall with one cache directory.
type user struct {
	*testing.T
	engine  *harness.Engine
	env     []string
	tempDir string
}

func newUser(t *testing.T, engine *harness.Engine) user {
	dir := t.TempDir()
	return user{t, engine, append(append(os.Environ(), engine.Env(t)...), "TERM=xterm", "LANDFALL_RUNTIME=docker", "TMPDIR="+dir), dir}
}

func (u user) landfall(args ...string) *exec.Cmd {
	command := exec.CommandContext(harness.Context(u), harness.Binary(u), args...)
	command.Env = u.env
	return command
}

// terminal is a program on a pseudo-terminal.
type terminal struct {
	user
	command *exec.Cmd
	keys    *os.File
	closed  chan struct{}

	mu     sync.Mutex
	screen []byte
	// seen is how much of the screen earlier expectations have used.
	seen int
}

func (u user) onTerminal(args ...string) *terminal { return u.startOnTerminal(u.landfall(args...)) }

func (u user) startOnTerminal(command *exec.Cmd) *terminal {
	s := &terminal{user: u, command: command, closed: make(chan struct{})}
	var err error
	s.keys, err = pty.StartWithSize(s.command, &pty.Winsize{Cols: 150, Rows: 40})
	harness.Check(u, err)
	go func() {
		defer close(s.closed)
		_, _ = io.Copy(s, s.keys) // It ends with an error when the program does.
	}()
	u.Cleanup(func() {
		s.keys.Close()
		if u.Failed() {
			u.Logf("the terminal showed:\n%s", s.text())
		}
	})
	return s
}

func (s *terminal) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.screen = append(s.screen, p...)
	return len(p), nil
}

func (s *terminal) text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(s.screen)
}

// expect waits for a pattern after the last one, and returns what came up to its end.
func (s *terminal) expect(pattern string) (skipped string) {
	s.Helper()
	harness.Await(s, pattern, func() bool {
		var ended bool
		select {
		case <-s.closed:
			ended = true
		default:
		}
		rest := s.text()[s.seen:]
		match := regexp.MustCompile(pattern).FindStringIndex(rest)
		if match != nil {
			skipped, s.seen = rest[:match[1]], s.seen+match[1]
		} else if ended {
			s.Fatalf("it ended without %s", pattern)
		}
		return match != nil
	})
	return skipped
}

func (s *terminal) press(keys string) {
	_, err := s.keys.WriteString(keys)
	harness.Check(s, err)
}

// ask types a line at the next prompt, and waits for its output.
func (s *terminal) ask(line, output string) string {
	s.Helper()
	s.expect(`\(debug\) \S+ \$ `)
	s.press(line + "\r")
	return s.expect(output)
}

// ends also checks that the terminal is as it was.
func (s *terminal) ends(code int) {
	s.Helper()
	<-s.closed
	_ = s.command.Wait()
	modes, err := unix.IoctlGetTermios(int(s.keys.Fd()), unix.TCGETS)
	harness.Check(s, err)
	if got := s.command.ProcessState.ExitCode(); got != code || modes.Lflag&unix.ICANON == 0 {
		s.Errorf("the exit code is %d, not %d, or the terminal is still raw: %+v", got, code, modes)
	}
}

func (u user) containersOf(workflow string) string {
	return u.engine.Docker(u, "ps", "--all", "--quiet", "--filter", "name=landfall-"+workflow)
}

// writeWorkflow returns the file and the workflow's name, which no other test has.
func writeWorkflow(t *testing.T, spec string) (file, name string) {
	file, name = filepath.Join(t.TempDir(), "workflow.yaml"), "debug-"+strings.ToLower(rand.Text()[:8])
	harness.Check(t, os.WriteFile(file, []byte("apiVersion: argoproj.io/v1alpha1\nkind: Workflow\nmetadata: {name: "+name+"}\nspec:\n  entrypoint: main"+spec), 0o600))
	return file, name
}

const failingPipeline = `
  volumeClaimTemplates: [{metadata: {name: work}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}]
  templates:
  - name: main
    dag:
      tasks:
      - {name: web, template: web}
      - {name: approve, template: approve}
      - {name: flaky, template: flaky}
      - name: load
        template: load
        depends: web && flaky
        arguments:
          parameters: [{name: web, value: "{{tasks.web.ip}}"}]
          artifacts: [{name: rows, from: "{{tasks.flaky.outputs.artifacts.rows}}"}]
  - {name: web, daemon: true, container: {image: busybox, command: [sh, -c, "cd /tmp; echo served > index.html; exec httpd -f -p 8080"]}}
  - {name: approve, suspend: {}}
  - name: flaky
    retryStrategy: {limit: 1}
    container:
      image: busybox
      command: [sh, -c, "echo claimed > /work/note; echo some rows > /tmp/rows; test {{retries}} = 1"]
      volumeMounts: [{name: work, mountPath: /work}]
    outputs: {artifacts: [{name: rows, path: /tmp/rows}]}
  - name: load
    inputs: {parameters: [{name: web}], artifacts: [{name: rows, path: /in/rows}]}
    script:
      image: python:alpine3.23
      command: [python]
      workingDir: /tmp
      securityContext: {runAsUser: 1234}
      env: [{name: WEB, value: "{{inputs.parameters.web}}"}, {name: TOKEN, valueFrom: {secretKeyRef: {name: api, key: token}}}]
      volumeMounts: [{name: work, mountPath: /work}]
      source: |
        open("half", "w").write("half done\n")
        raise SystemExit("cannot load " + open("/in/rows").read())
---
{apiVersion: v1, kind: Secret, metadata: {name: api}, stringData: {token: s3cret}}`

func TestAShellAtTheFailureAndAnotherAfterwards(t *testing.T) {
	onUsualEngines(t, func(t *testing.T, engine *harness.Engine) {
		u := newUser(t, engine)
		file, name := writeWorkflow(t, failingPipeline)
		s := u.onTerminal("run", "--debug", file)
		s.expect(`approve is suspended`)
		if before := s.expect(`Debugging step \S+, which has failed`); !strings.Contains(before, "cannot load some rows") || !strings.Contains(before, "step load,") {
			t.Error("the shell is not that of load, or has come before its error")
		}
		if during := s.ask("cat half /work/note; curl -s $WEB:8080", `half done\s+claimed\s+served`); strings.Contains(during, "Running") {
			t.Error("the display has been drawn over the shell")
		}
		s.ask("exit", "exit")
		s.expect(`approve`) // The display is back, and the prompt has the keyboard again.
		s.press("\r")
		s.expect(`step load Failed: main: Error \(exit code 1\)`)
		s.ends(1)

		s = u.onTerminal("debug", name, "--local")
		s.expect(`Debugging step load, in python:alpine3.23\.\s+Not in place:\s+the files of volume work, at /work: .*\s+the daemon web: `)
		s.ask("echo $(id -u) $PWD $TOKEN $(stty size) $(ls -A /work half 2>&1 | wc -l)", `1234 /tmp s3cret 40 150 2`)
		harness.Check(t, pty.Setsize(s.keys, &pty.Winsize{Cols: 99, Rows: 33}))
		s.ask("stty size", "33 99")
		s.ask("sh -c 'echo a$((1+1))b; exec sleep 1000'", "a2b")
		s.press("\x03")
		s.ask("history | head -1", `1 +rerun`)
		s.ask("rerun", "cannot load some rows")
		s.ask("exit 7", "exit")
		s.ends(7)
		if left := u.containersOf(name); left != "" {
			t.Errorf("containers are left: %s", left)
		}
	})
}

func TestAKilledDebugLeavesNothing(t *testing.T) {
	onUsualEngines(t, func(t *testing.T, engine *harness.Engine) {
		u := newUser(t, engine)
		file, name := writeWorkflow(t, `
  templates:
  - {name: main, container: {image: busybox, command: ["true"]}, sidecars: [{name: side, image: busybox, command: [sleep, "1000"]}]}`)
		harness.Output(t, u.landfall("run", file))
		s := u.onTerminal("debug", name, "--local")
		s.ask("echo a$((1+1))b", "a2b")
		harness.Check(t, s.command.Process.Signal(syscall.SIGKILL))
		_ = s.command.Wait()
		harness.Await(t, "its files to go", func() bool {
			files, err := os.ReadDir(u.tempDir)
			return err == nil && len(files) == 0
		})
		if left := u.containersOf(name); left != "" {
			t.Errorf("containers are left: %s", left)
		}
	})
}

func TestAnImageWithNoShellIsPausedAndDebugged(t *testing.T) {
	onUsualEngines(t, func(t *testing.T, engine *harness.Engine) {
		u := newUser(t, engine)
		const image = "localhost/landfall-test/no-shell:1"
		dir := t.TempDir()
		harness.Check(t, os.WriteFile(filepath.Join(dir, "Dockerfile"), []byte("FROM scratch\nCOPY --from=busybox /bin/busybox /app/echo\nENTRYPOINT [\"/app/echo\"]\n"), 0o600))
		engine.Docker(t, "build", "--quiet", "--tag", image, dir)
		file, name := writeWorkflow(t, `
  templates:
  - name: main
    container:
      image: `+image+`
      args: [the command ran]
      env: [{name: ARGO_DEBUG_PAUSE_AFTER, value: "true"}]
      securityContext: {runAsUser: 1234, readOnlyRootFilesystem: true}`)
		s := u.onTerminal("run", file)
		s.expect(`landfall: main is paused after its command, .*? run: ` + engine.Kind + " ")
		release := s.expect(`exec .+? touch /var/run/argo/ctr/main/after`)
		engine.Docker(t, strings.Fields(release)...)
		s.ends(0)

		_, err := u.landfall("debug", name, "--local").Output()
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || !strings.Contains(string(exit.Stderr), "has no shell: add --shell-from") {
			t.Errorf("with no shell, got %v", err)
		}
		debug := u.landfall("debug", name, "--local", "--shell-from", "busybox")
		debug.Stdin = strings.NewReader("ls /app; rerun\n")
		if got := harness.Output(t, debug); got != "echo\nthe command ran\n" {
			t.Errorf("with a shell brought in, got %q", got)
		}
	})
}
