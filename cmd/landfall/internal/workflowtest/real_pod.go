package workflowtest

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"
	"k8s.io/utils/ptr"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/server"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/testfile"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/spec"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// realPods is the pod-manager and the collector of one test. They start with its first step that really runs.
type realPods struct {
	*server.Pods

	shutdown func() error
	workflow *landfallv1.Workflow
	// provision asks for the run's volume claims, if it has any.
	provision *podmanagerv1.Question

	mu     sync.Mutex
	newest map[string]*orchestratorv1.AttemptSnapshot
	// changed has a value after a snapshot has come.
	changed chan struct{}
}

func (r *realPods) start(ctx context.Context, options server.LocalOptions, workflow *landfallv1.Workflow) (err error) {
	r.workflow, r.newest, r.changed = workflow, map[string]*orchestratorv1.AttemptSnapshot{}, make(chan struct{}, 1)
	if r.Pods, r.shutdown, err = server.StartPods(ctx, options, r.receive); err != nil || r.provision == nil {
		return err
	}
	asked, err := r.PodManager.Ask(ctx, &podmanagerv1.AskRequest{RunUid: workflow.Uid, Namespace: workflow.Namespace, Question: r.provision})
	if why := asked.GetAnswer().GetRefused() + asked.GetAnswer().GetDelayed(); why != "" {
		return fmt.Errorf("make the workflow's volume claims: %s", why)
	}
	return err
}

func (r *realPods) close() error {
	if r.shutdown == nil {
		return nil
	}
	return r.shutdown()
}

func (r *realPods) send(ctx context.Context, order *podmanagerv1.Order) error {
	order.RunUid, order.Namespace = r.workflow.Uid, r.workflow.Namespace
	_, err := r.PodManager.Accept(ctx, &podmanagerv1.AcceptRequest{Orders: []*podmanagerv1.Order{order}})
	return err
}

func (r *realPods) receive(snapshot *orchestratorv1.AttemptSnapshot) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if snapshot.Version > r.newest[snapshot.AttemptId].GetVersion() {
		r.newest[snapshot.AttemptId] = snapshot
	}
	select {
	case r.changed <- struct{}{}:
	default:
	}
}

