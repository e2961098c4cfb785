package engine_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/standalone"
)

var epoch = time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)

// world stands in for the runner: it holds what a database would, and the orders that were sent.
type world struct {
	standalone.Server

	// configMaps holds values by "NAME/KEY".
	configMaps map[string]string
	// delay, if set, is the cluster's answer to everything. One that names a webhook is a block.
	delay string

	t        testing.TB
	resolved *definition.Resolved
	manifest *spec.Workflow
	now      time.Time
	wakeAt   time.Time

	record *orchestratorv1.RunRecord
	nodes  map[string]*orchestratorv1.NodeRecord
	// attempts are in the order of their launch.
	attempts []*attempt
}

// attempt is the collector's side of a launch.
type attempt struct {
	*podmanagerv1.Launch

	pod      corev1.Pod
	version  int64
	claimed  *timestamppb.Timestamp
	stop     *podmanagerv1.Stop
	ended    bool
	released bool
}

func (a *attempt) node() string { return a.pod.Annotations[spec.AnnotationNodeName] }

func (a *attempt) argv() []string {
	return slices.Concat(a.pod.Spec.Containers[0].Command, a.pod.Spec.Containers[0].Args)
}

func newWorld(t testing.TB, manifest *spec.Workflow, stored ...*spec.Document) *world {
	t.Helper()
	w := &world{configMaps: map[string]string{}, t: t, manifest: manifest, now: epoch}
	w.Cluster = w.answer
	for _, document := range stored {
		w.Templates = append(w.Templates, document.Workflow)
	}
	var problems spec.Problems
	if w.resolved, problems, _ = definition.Resolve(t.Context(), manifest, nil, w.Source); problems.Refuse() {
		t.Fatal(problems)
	}
	w.reset()
	return w
}

func (w *world) answer(question *podmanagerv1.Question) *podmanagerv1.Answer {
	key := question.GetConfigMapKey()
	switch value, found := w.configMaps[key.GetName()+"/"+key.GetKey()]; {
	case w.delay != "":
		return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Delayed{Delayed: w.delay}, Blocked: strings.Contains(w.delay, "webhook")}
	case key != nil && !found:
		return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Absent{Absent: "there is no such key"}}
	default:
		return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Value{Value: value}}
	}
}

// reset leaves a run that has yet to have its first reconciliation.
func (w *world) reset() {
	w.nodes, w.attempts = map[string]*orchestratorv1.NodeRecord{}, nil
	w.record = &orchestratorv1.RunRecord{Workflow: &landfallv1.Workflow{
		Uid: "uid", Namespace: "team", Name: w.manifest.Name, Labels: w.manifest.Labels, Annotations: w.manifest.Annotations,
		Phase: landfallv1.Phase_PHASE_PENDING, CreatedAt: timestamppb.New(epoch),
	}}
}

// catchUp brings a replica's run, which may be nil, up to what is stored.
func (w *world) catchUp(run *engine.Run) *engine.Run {
	var revision int64
	if run == nil || run.Record().Workflow.Retries != w.record.Workflow.Retries {
		run = engine.New(w.resolved, proto.CloneOf(w.record), engine.Settings{})
	} else if revision = run.Record().Workflow.Revision; revision == w.record.Workflow.Revision {
		return run
	}
	var newer []*orchestratorv1.NodeRecord
	for _, record := range w.nodes {
		if record.Revision > revision {
			newer = append(newer, proto.CloneOf(record))
		}
	}
	run.Restore(proto.CloneOf(w.record), newer)
	return run
}

func (w *world) commit(changes engine.Changes) {
	w.wakeAt = changes.WakeAt
	if changes.Run != nil {
		w.record = proto.CloneOf(changes.Run)
	}
	w.Serve(w.t.Context(), w.resolved, changes, w.now)
	for _, n := range changes.Removed {
		delete(w.nodes, n.Id)
	}
	for _, record := range changes.Nodes {
		w.nodes[record.Node.Id] = proto.CloneOf(record)
	}
}

// deliver does what the pod-manager would with an order, and returns the attempt that it concerns.
func (w *world) deliver(order *podmanagerv1.Order) *attempt {
	if order.GetEndRun() != nil {
		return nil
	}
	id := order.GetLaunch().GetAttemptId() + order.GetStop().GetAttemptId() + order.GetRelease().GetAttemptId()
	index := slices.IndexFunc(w.attempts, func(a *attempt) bool { return a.AttemptId == id })
	if index < 0 {
		index, w.attempts = len(w.attempts), append(w.attempts, &attempt{Launch: &podmanagerv1.Launch{AttemptId: id}})
	}
	a := w.attempts[index]
	if launch := order.GetLaunch(); launch != nil && a.Pod == nil {
		a.Launch = launch
		if err := json.Unmarshal(launch.Pod, &a.pod); err != nil {
			w.t.Fatal(err)
		}
	}
	a.stop = cmp.Or(a.stop, order.GetStop())
	a.released = a.released || order.GetRelease() != nil
	return a
}

