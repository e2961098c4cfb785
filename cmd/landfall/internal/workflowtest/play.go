package workflowtest

import (
	"cmp"
	"container/heap"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/testfile"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// A workflow that goes beyond one of these is taken never to end.
const (
	maxTries = 10_000
	maxYears = 10
)

// pod is a mocked or a real one.
type pod interface {
	stop(ctx context.Context, order *podmanagerv1.Stop) error
}

// event is something that the test does at a virtual time.
type event struct {
	at     time.Time
	slow   bool
	number int
	do     func(context.Context) error
}

// clock is a heap of events. Those of one instant keep the order in which they were added, but the slow ones come last.
type clock struct {
	events []event
	added  int
}

func (c *clock) Len() int      { return len(c.events) }
func (c *clock) Swap(i, j int) { c.events[i], c.events[j] = c.events[j], c.events[i] }
func (c *clock) Push(e any)    { c.events = append(c.events, e.(event)) }
func (c *clock) Less(i, j int) bool {
	a, b := c.events[i], c.events[j]
	if a.at.Equal(b.at) && a.slow != b.slow {
		return b.slow
	}
	return cmp.Or(a.at.Compare(b.at), a.number-b.number) < 0
}

func (c *clock) Pop() any {
	last := c.events[len(c.events)-1]
	c.events = c.events[:len(c.events)-1]
	return last
}

// after has something done to the node with a name later, or with no delay once all that is due has been.
func (t *trial) after(name string, delay testfile.Duration, do func(context.Context) error) {
	if delay != testfile.Forever {
		t.clock.added++
		heap.Push(&t.clock, event{t.run.Now().Add(time.Duration(delay)), t.isSlow(name), t.clock.added, do})
	}
}

// play goes on until the workflow has ended or the test has failed.
func (t *trial) play(ctx context.Context) error {
	t.planRequests()
	for searched := false; !t.run.Ended() && t.result.Passed(); {
		next, timer := event{at: t.run.WakeAt(), do: func(context.Context) error { return nil }}, t.run.WakeAt()
		if t.clock.Len() > 0 && (timer.IsZero() || t.clock.events[0].at.Before(timer)) {
			next = heap.Pop(&t.clock).(event)
		}
		idle := next.at.IsZero()
		switch {
		case idle && searched:
			t.fail(t.test.Field, "the workflow would wait for ever%s", t.waits())
		case idle:
			next.do = t.run.SearchLocks
		case next.at.After(t.test.Start().AddDate(maxYears, 0, 0)):
			t.fail(t.test.Field, "the workflow has not ended after %d years%s", maxYears, t.waits())
			return nil
		}
		searched = idle
		if err := t.run.AdvanceTo(ctx, next.at); err != nil {
			return err
		}
		if err := next.do(ctx); err != nil {
			return err
		}
		if err := t.answer(ctx); err != nil {
			return err
		}
	}
	return nil
}

// planRequests schedules what the test does to the workflow as a whole.
func (t *trial) planRequests() {
	plan := func(field string, delay *testfile.Duration, request func(context.Context) error) {
		if delay == nil {
			return
		}
		t.pending[field] = true
		t.after("", *delay, func(ctx context.Context) error {
			delete(t.pending, field)
			if err := request(ctx); err != nil && ctx.Err() == nil {
				t.fail(t.test.Field+"."+field, "%s is refused: %v", field, err)
			}
			return ctx.Err()
		})
	}
	plan("stopAfter", t.test.StopAfter, func(ctx context.Context) error { return t.run.Shutdown(ctx, landfallv1.Shutdown_SHUTDOWN_STOP) })
	plan("terminateAfter", t.test.TerminateAfter, func(ctx context.Context) error { return t.run.Shutdown(ctx, landfallv1.Shutdown_SHUTDOWN_TERMINATE) })
	plan("resumeAfter", t.test.ResumeAfter, t.run.Resume)
}

// answer takes up the engine's new orders and suspend steps. It tells the engine nothing yet, so that all that was
// started together has started before any of it ends.
func (t *trial) answer(ctx context.Context) error {
	t.indexSteps()
	for _, order := range t.run.Orders() {
		switch kind := order.Kind.(type) {
		case *podmanagerv1.Order_Launch:
			if err := t.launch(ctx, kind.Launch); err != nil {
				return err
			}
		case *podmanagerv1.Order_Stop:
			if stopped := t.pods[kind.Stop.AttemptId]; stopped != nil {
				t.after(t.run.NodeOf(kind.Stop.AttemptId).Node.Name, 0, func(ctx context.Context) error { return stopped.stop(ctx, kind.Stop) })
			}
		case *podmanagerv1.Order_Release:
			_, isReal := t.pods[kind.Release.AttemptId].(*realPod)
			if delete(t.pods, kind.Release.AttemptId); isReal {
				if err := t.real.send(ctx, order); err != nil {
					return err
				}
			}
		}
	}
	for _, record := range t.run.Suspended() {
		t.suspend(record.Node)
	}
	return nil
}

func (t *trial) launch(ctx context.Context, launch *podmanagerv1.Launch) error {
	n := t.run.NodeOf(launch.AttemptId).Node
	if t.rules.chosen[n.Id] == nil {
		t.rules.chosen[n.Id] = t.choose(n)
	}
	r, try := t.rules.chosen[n.Id], t.steps.nodes[n.Id].try
	switch {
	case r == nil:
		t.failUnmocked(n)
		return nil
	case !t.withinTries(n) || !t.result.Passed():
		return nil
	}
	launch = t.withResult(launch, n)
	t.launches[n.Id] = launch
	switch step := t.steps.nodes[n.Id].step; {
	case r.mock.Run && step.isStub():
		t.fail(r.Field+".run", "step %s cannot really run, since another mock stands in for its whole template", t.steps.title(n))
		return nil
	case r.mock.Run && t.slow != nil:
		t.repeatReal(launch, n, r.mock)
		return nil
	case r.mock.Run:
		return t.launchReal(ctx, launch, n, r.mock)
	}
	ending, field := r.mock.Ending, r.Field
	if tries := r.mock.Tries; tries != nil {
		try = min(try, len(tries)-1)
		ending, field = tries[try], fmt.Sprintf("%s.tries[%d]", field, try)
	}
	t.launchMock(launch, n, mockEnding{ending, field, r.Step == testfile.Every})
	return nil
}

func (t *trial) withinTries(n *landfallv1.Node) bool {
	if t.steps.nodes[n.Id].try < maxTries {
		return true
	}
	t.fail(t.test.Field, "the workflow does not end: step %s has failed %d times, and is tried again", t.steps.title(n), maxTries)
	return false
}

// withResult keeps a step's standard output if the test asks for it, even where the workflow has no use for it.
func (t *trial) withResult(launch *podmanagerv1.Launch, n *landfallv1.Node) *podmanagerv1.Launch {
	if !slices.ContainsFunc(t.test.Expect.Steps, func(e testfile.StepExpect) bool {
		return e.Outputs != nil && e.Outputs.Result != nil && t.parse(e.Selector).isAbout(t.steps.nodes[n.Id].step)
	}) {
		return launch
	}
	launch = proto.CloneOf(launch)
	for _, task := range launch.Tasks {
		task.CaptureResult = task.Container == spec.MainContainer
	}
	return launch
}

// suspend has a step answered, if the test has an approval for it.
func (t *trial) suspend(n *landfallv1.Node) {
	r := t.choose(n)
	if !t.withinTries(n) || r == nil {
		return
	}
	t.after(n.Name, r.approval.After, func(ctx context.Context) error {
		if client.Ended(n.Phase) {
			return nil // The answer has come too late.
		}
		phase := landfallv1.Phase_PHASE_SUCCEEDED
		if r.approval.Reject {
			phase = landfallv1.Phase_PHASE_FAILED
		}
		if err := t.run.SetNode(ctx, n.Id, phase, r.approval.Message, parametersOf(r.approval.Parameters)); err != nil && ctx.Err() == nil {
			t.fail(r.Field, "the approval is refused: %v", err)
		}
		return ctx.Err()
	})
}

// maxReports is how many steps are named for one reason.
const maxReports = 10

// waits says what the workflow waits for, a line each.
func (t *trial) waits() string {
	t.indexSteps()
	var lines []string
	if w := t.run.Workflow(); w.Suspended {
		lines = append(lines, "it is suspended: give the test a resumeAfter")
	} else if w.Wait.GetReason() != landfallv1.WaitReason_WAIT_REASON_CHILDREN {
		lines = append(lines, w.Wait.GetMessage())
	}
	for _, record := range t.run.Nodes() {
		n, why := record.Node, record.Node.Wait.GetMessage()
		waiting, _ := t.pods[lastAttempt(n)].(*mockPod)
		switch _, isReal := t.pods[lastAttempt(n)].(*realPod); {
		case n.Wait == nil || n.Wait.Reason == landfallv1.WaitReason_WAIT_REASON_CHILDREN || n.Daemoned || len(lines) == maxReports:
			continue
		case n.Type == landfallv1.NodeType_NODE_TYPE_SUSPEND && n.Wait.Until == nil:
			why += `: answer it under "approvals:"`
		case isReal:
			why = "it is really running"
		case waiting != nil && waiting.stuck != nil:
			why = waiting.stuck.Error()
		}
		lines = append(lines, t.steps.title(n)+": "+why)
	}
	return strings.Join(append([]string{""}, lines...), "\n")
}

func lastAttempt(n *landfallv1.Node) string {
	if len(n.Attempts) == 0 {
		return ""
	}
	return n.Attempts[len(n.Attempts)-1].Id
}
