package observe

import (
	"errors"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// census knows what is open, in all replicas. It catches up only when it is asked, from the rows
// that have changed since, so that it costs a turn nothing.
type census map[string]*openRun

type openRun struct {
	// revision is that of the run when it had last been read whole, and cursor that of the last node read.
	revision, cursor int64
	retries          int32
	phase            landfallv1.Phase
	wait             wait
	nodes            map[string]openNode
}

type openNode struct {
	wait wait
	// attempt is unspecified if it has no open one.
	attempt landfallv1.Phase
}

type wait struct {
	reason landfallv1.WaitReason
	since  time.Time
}

func waitOf(w *landfallv1.Wait) wait { return wait{w.GetReason(), w.GetSince().AsTime()} }

// catchUp keeps what it has read if it fails, so that a large backlog is got through in several tries.
func (c census) catchUp(reader database.Reader) error {
	revisions, err := store.OpenRevisions(reader)
	if err != nil {
		return err
	}
	for uid := range c {
		if _, open := revisions[uid]; !open {
			delete(c, uid)
		}
	}
	for uid, revision := range revisions {
		if run := c[uid]; run != nil && run.revision == revision {
			continue
		}
		if err := c.read(reader, uid); errors.Is(err, store.ErrNotFound) {
			delete(c, uid)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (c census) read(reader database.Reader, uid string) error {
	stored, err := store.RunByUID(reader, uid)
	if err != nil {
		return err
	}
	run, workflow := c[uid], stored.Workflow
	if run == nil || run.retries != workflow.Retries { // A manual retry removes nodes.
		run = &openRun{retries: workflow.Retries, nodes: map[string]openNode{}}
		c[uid] = run
	}
	run.phase, run.wait = workflow.Phase, waitOf(workflow.Wait)
	for {
		page, more, err := store.NodePage(reader, uid, run.cursor)
		if err != nil {
			return err
		}
		for _, record := range page {
			run.note(record.Node)
			run.cursor = record.Revision
		}
		if !more {
			run.revision = workflow.Revision
			return nil
		}
	}
}

func (r *openRun) note(node *landfallv1.Node) {
	if engine.Ended(node.Phase) {
		delete(r.nodes, node.Id)
		return
	}
	open := openNode{wait: waitOf(node.Wait)}
	for _, attempt := range node.Attempts {
		switch {
		case attempt.FinishedAt != nil:
		case attempt.ClaimedAt != nil:
			open.attempt = landfallv1.Phase_PHASE_RUNNING
		default:
			open.attempt = landfallv1.Phase_PHASE_PENDING
		}
	}
	r.nodes[node.Id] = open
}

// tally is a census summed up.
type tally struct {
	workflows, attempts map[landfallv1.Phase]int
	waits               map[landfallv1.WaitReason]int
	longest             map[landfallv1.WaitReason]time.Duration
}

func (c census) tally(now time.Time) tally {
	t := tally{map[landfallv1.Phase]int{}, map[landfallv1.Phase]int{}, map[landfallv1.WaitReason]int{}, map[landfallv1.WaitReason]time.Duration{}}
	count := func(w wait) {
		t.waits[w.reason]++
		t.longest[w.reason] = max(t.longest[w.reason], now.Sub(w.since))
	}
	for _, run := range c {
		t.workflows[run.phase]++
		count(run.wait)
		for _, node := range run.nodes {
			t.attempts[node.attempt]++
			count(node.wait)
		}
	}
	return t
}