// await returns a copy of an attempt's snapshot, once it has ended or is good enough.
func (r *realPods) await(ctx context.Context, attemptID string, enough func(*orchestratorv1.AttemptSnapshot) bool) (*orchestratorv1.AttemptSnapshot, error) {
	for {
		r.mu.Lock()
		snapshot := r.newest[attemptID]
		r.mu.Unlock()
		if snapshot.GetEnding() != nil || enough(snapshot) {
			return proto.CloneOf(snapshot), nil
		}
		select {
		case <-r.changed:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// realPod runs while the virtual clock stands still. Its ending is then held back for its mock's duration.
type realPod struct {
	trial  *trial
	node   *landfallv1.Node
	launch *podmanagerv1.Launch
	daemon bool
	began  *timestamppb.Timestamp
	// told counts the snapshots that the engine has had.
	told  int64
	ended bool
}

func (t *trial) launchReal(ctx context.Context, launch *podmanagerv1.Launch, n *landfallv1.Node, mock *testfile.Mock) error {
	if t.real.Pods == nil {
		if err := t.Local.Resolve(ctx); err != nil { // The first test that needs a runtime chooses it for all.
			return err
		}
		options := t.Local
		options.Secrets, options.ConfigMaps = t.bundle.Secrets, t.bundle.ConfigMaps
		if err := t.real.start(ctx, options, t.run.Workflow()); usage.Is(err) || ctx.Err() != nil {
			return err
		} else if err != nil {
			t.fail(mock.Field+".run", "step %s cannot really run: %v", t.steps.title(n), err)
			return nil
		}
	}
	if err := t.artifacts.upload(ctx); err != nil {
		return err
	}
	p := &realPod{trial: t, node: n, launch: launch, daemon: ptr.Deref(t.run.Template(n.Id).Daemon, false), began: timestamppb.New(t.run.Now())}
	t.pods[launch.AttemptId] = p
	t.after(n.Name, 0, func(ctx context.Context) error { return p.follow(ctx, mock.Duration) })
	return t.real.send(ctx, &podmanagerv1.Order{Kind: &podmanagerv1.Order_Launch{Launch: p.redirected()}})
}

// repeatReal ends a step of a replay as it ended when it really ran. One that did not run then never ends.
func (t *trial) repeatReal(launch *podmanagerv1.Launch, n *landfallv1.Node, mock *testfile.Mock) {
	snapshot := proto.CloneOf(t.realEndings[n.Id])
	if ptr.Deref(t.run.Template(n.Id).Daemon, false) {
		t.launchMock(launch, n, mockEnding{forEvery: true})
	} else if snapshot != nil {
		snapshot.AttemptId = launch.AttemptId
		t.after(n.Name, ptr.Deref(mock.Duration, 0), func(ctx context.Context) error { return t.run.Update(ctx, snapshot) })
	}
}

// redirected is the launch with its outputs in the test's own store, so that no test writes to a real bucket. It
// reads there whatever an earlier step has stored.
func (p *realPod) redirected() *podmanagerv1.Launch {
	launch, store := proto.CloneOf(p.launch), &p.trial.artifacts
	launch.ReusePod = false
	redirect := func(artifact *landfallv1.Artifact) {
		definition := definitionOf(artifact)
		if key := keyOf(definition.ArtifactLocation); key != "" {
			definition.ArtifactLocation = spec.ArtifactLocation{Stored: &spec.StoredArtifact{Key: key}}
			text, _ := json.Marshal(definition) //nolint:errchkjson // it has just been decoded
			artifact.Definition = string(text)
		}
	}
	for _, input := range launch.InputArtifacts {
		if store.has(keyOf(locationOf(input))) {
			redirect(input)
		}
	}
	for _, output := range outputsOf(launch) {
		redirect(output)
	}
	return launch
}

func outputsOf(launch *podmanagerv1.Launch) []*landfallv1.Artifact {
	outputs := slices.Clone(launch.OutputArtifacts)
	for _, log := range launch.LogArtifacts {
		outputs = append(outputs, log)
	}
	return outputs
}

// follow waits for the command to start, and then for it to end, to be ready as a daemon, or to overrun its limit.
func (p *realPod) follow(ctx context.Context, takes *testfile.Duration) error {
	t := p.trial
	snapshot, err := t.real.await(ctx, p.launch.AttemptId, func(s *orchestratorv1.AttemptSnapshot) bool { return isBlocked(s) || s.GetClaimedAt() != nil })
	if err == nil && snapshot.ClaimedAt != nil {
		snapshot, err = p.awaitCommand(ctx, snapshot, takes == nil)
	}
	switch {
	case err != nil || snapshot == nil: // The virtual clock goes on to the deadline of one that has overrun.
		return err
	case isBlocked(snapshot):
		t.fail(t.test.Field, "step %s cannot start: %s", t.steps.title(p.node), snapshot.GetWait().GetMessage())
		return nil
	case snapshot.GetEnding() == nil || snapshot.ClaimedAt == nil:
		return p.tell(ctx, snapshot)
	}
	t.after(p.node.Name, ptr.Deref(takes, 0), func(ctx context.Context) error { return p.tell(ctx, snapshot) })
	return nil
}

func isBlocked(s *orchestratorv1.AttemptSnapshot) bool {
	return s.GetWait().GetReason() == landfallv1.WaitReason_WAIT_REASON_POD_BLOCKED
}

// awaitCommand tells the engine that a command has started. If it is timed, it gives nil for one that takes more
// real time than its step has left on the virtual clock.
func (p *realPod) awaitCommand(ctx context.Context, claimed *orchestratorv1.AttemptSnapshot, timed bool) (*orchestratorv1.AttemptSnapshot, error) {
	running := proto.CloneOf(claimed)
	running.Containers, running.Ready = nil, false
	running.State = &orchestratorv1.AttemptSnapshot_Wait{Wait: &landfallv1.Wait{Reason: landfallv1.WaitReason_WAIT_REASON_COMMAND, Message: "the command is running"}}
	if err := p.tell(ctx, running); err != nil {
		return nil, err
	}
	waiting, deadline := ctx, time.Time{}
	if until := p.node.Wait.GetUntil(); until != nil && timed {
		deadline = claimed.ClaimedAt.AsTime().Add(until.AsTime().Sub(p.trial.run.Now()))
		limited, cancel := context.WithDeadline(ctx, deadline)
		defer cancel()
		waiting = limited
	}
	snapshot, err := p.trial.real.await(waiting, p.launch.AttemptId, func(s *orchestratorv1.AttemptSnapshot) bool { return isBlocked(s) || p.daemon && s.Ready })
	if err != nil || !deadline.IsZero() && snapshot.GetEnding().GetFinishedAt().AsTime().After(deadline) {
		return nil, context.Cause(ctx)
	}
	return snapshot, nil
}

func (p *realPod) stop(ctx context.Context, order *podmanagerv1.Stop) error {
	if p.ended {
		return nil
	}
	if err := p.trial.real.send(ctx, &podmanagerv1.Order{Kind: &podmanagerv1.Order_Stop{Stop: order}}); err != nil {
		return err
	}
	snapshot, err := p.trial.real.await(ctx, p.launch.AttemptId, func(*orchestratorv1.AttemptSnapshot) bool { return false })
	if err != nil {
		return err
	}
	if ending := snapshot.GetEnding(); !p.daemon { // On the virtual clock it was still running.
		ending.Cause, ending.Message, snapshot.Containers = order.Cause, order.Message, nil
	}
	return p.tell(ctx, snapshot)
}

// tell gives the engine a snapshot, with virtual times and with the locations that the workflow gave its outputs.
func (p *realPod) tell(ctx context.Context, snapshot *orchestratorv1.AttemptSnapshot) error {
	if p.ended {
		return nil
	}
	p.told++
	if snapshot.Version = p.told; snapshot.ClaimedAt != nil {
		snapshot.ClaimedAt = p.began
	}
	for _, container := range snapshot.Containers {
		if container.StartedAt != nil {
			container.StartedAt = p.began
		}
	}
	if ending := snapshot.GetEnding(); ending != nil {
		p.ended, ending.FinishedAt = true, nil
		declared := outputsOf(p.launch)
		for i, stored := range ending.GetOutputs().GetArtifacts() {
			if at := slices.IndexFunc(declared, func(a *landfallv1.Artifact) bool { return a.Name == stored.Name }); at >= 0 {
				ending.Outputs.Artifacts[i] = declared[at]
				p.trial.artifacts.add(locationOf(declared[at]), &storedArtifact{output: declared[at]})
			}
		}
		if ending.Cause != landfallv1.Cause_CAUSE_UNSPECIFIED {
			p.noteLog(ctx)
		}
		p.trial.realEndings[p.node.Id] = proto.CloneOf(snapshot)
	}
	return p.trial.run.Update(ctx, snapshot)
}

// noteLog keeps the end of the pod's log. A log that cannot be read is no reason for the test to fail.
func (p *realPod) noteLog(ctx context.Context) {
	t, lines := p.trial, []string(nil)
	filter := &landfallv1.LogFilter{PodName: p.node.Attempts[len(p.node.Attempts)-1].PodName, TailLines: new(int64(maxReports))}
	page, _ := t.real.Collector.ReadLogs(ctx, &collectorv1.ReadLogsRequest{RunUid: t.real.workflow.Uid, Filter: filter})
	for _, line := range page.GetLines() {
		lines = append(lines, "| "+line.GetText())
	}
	if len(lines) > 0 {
		t.note(fmt.Sprintf("The log of step %s ends:\n%s", t.steps.title(p.node), strings.Join(lines, "\n")))
	}
}
