//go:build unix

package helm_test

import (
	"context"
	"flag"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

var (
	from      = flag.String("upgrade.from", "HEAD", "the git revision to upgrade from")
	workflows = flag.Int("upgrade.workflows", 50, "how many workflows run during the upgrade")
)

const (
	// The first steps of the last few outlast every service of the old release.
	heldThroughout = 5
	// This many workflows at a time pass from their first step to their second while pods are replaced.
	inPassage  = 3
	cronPeriod = 10 * time.Second
)

// relay passes its name from one step to the next, as an artifact.
const relay = `apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {name: NAME}
spec:
  entrypoint: main
  templates:
    - name: main
      steps:
        - [{name: first, template: first}]
        - [{name: second, template: second, arguments: {artifacts: [{name: baton, from: "{{steps.first.outputs.artifacts.baton}}"}]}}]
    - name: first
      container: {image: busybox, command: [sh, -ec, "echo before; wget -qO- RECORDER/first/NAME; echo after; echo NAME > /tmp/baton"]}
      outputs: {artifacts: [{name: baton, path: /tmp/baton}]}
    - name: second
      inputs: {artifacts: [{name: baton, path: /tmp/baton}]}
      container: {image: busybox, command: [sh, -ec, "wget -qO- RECORDER/second/NAME; cat /tmp/baton"]}`

// Without catch-up, only the latest of the slots that fall while the one pod restarts would run.
const cron = `apiVersion: argoproj.io/v1alpha1
kind: CronWorkflow
metadata: {name: tick, annotations: {landfall.io/catch-up: all}}
spec:
  schedules: ["@every %s"]
  workflowSpec:
    entrypoint: main
    templates: [{name: main, container: {image: busybox, command: [wget, -qO-, "%s/cron/{{workflow.name}}"]}}]`

func TestUpgradeUnderLoadLosesAndRepeatsNothing(t *testing.T) {
	harness.NewCluster(t) // With no cluster, skip before building.
	old, next := harness.BuildRelease(t, checkOut(t, *from), "old"), harness.ThisRelease(t)
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) { upgradeUnderLoad(t, harness.NewCluster(t).Install(t, old, shape), old, next) })
	}
}

func checkOut(t *testing.T, name string) string {
	checkout := t.TempDir()
	harness.Output(t, exec.Command("git", "clone", "--quiet", harness.Checkout(t), checkout))
	revision := strings.TrimSpace(harness.Output(t, exec.Command("git", "rev-parse", "--verify", name)))
	harness.Output(t, exec.Command("git", "-C", checkout, "checkout", "--quiet", revision))
	return checkout
}

func upgradeUnderLoad(t *testing.T, l *harness.Installation, old, next harness.Release) {
	recorder := startRecorder(t)
	var names []string
	var releases []func()
	for i := range *workflows {
		name := fmt.Sprintf("relay-%d", i)
		names, releases = append(names, name), append(releases, recorder.hold("first/"+name))
		l.Submit(t, strings.NewReplacer("NAME", name, "RECORDER", recorder.url).Replace(relay))
	}
	harness.Await(t, "every first step", func() bool { return len(recorder.started("first/")) == len(names) })
	_, err := l.Client.CreateCron(harness.Context(t), &landfallv1.CreateCronRequest{Namespace: l.Namespace, Manifest: fmt.Sprintf(cron, cronPeriod, recorder.url)})
	harness.Check(t, err)
	awaitTick(t, recorder)

	oldPods, began := strings.Fields(l.System.Kubectl(t, "get", "pods", "--output", "name")), time.Now()
	go keepBusy(t.Context(), recorder, releases[:len(names)-heldThroughout])
	l.Upgrade(t, next)
	l.System.Kubectl(t, append([]string{"wait", "--for=delete", "--timeout", harness.Timeout.String()}, oldPods...)...)
	t.Logf("the upgrade took %v, in which %d second steps started", time.Since(began).Round(time.Second), len(recorder.started("second/")))
	if info, err := l.Client.Info(harness.Context(t)); err != nil || info.GetVersion() == "old" {
		t.Errorf("the server is still %q (%v)", info.GetVersion(), err)
	}
	for _, release := range releases {
		release()
	}

	for _, name := range names {
		checkRelay(t, l, name)
	}
	for _, name := range names[len(names)-heldThroughout:] {
		checkExecutors(t, l, name, map[string]string{"first": old.ExecutorImage, "second": next.ExecutorImage})
	}
	awaitTick(t, recorder)
	slots := checkSlots(t, l)
	starts := recorder.started("")
	for id, count := range starts {
		if count != 1 {
			t.Errorf("%s started %d times", id, count)
		}
	}
	if len(starts) != 2*len(names)+slots {
		t.Errorf("%d commands started, for %d workflows and %d slots", len(starts), len(names), slots)
	}
	t.Logf("%d workflows and %d slots started %d commands", len(names), slots, len(starts))
	l.CheckPermissions(t)
}

// keepBusy has steps ending and starting, as fast as the node allows.
func keepBusy(ctx context.Context, recorder *recorder, releases []func()) {
	for i, release := range releases {
		for ; i-len(recorder.started("second/")) >= inPassage; time.Sleep(100 * time.Millisecond) {
			if ctx.Err() != nil {
				return
			}
		}
		release()
	}
}

func awaitTick(t *testing.T, recorder *recorder) {
	before := len(recorder.started("cron/"))
	harness.Await(t, "a run of the cron workflow", func() bool { return len(recorder.started("cron/")) > before })
}

func checkRelay(t *testing.T, l *harness.Installation, name string) {
	l.Wait(t, name, succeeded)
	if lines, want := l.Logs(t, name), []string{"before", "after", name}; !slices.Equal(lines, want) {
		t.Errorf("got the lines %q, want %q", lines, want)
	}
}

func checkExecutors(t *testing.T, l *harness.Installation, name string, images map[string]string) {
	pods := l.Pods(t, name)
	for _, pod := range pods {
		step, _, _ := strings.Cut(strings.TrimPrefix(pod.Name, name+"-"), "-")
		if got := pod.Spec.InitContainers[0].Image; got != images[step] {
			t.Errorf("%s has the executor %s, want %s", pod.Name, got, images[step])
		}
	}
	if len(pods) != len(images) {
		t.Errorf("%s has %d pods", name, len(pods))
	}
}

// checkSlots suspends the cron workflow, and requires that every slot until then ran well. It counts them.
func checkSlots(t *testing.T, l *harness.Installation) int {
	suspendedAt := time.Now()
	l.CLI(t, "cron", "suspend", "tick")
	var slots []*landfallv1.Slot
	harness.Await(t, "the cron workflow's runs to end", func() bool {
		slots = nil
		for slot, err := range l.Client.Slots(t.Context(), l.Namespace, "tick") {
			harness.Check(t, err)
			if slot.GetFate() == landfallv1.Fate_FATE_PENDING || slot.GetFate() == landfallv1.Fate_FATE_STARTED && !client.Ended(slot.GetRunPhase()) {
				return false
			}
			if slot.GetFate() != landfallv1.Fate_FATE_SKIPPED || slot.GetDecidedAt().AsTime().Before(suspendedAt) {
				slots = append(slots, slot)
			}
		}
		return true
	})
	for i, slot := range slots {
		if slot.GetRunPhase() != succeeded {
			t.Errorf("a slot did not run well: %v", slot)
		}
		if i > 0 && slots[i-1].GetInstant().AsTime().Sub(slot.GetInstant().AsTime()) != cronPeriod {
			t.Errorf("the ledger has a gap after %v", slot)
		}
	}
	return len(slots)
}
