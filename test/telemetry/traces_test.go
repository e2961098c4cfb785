//go:build unix

package telemetry_test

import (
	"bytes"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/platform/rpc/rpctest"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

const (
	callerTrace = "0af7651916cd43dd8448eb211c80319c"
	callerSpan  = "b7ad6b7169203331"
	caller      = "00-" + callerTrace + "-" + callerSpan + "-01"
)

func start(t *testing.T, flags ...string) *harness.Landfall {
	return harness.StartLocalServices(t, func(string) []string { return append([]string{"--log-format", "json"}, flags...) })
}

// stop makes every process send what it still holds.
func stop(t *testing.T, l *harness.Landfall) {
	for _, service := range harness.Services {
		l.Process(service).Stop(t)
	}
}

func awaitPause(t *testing.T, l *harness.Landfall) {
	harness.Await(t, "the pause", func() bool {
		run, err := l.Client.Get(harness.Context(t), l.Namespace, "paused")
		harness.Check(t, err)
		return slices.ContainsFunc(run.Nodes.InOrder(), func(n *landfallv1.Node) bool { return n.GetType() == landfallv1.NodeType_NODE_TYPE_SUSPEND })
	})
}

func TestOneTraceOutlivesEveryProcessAndAManualRetry(t *testing.T) {
	otlp, l := receiveGRPC(t), start(t)
	name := l.Submit(t, readFile(t, "testdata/paused.yaml"))
	awaitPause(t, l)
	harness.Await(t, "the first step's spans", func() bool { return len(otlp.trace("")) >= 9 })
	for _, service := range harness.Services {
		l.Process(service).Restart(t)
	}
	l.CLI(t, "resume", name)
	l.Wait(t, name, landfallv1.Phase_PHASE_FAILED)
	l.CLI(t, "retry", name, "-p", "code=0")
	id := l.Wait(t, name, landfallv1.Phase_PHASE_SUCCEEDED).Workflow.GetTraceId()
	printed, shown := l.Logs(t, name), l.CLI(t, "get", name)
	stop(t, l)

	spans := otlp.trace(id)
	spans.wantTree(t, "", `
SubmitWorkflow (gateway)
  create workflow (orchestrator)
    workflow (orchestrator) failed
      dag main (orchestrator) failed
        pod make (orchestrator)
          attempt (orchestrator)
            create pod (pod-manager)
            await claim (collector)
            hold lease (collector)
              run main (executor)
              store outputs (executor)
        suspend pause (orchestrator)
        pod use (orchestrator) failed
          attempt (orchestrator) failed
            create pod (pod-manager)
            await claim (collector)
            hold lease (collector)
              prepare inputs (executor)
              run main (executor) failed
    workflow (orchestrator)
      dag main (orchestrator)
        pod use (orchestrator)
          attempt (orchestrator)
            create pod (pod-manager)
            await claim (collector)
            hold lease (collector)
              prepare inputs (executor)
              run main (executor)
`)
	if want := "00-" + id + "-" + spans.named("run main")[0].id + "-01"; !slices.Equal(printed, []string{want}) {
		t.Errorf("the step's TRACEPARENT is %q, want %s", printed, want)
	}
	if !strings.Contains(shown, id) {
		t.Errorf("`get` does not show the trace %s:\n%s", id, shown)
	}
	for service, message := range map[string]string{"gateway": "audit", "orchestrator": "workflow ended"} {
		if !regexp.MustCompile(`"msg":"` + message + `".*"trace_id":"` + id + `"`).MatchString(l.Process(service).Log(t)) {
			t.Errorf("the %s has logged no %q with the trace's ID", service, message)
		}
	}
}

func TestEveryNodeHasOneSpanHoweverItEnds(t *testing.T) {
	otlp, l := receiveGRPC(t), start(t)
	finished := l.Wait(t, l.Submit(t, readFile(t, "testdata/many-kinds.yaml")), landfallv1.Phase_PHASE_FAILED)
	name := l.Submit(t, readFile(t, "testdata/paused.yaml"))
	awaitPause(t, l)
	l.CLI(t, "terminate", name)
	terminated := l.Wait(t, name, landfallv1.Phase_PHASE_FAILED)
	stop(t, l)

	for _, run := range []*client.Run{finished, terminated} {
		spans := otlp.trace(run.Workflow.GetTraceId())
		spans.wantConnected(t, "")
		for id, node := range run.Nodes {
			if own := slices.DeleteFunc(slices.Clone(spans), func(s span) bool { return s.node != id }); len(own) != 1 {
				t.Errorf("%s has %d spans", node.GetName(), len(own))
			}
		}
	}
	// A daemon is stopped when all has gone well, too.
	spans := otlp.trace(finished.Workflow.GetTraceId())
	var daemon strings.Builder
	if spans.draw(&daemon, spans.named("pod daemon")[0].id, ""); strings.Contains(daemon.String(), "failed") {
		t.Errorf("the daemon's spans are:\n%s", &daemon)
	}
}

func TestStepsThatShareAPodAreEachInTheirOwnSpan(t *testing.T) {
	otlp, l := receiveGRPC(t), start(t, "--config", "testdata/long-idle-time.yaml")
	manifest := strings.Replace(readFile(t, "testdata/two-steps.yaml"), "name: two-steps", `name: two-steps, annotations: {landfall.io/reuse-pods: "true"}`, 1)
	name := l.Submit(t, manifest)
	id := l.Wait(t, name, landfallv1.Phase_PHASE_SUCCEEDED).Workflow.GetTraceId()
	printed := l.Logs(t, name)
	stop(t, l)

	spans := otlp.trace(id)
	spans.wantConnected(t, "")
	var want []string
	for _, command := range spans.named("run main") {
		want = append(want, "context=00-"+id+"-"+command.id+"-01.")
	}
	if len(want) != 2 || !slices.Equal(printed, want) {
		t.Errorf("the steps printed %q, want %q", printed, want)
	}
	if pods := spans.named("attempt"); pods[0].pod != pods[1].pod {
		t.Errorf("the steps ran in %s and %s", pods[0].pod, pods[1].pod)
	}
}

func TestDeletingAnOpenWorkflowLeavesItsTraceConnected(t *testing.T) {
	otlp, l := receiveHTTP(t), start(t)
	body, err := yaml.YAMLToJSON([]byte(readFile(t, "testdata/paused.yaml")))
	harness.Check(t, err)
	post(t, "http://"+l.Address+"/api/v1/workflows/default", `{"workflow": `+string(body)+`}`)
	awaitPause(t, l)
	l.CLI(t, "delete", "paused")
	stop(t, l)

	otlp.trace(callerTrace).wantTree(t, callerSpan, `
SubmitWorkflow (gateway)
  create workflow (orchestrator)
    workflow (orchestrator) failed
      dag main (orchestrator) failed
        pod make (orchestrator)
          attempt (orchestrator)
            create pod (pod-manager)
            await claim (collector)
            hold lease (collector)
              run main (executor)
              store outputs (executor)
        suspend pause (orchestrator) failed
`)
}

// post calls as part of the caller's trace.
func post(t *testing.T, url, body string) {
	request, err := http.NewRequestWithContext(harness.Context(t), http.MethodPost, url, strings.NewReader(body))
	harness.Check(t, err)
	request.Header.Set("Traceparent", caller)
	response, err := http.DefaultClient.Do(request)
	harness.Check(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s", url, response.Status)
	}
}

func TestCronRunsTraceBeginsAtTheScheduler(t *testing.T) {
	otlp, l := receiveGRPC(t), start(t)
	l.CLI(t, "cron", "create", "testdata/cron.yaml")
	harness.Await(t, "a run", func() bool { return len(otlp.trace("").named("workflow")) > 0 })
	post(t, "http://"+l.Address+"/v1/namespaces/default/cron-workflows/often/suspend", "{}")
	stop(t, l)

	otlp.trace(otlp.trace("").named("workflow")[0].trace).wantTree(t, "", `
start slot (scheduler)
  create workflow (orchestrator)
    workflow (orchestrator)
      suspend main (orchestrator)
`)
	otlp.trace(callerTrace).wantTree(t, callerSpan, "SuspendCron (gateway)\n")
}

// run gives the TRACEPARENT of each step of a `landfall run`, and its standard error.
func run(t *testing.T) (contexts []string, stderr string) {
	var notes bytes.Buffer
	command := exec.CommandContext(harness.Context(t), harness.Binary(t), "run", "--runtime", "process", "testdata/two-steps.yaml")
	command.Stderr = &notes
	output, err := command.Output()
	for _, match := range regexp.MustCompile(`context=(.*)\.`).FindAllStringSubmatch(string(output), -1) {
		contexts = append(contexts, match[1])
	}
	if err != nil || len(contexts) != 2 {
		t.Fatalf("got %v:\n%s%s", err, output, &notes)
	}
	return contexts, notes.String()
}

func TestLocalRunJoinsTheTraceOfItsEnvironment(t *testing.T) {
	otlp := receiveHTTP(t)
	t.Setenv("OTEL_BSP_SCHEDULE_DELAY", "3600000") // Only the flush at its end sends anything.
	t.Setenv("OTEL_SERVICE_NAME", "nightly")
	t.Setenv("TRACEPARENT", caller)
	contexts, _ := run(t)

	commands := otlp.trace(callerTrace).named("run main")
	if len(commands) != 2 || commands[1].service != "nightly" || contexts[1] != "00-"+callerTrace+"-"+commands[1].id+"-01" {
		t.Errorf("the steps were in %q, and the spans are %+v", contexts, commands)
	}
}

func TestWorkflowThatIsNotSampledTellsItsStepsSoAndSendsNoSpan(t *testing.T) {
	otlp := receiveGRPC(t)
	t.Setenv("OTEL_TRACES_SAMPLER", "parentbased_traceidratio")
	t.Setenv("OTEL_TRACES_SAMPLER_ARG", "0")
	if contexts, _ := run(t); !strings.HasSuffix(contexts[0], "-00") || len(otlp.trace("")) > 0 {
		t.Errorf("the steps were in %q, and the spans are %+v", contexts, otlp.trace(""))
	}
}

func TestWithNoVariablesNothingIsTraced(t *testing.T) {
	if contexts, notes := run(t); contexts[0] != "" || strings.Contains(notes, "telemetry") {
		t.Errorf("the steps were in %q:\n%s", contexts, notes)
	}
}

func TestReceiverThatIsDownCostsOnlyAWarning(t *testing.T) {
	exportTo(t, "http://"+rpctest.FreeAddress(t), "")
	if _, notes := run(t); !strings.Contains(notes, "telemetry is being lost") {
		t.Errorf("got:\n%s", notes)
	}
}
