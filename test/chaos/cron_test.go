package chaos

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/platform/fault"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

var slotCount = flag.Int("chaos.slots", 24, "how many cron slots to start")

const (
	crons        = 6
	slotInterval = 3 * time.Second
	// lostSubmission is what a scheduler logs when the reply to StartSlot is lost.
	lostSubmission = "start a slot: rpc error: code = Unavailable desc = the reply was lost"
)

func TestEverySlotHasOneFateUnderChaos(t *testing.T) {
	t.Parallel()
	faults := fmt.Sprintf("%s=0.02,%s=0.15,%s=0.15", fault.AmbiguousCommit, fault.LostReply, fault.RepeatedCall)
	s := &suite{installation: install(t, true, faults, *seed), random: rand.New(rand.NewPCG(*seed, 0))}
	defer s.saveLogs(t)
	var names []string
	for i := range crons {
		names = append(names, s.createCron(t, i))
	}
	s.killSchedulers(t)
	for _, name := range names {
		request := &landfallv1.SuspendCronRequest{Namespace: namespace, Name: name}
		harness.Await(t, "a suspension", func() bool {
			_, err := s.client.Crons.SuspendCron(harness.Context(t), request)
			return err == nil
		})
	}
	for _, name := range names {
		s.checkCron(t, name)
	}
	checkLogs(s)
	t.Logf("seed %d:%s", *seed, s.summary())
	for _, finding := range s.findings {
		t.Error(finding)
	}
}

// createCron speeds up the cron workflow of Argo's report. The runs of every other one outlast their slot.
func (s *suite) createCron(t *testing.T, number int) (name string) {
	text, err := os.ReadFile("../failures/cron-replace.yaml")
	harness.Check(t, err)
	documents, problems := spec.Load("cron-replace.yaml", text)
	if problems.Refuse() {
		t.Fatal(problems)
	}
	cron := documents[0].CronWorkflow
	cron.Name = fmt.Sprint(cron.Name, "-", number)
	cron.Spec.Schedules = []string{fmt.Sprint("@every ", slotInterval)}
	cron.Spec.SuccessfulJobsHistoryLimit, cron.Spec.FailedJobsHistoryLimit = new(int32(1e6)), new(int32(1e6))
	script := fmt.Sprintf(`echo {{workflow.name}} >>"$0"; exec sleep %d`, []int{0, 5}[number%2])
	cron.Spec.WorkflowSpec.Templates[0].Container.Command = []string{"sh", "-c", script, s.path(startsFile)}
	manifest, err := json.Marshal(cron)
	harness.Check(t, err)
	_, err = s.client.CreateCron(harness.Context(t), &landfallv1.CreateCronRequest{Namespace: namespace, Manifest: string(manifest)})
	harness.Check(t, err)
	return cron.Name
}

// killSchedulers kills a scheduler around each slot, and now and then any other server.
func (s *suite) killSchedulers(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute+time.Duration(*slotCount)*slotInterval)
	defer cancel()
	schedulers := slices.DeleteFunc(slices.Clone(s.servers), func(server *server) bool { return !strings.HasPrefix(server.name, "scheduler") })
	for round, started, lost := 0, 0, 0; started < *slotCount || lost == 0; round++ {
		jitter := time.Duration(s.random.Int64N(int64(100*time.Millisecond))) - 10*time.Millisecond
		if !pause(ctx, time.Until(time.Now().Truncate(slotInterval).Add(slotInterval+jitter))) {
			t.Fatalf("only %d slots have started, and %d replies were lost", started, lost)
		}
		if target := schedulers[s.random.IntN(len(schedulers))]; target.ready() {
			target.kill()
			s.count("schedulers killed", 1)
		}
		if round%2 == 1 {
			s.cutAndKill(ctx, t, round/2)
		}
		runs, _ := rows(`SELECT uid FROM orchestrator_runs`)(ctx, s.installation) // PostgreSQL may be restarting.
		started, lost = len(runs), s.lostSubmissions()
	}
	s.count("replies to a submission lost", s.lostSubmissions())
}

func (s *suite) lostSubmissions() (count int) {
	for _, server := range s.servers {
		count += strings.Count(server.logged(), lostSubmission)
	}
	return count
}

// finalLedger gives a suspended cron workflow's slots, oldest first, once their runs have ended.
func (s *suite) finalLedger(t *testing.T, name string) (slots []*landfallv1.Slot) {
	harness.Await(t, "the slots of "+name+" to end", func() bool {
		slots = nil
		for slot, err := range s.client.Slots(harness.Context(t), namespace, name) {
			harness.Check(t, err)
			if len(slots) > 0 || !strings.Contains(slot.Reason, "to be resumed") {
				slots = append(slots, slot)
			}
		}
		return !slices.ContainsFunc(slots, func(slot *landfallv1.Slot) bool {
			return slot.Fate == landfallv1.Fate_FATE_PENDING || slot.Fate == landfallv1.Fate_FATE_STARTED && !client.Ended(slot.RunPhase)
		})
	})
	slices.Reverse(slots)
	return slots
}

func (s *suite) checkCron(t *testing.T, name string) {
	slots := s.finalLedger(t, name)
	runs := map[string]*landfallv1.Workflow{}
	for run, err := range s.client.List(harness.Context(t), &landfallv1.ListWorkflowsRequest{Namespace: namespace, LabelSelector: spec.LabelCronWorkflow + "=" + name}) {
		harness.Check(t, err)
		runs[run.Uid] = run
	}
	starts, err := os.ReadFile(s.path(startsFile))
	harness.Check(t, err)
	for i, slot := range slots {
		s.count("slots: "+slot.Fate.String(), 1)
		if i > 0 && slot.Instant.AsTime().Sub(slots[i-1].Instant.AsTime()) != slotInterval {
			t.Errorf("%s: the ledger goes from %v to %v", name, slots[i-1], slot)
		}
		run := runs[slot.RunUid]
		delete(runs, slot.RunUid)
		if started := slot.Fate == landfallv1.Fate_FATE_STARTED; started != (run != nil) || started == (slot.Reason != "") {
			t.Errorf("%s: the slot %v has the run %v", name, slot, run)
		}
		if run == nil {
			continue
		}
		if count := strings.Count(string(starts), run.Name+"\n"); count > 1 || count == 0 && run.Phase == landfallv1.Phase_PHASE_SUCCEEDED {
			t.Errorf("the command of %s started %d times", run.Name, count)
		}
		if run.Shutdown != landfallv1.Shutdown_SHUTDOWN_UNSPECIFIED {
			s.count("runs replaced", 1)
			if !slices.ContainsFunc(slots[i+1:], func(later *landfallv1.Slot) bool { return later.RunName != "" && later.RunName == slot.ReplacedBy }) {
				t.Errorf("%s was terminated, but by no later slot: %s; its slot is %v", run.Name, run.Message, slot)
			}
		}
	}
	for _, run := range runs {
		t.Errorf("no slot has started %s", run.Name)
	}
	cron, err := s.client.GetCron(harness.Context(t), namespace, name)
	harness.Check(t, err)
	started := len(slices.DeleteFunc(slots, func(slot *landfallv1.Slot) bool { return slot.RunUid == "" }))
	if counted := cron.Status.Succeeded + cron.Status.Failed; counted != int64(started) {
		t.Errorf("%s counts %d endings of %d runs", name, counted, started)
	}
}
