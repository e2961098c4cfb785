package docker_test

import (
	"crypto/rand"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

// server is a Landfall on an engine that other tests may use too.
type server struct {
	*harness.Landfall

	engine  *harness.Engine
	process *harness.Process
	// own is a filter that chooses its containers and volumes.
	own string
}

func serve(t *testing.T, engine *harness.Engine, flags ...string) server {
	dir := t.TempDir()
	s := server{engine: engine}
	// This runs once the server has stopped. It may have been stopped with steps running, if the test has failed.
	t.Cleanup(func() {
		if left := s.list(t, "ps", "--all"); len(left) > 0 {
			t.Errorf("the server has left the containers %q", left)
			engine.Docker(t, append([]string{"rm", "--force", "--volumes"}, left...)...)
		}
		if left := s.list(t, "volume", "ls"); len(left) > 0 {
			t.Errorf("the server has left the volumes %q", left)
			engine.Docker(t, append([]string{"volume", "rm"}, left...)...)
		}
	})
	address, process := engine.StartServer(t, append(flags, "--data-dir", dir)...)
	api, err := client.Dial(address)
	harness.Check(t, err)
	records, err := filepath.Glob(filepath.Join(dir, "containers", "*"))
	harness.Check(t, err)
	s.Landfall = &harness.Landfall{Cluster: &harness.Cluster{Namespace: "default"}, Client: api, Address: address}
	s.process, s.own = process, "label=landfall.io/installation="+filepath.Base(records[0])
	t.Cleanup(func() {
		defer api.Close()
		if !t.Failed() {
			harness.Await(t, "only the relay to be left", func() bool { return len(s.list(t, "ps", "--all")) <= 1 && len(s.list(t, "volume", "ls")) <= 1 })
		}
	})
	return s
}

func (s server) list(t *testing.T, command ...string) []string {
	return strings.Fields(s.engine.Docker(t, append(command, "--quiet", "--filter", s.own)...))
}

// container waits for one of a workflow's containers to run, and returns its ID.
func (s server) container(t *testing.T, workflow, name string) (id string) {
	harness.Await(t, "container "+name, func() bool {
		id = strings.Join(s.list(t, "ps", "--filter", "name=landfall-"+workflow+"-"+name+"-"), "")
		return id != ""
	})
	return id
}

// oneStep is a workflow with one template, which has these fields.
func oneStep(fields string) string {
	return "{apiVersion: argoproj.io/v1alpha1, kind: Workflow, metadata: {generateName: one-}, spec: {entrypoint: main, templates: [{name: main, " + fields + "}]}}"
}

// shell is a container that runs a script, and has more fields.
func shell(script, more string) string {
	return "container: {image: busybox, command: [sh, -ec, '" + script + "'], " + more + "}"
}

const waits = "echo started; sleep 600"

func (s server) expect(t *testing.T, workflow string, cause landfallv1.Cause, message string) {
	t.Helper()
	_, err := s.Client.Wait(harness.Context(t), s.Namespace, workflow)
	harness.Check(t, err)
	run, err := s.Client.Get(harness.Context(t), s.Namespace, workflow)
	harness.Check(t, err)
	if node := run.Nodes[workflow]; node.GetCause() != cause || !strings.Contains(node.GetMessage(), message) {
		t.Errorf("got %v: %s\nwant %v: %s", node.GetCause(), node.GetMessage(), cause, message)
	}
}

type ending struct {
	template string
	// docker, if set, is a command to run on the main container once that has printed "started".
	docker  string
	cause   landfallv1.Cause
	message string
	// line, if it is set, must be all of the log.
	line string
}

var endings = map[string]ending{
	"out of memory": {
		template: shell("tail /dev/zero", "resources: {limits: {memory: 48Mi}}"), cause: landfallv1.Cause_CAUSE_OOM_KILLED, message: "OOMKilled (exit code 137)",
	},
	"killed":  {template: shell(waits, ""), docker: "kill", cause: landfallv1.Cause_CAUSE_EXIT_CODE, message: "main: Error (exit code 137)", line: "started"},
	"removed": {template: shell(waits, ""), docker: "rm --force", cause: landfallv1.Cause_CAUSE_POD_DELETED, message: "pod deleted"},
	"paused": {
		template: "metadata: {annotations: {landfall.io/lease: 8s}}, " + shell(waits, ""), docker: "pause",
		cause: landfallv1.Cause_CAUSE_NODE_LOST, message: "its executor was silent",
	},
	"init container": {
		template: "initContainers: [{name: first, image: busybox, command: [sh, -c, 'echo no luck; exit 3']}], " + shell(waits, ""),
		cause:    landfallv1.Cause_CAUSE_INIT_CONTAINER, message: `init container "first" exited with code 3: no luck`,
	},
	"liveness": {
		template: shell(`trap "cat /tmp/hook; exit" TERM; touch /tmp/stuck; sleep 600 & wait`,
			`livenessProbe: {exec: {command: [test, "!", -e, /tmp/stuck]}, periodSeconds: 1, failureThreshold: 1}, `+
				`lifecycle: {preStop: {exec: {command: [sh, -c, "echo told first >/tmp/hook"]}}}`),
		cause: landfallv1.Cause_CAUSE_INTERRUPTED, message: "failed its livenessProbe", line: "told first",
	},
	"link out of a volume": {
		template: "volumes: [{name: v, emptyDir: {}}], " +
			"initContainers: [{name: first, image: busybox, command: [ln, -s, /no-such-place, /v/link], volumeMounts: [{name: v, mountPath: /v}]}], " +
			shell("true", "volumeMounts: [{name: v, mountPath: /v, subPath: link}]"),
		cause: landfallv1.Cause_CAUSE_POD_REFUSED, message: `volume "v": subPath "link"`,
	},
	"missing claim": {
		template: "volumes: [{name: v, persistentVolumeClaim: {claimName: no-such-claim}}], " + shell("true", "volumeMounts: [{name: v, mountPath: /v}]"),
		cause:    landfallv1.Cause_CAUSE_START_BLOCKED, message: "docker volume create no-such-claim",
	},
	"refused by the engine": {
		template: "securityContext: {sysctls: [{name: net.no_such_setting, value: '1'}]}, " + shell("true", ""),
		cause:    landfallv1.Cause_CAUSE_POD_REFUSED, message: "no_such_setting",
	},
	"not allowed": {
		template: "volumes: [{name: v, hostPath: {path: /no-such-data}}], " + shell("true", "volumeMounts: [{name: v, mountPath: /v}]"),
		cause:    landfallv1.Cause_CAUSE_POD_REFUSED, message: "--allow hostPath=/no-such-data",
	},
}

func TestStepsThatEndBadlySayWhy(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine *harness.Engine) {
		s, names := serve(t, engine), map[string]string{}
		for name, e := range endings {
			names[name] = s.Submit(t, oneStep(e.template))
		}
		for name, e := range endings {
			if e.docker != "" {
				s.AwaitLine(t, names[name], "started")
				engine.Docker(t, append(strings.Fields(e.docker), s.container(t, names[name], "main"))...)
			}
		}
		for name, e := range endings {
			t.Run(name, func(t *testing.T) {
				s.expect(t, names[name], e.cause, e.message)
				if lines := s.Logs(t, names[name]); e.line != "" && !slices.Equal(lines, []string{e.line}) {
					t.Errorf("the log is %q", lines)
				}
			})
		}
	})
}

