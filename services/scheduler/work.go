package scheduler

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/ledger"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/store"
)

const (
	// takeOverAfter is how long work is left to the replica that took it. It only saves effort.
	takeOverAfter = time.Second
	callTimeout   = 10 * time.Second
	// deletionsAtOnce keeps a long history from holding up the next slot.
	deletionsAtOnce = 10
)

// work is what a turn wants of the orchestrator.
type work struct {
	uid, namespace string
	questions      []ledger.Question
	surplus        []surplusRun
	prune          *landfallv1.Period
	forget         bool
}

func (w work) isEmpty() bool {
	return len(w.questions) == 0 && len(w.surplus) == 0 && w.prune == nil && !w.forget
}

// result tells the next turn what came of one call.
type result func(*turn) error

// advance gives a cron workflow turns, and does the work of each, until none is left.
func (s *Service) advance(ctx context.Context, uid string) error {
	cron, err := store.ByUID(s.db.Read(ctx), uid)
	if err != nil {
		return err
	}
	var results []result
	var failure error
	for {
		var next work
		err := s.write(ctx, func(tx *database.Tx, evaluator expression.Evaluator) (err error) {
			next, err = s.plan(tx, evaluator, cron, results)
			return err
		})
		if err != nil || failure != nil || next.isEmpty() {
			return errors.Join(failure, err)
		}
		if next.forget {
			return s.forget(ctx, uid)
		}
		if results, failure = s.perform(ctx, next); len(results) == 0 {
			return failure
		}
	}
}

func (s *Service) plan(tx *database.Tx, evaluator expression.Evaluator, cron store.Cron, results []result) (work, error) {
	t, err := s.begin(tx, evaluator, cron)
	if err != nil || len(results) == 0 && (t.wasDue.IsZero() || t.wasDue.After(t.now)) {
		return work{}, err
	}
	if t.Record.Deleted {
		return work{forget: true}, t.end(t.now.Add(takeOverAfter))
	}
	for _, apply := range results {
		if err := apply(t); err != nil {
			return work{}, err
		}
	}
	t.Tick()
	questions := t.Ask()
	if err := t.saveSlots(); err != nil {
		return work{}, err
	}
	next, err := t.chores()
	if err != nil {
		return work{}, err
	}
	next.questions = questions
	if next.isEmpty() {
		return next, t.end(t.Due())
	}
	return next, t.end(t.now.Add(takeOverAfter))
}

// chores finds the work other than questions. It reads the slots as they are stored.
func (t *turn) chores() (work, error) {
	next := work{uid: t.uid, namespace: t.Manifest.Namespace, forget: t.Record.Deleted}
	if t.Record.Tidied != t.Record.RunChanges {
		var err error
		if next.surplus, err = t.surplus(); err != nil {
			return next, err
		}
		if len(next.surplus) == 0 {
			t.Record.Tidied = t.Record.RunChanges
		}
	}
	if !t.Record.PruneUntold {
		return next, nil
	}
	// The orchestrator must keep the verdict of any slot that is still pending here.
	waits, err := store.AnyPending(t.tx.Reader, t.uid, t.Record.Pruned)
	if !waits {
		next.prune = t.Record.Pruned
	}
	return next, err
}

// perform stops at the first call that fails.
func (s *Service) perform(ctx context.Context, w work) (results []result, err error) {
	try := func(call func(context.Context) (result, error)) {
		if err != nil {
			return
		}
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		var next result
		if next, err = call(ctx); err == nil {
			results = append(results, next)
		}
	}
	for _, question := range w.questions {
		try(func(ctx context.Context) (result, error) { return s.ask(ctx, question) })
	}
	for _, run := range w.surplus {
		try(func(ctx context.Context) (result, error) { return s.removeSurplus(ctx, w.namespace, run) })
	}
	if w.prune != nil {
		try(func(ctx context.Context) (result, error) { return s.tellPruned(ctx, w.uid, w.prune) })
	}
	return results, err
}

func (s *Service) ask(ctx context.Context, question ledger.Question) (_ result, err error) {
	if question.Request.Manifest, err = json.Marshal(question.Workflow); err != nil {
		return nil, err
	}
	response, err := s.startSlot(ctx, question)
	if err != nil {
		return nil, fmt.Errorf("start a slot: %w", err)
	}
	answer := ledger.Answer{Question: question, Verdict: response.Verdict}
	return func(t *turn) error {
		err := t.fetch(answer.Concerns()...)
		t.Hear(answer)
		return err
	}, nil
}

func (s *Service) tellPruned(ctx context.Context, uid string, period *landfallv1.Period) (result, error) {
	if _, err := s.slots.PruneSlots(ctx, &orchestratorv1.PruneSlotsRequest{CronUid: uid, From: period.From, Through: period.Through}); err != nil {
		return nil, fmt.Errorf("prune slots: %w", err)
	}
	return func(t *turn) error {
		t.Record.PruneUntold = !proto.Equal(t.Record.Pruned, period)
		return nil
	}, nil
}

func (s *Service) forget(ctx context.Context, uid string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if _, err := s.slots.ForgetCron(ctx, &orchestratorv1.ForgetCronRequest{CronUid: uid}); err != nil {
		return fmt.Errorf("delete the runs: %w", err)
	}
	return s.db.Write(ctx, func(tx *database.Tx) error { return store.Delete(tx, uid) })
}