// attemptUpdate is the event that carries a snapshot, whose fields a test may still change.
type attemptUpdate struct {
	engine.Event
	*orchestratorv1.AttemptSnapshot
}

func updateOf(snapshot *orchestratorv1.AttemptSnapshot) attemptUpdate {
	return attemptUpdate{engine.InboxEvent{InboxEvent: &orchestratorv1.InboxEvent{Kind: &orchestratorv1.InboxEvent_Snapshot{Snapshot: snapshot}}}, snapshot}
}

func (w *world) snapshot(a *attempt) attemptUpdate {
	a.version++
	snapshot := &orchestratorv1.AttemptSnapshot{AttemptId: a.AttemptId, Version: a.version, PodName: a.pod.Name, ClaimedAt: a.claimed}
	if a.claimed != nil {
		snapshot.HostNodeName = "host-1"
	}
	return updateOf(snapshot)
}

func (w *world) pending(a *attempt, reason landfallv1.WaitReason, message string) attemptUpdate {
	update := w.snapshot(a)
	update.State = &orchestratorv1.AttemptSnapshot_Wait{Wait: &landfallv1.Wait{Reason: reason, Message: message, Since: timestamppb.New(w.now)}}
	return update
}

func (w *world) claim(a *attempt) attemptUpdate {
	a.claimed = timestamppb.New(w.now)
	return w.pending(a, landfallv1.WaitReason_WAIT_REASON_COMMAND, "running")
}

func (w *world) end(a *attempt, ending *orchestratorv1.Ending) attemptUpdate {
	a.ended, ending.FinishedAt = true, timestamppb.New(w.now)
	update := w.snapshot(a)
	update.State = &orchestratorv1.AttemptSnapshot_Ending{Ending: ending}
	return update
}

func (w *world) exitContainer(a *attempt, name, code string) attemptUpdate {
	update, ending := w.claim(a), &orchestratorv1.Ending{}
	if code != "0" {
		ending.Cause, ending.Message = landfallv1.Cause_CAUSE_EXIT_CODE, "exit code "+code
	}
	update.Containers = []*orchestratorv1.ContainerSnapshot{{Name: name, StartedAt: a.claimed, Ending: ending}}
	return update
}

// finish plays the executor. "exit N" exits with N. Anything else succeeds, with its arguments as
// its result and as the content of each output file. An attempt that was told to stop just stops.
func (w *world) finish(a *attempt) attemptUpdate {
	if a.stop != nil {
		return w.end(a, &orchestratorv1.Ending{Cause: a.stop.Cause, Message: a.stop.Message})
	}
	a.claimed = cmp.Or(a.claimed, timestamppb.New(w.now))
	argv, task := a.argv(), a.Tasks[0]
	ending := &orchestratorv1.Ending{Outputs: &landfallv1.Values{ExitCode: new(int64(0))}}
	if len(argv) == 0 {
		argv = []string{"action"}
	}
	if argv[0] == "exit" && argv[1] != "0" {
		code, _ := strconv.ParseInt(argv[1], 10, 64)
		ending.Cause, ending.Message, ending.Outputs.ExitCode = landfallv1.Cause_CAUSE_EXIT_CODE, "exit code "+argv[1], &code
		return w.end(a, ending)
	}
	text := strings.Join(argv[1:], " ")
	ending.Outputs.Artifacts = slices.Concat(a.OutputArtifacts, slices.Collect(maps.Values(a.LogArtifacts)))
	if task.CaptureResult {
		ending.Outputs.Result = &text
	}
	for _, file := range task.OutputParameters {
		ending.Outputs.Parameters = append(ending.Outputs.Parameters, &landfallv1.Parameter{Name: file.Name, Value: text})
	}
	return w.end(a, ending)
}

func (w *world) sortedNodes() []*landfallv1.Node {
	var nodes []*landfallv1.Node
	for _, record := range w.nodes {
		nodes = append(nodes, record.Node)
	}
	slices.SortFunc(nodes, func(a, b *landfallv1.Node) int { return cmp.Compare(a.Sequence, b.Sequence) })
	return nodes
}

// word is an enum's name, less its prefix.
func word(value fmt.Stringer) string {
	name := value.String()
	for _, prefix := range []string{"PHASE_", "NODE_TYPE_", "CAUSE_", "WAIT_REASON_"} {
		name = strings.TrimPrefix(name, prefix)
	}
	return strings.ToLower(name)
}