func TestStepsShareAPodAndTheUsersVolume(t *testing.T) {
	t.Parallel()
	engine := harness.StartEngine(t, "docker")
	volume := engine.Docker(t, "volume", "create", "test-"+strings.ToLower(rand.Text()))
	t.Cleanup(func() { engine.Docker(t, "volume", "rm", volume) }) // It fails unless Landfall has left the volume.
	s := serve(t, engine, "--allow", "volume="+volume)
	name := s.Submit(t, `
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {generateName: reuse-, annotations: {landfall.io/reuse-pods: "true"}}
spec:
  entrypoint: main
  parallelism: 1
  volumes: [{name: v, persistentVolumeClaim: {claimName: `+volume+`}}]
  templates:
  - {name: main, steps: [[{name: step, template: step, withItems: [1, 2, 3]}]]}
  - {name: step, `+shell(`echo x >>/v/count; echo $(hostname) $(wc -l </v/count)`, "volumeMounts: [{name: v, mountPath: /v}]")+`}`)
	s.Wait(t, name, landfallv1.Phase_PHASE_SUCCEEDED)
	lines := slices.Sorted(slices.Values(s.Logs(t, name)))
	if host, _, _ := strings.Cut(lines[0], " "); !slices.Equal(lines, []string{host + " 1", host + " 2", host + " 3"}) {
		t.Errorf("the steps printed %q", lines)
	}
}
