package runner

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/references"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/retention"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/templates"
)

const maxConcurrentAsks = 16

// answerAll is the delivery of the outbox of questions: each is answered, and its run is told.
func (r *Runner) answerAll(ctx context.Context, asks []*orchestratorv1.LookupRequest) error {
	var group errgroup.Group
	group.SetLimit(maxConcurrentAsks)
	for _, ask := range asks {
		group.Go(func() error {
			answer, err := r.answerAndRefer(ctx, ask)
			if err == nil {
				reply := &orchestratorv1.LookupResult{Request: ask, Answer: answer}
				err = r.Deliver(ctx, ask.RunUid, &orchestratorv1.InboxEvent{Kind: &orchestratorv1.InboxEvent_LookupResult{LookupResult: reply}})
			}
			if errors.Is(err, store.ErrNotFound) {
				return nil // The run is gone.
			}
			return err
		})
	}
	return group.Wait()
}

// answerAndRefer has the run refer to the artifacts in the answer, which it may not use for a long time.
func (r *Runner) answerAndRefer(ctx context.Context, ask *orchestratorv1.LookupRequest) (*podmanagerv1.Answer, error) {
	answer, err := r.answer(ctx, ask)
	find := references.InText
	if ask.Question.GetMemo() != nil {
		find = references.InMemo
	}
	keys := find(answer.GetValue())
	if err != nil || len(keys) == 0 {
		return answer, err
	}
	return answer, r.db.Write(ctx, func(tx *database.Tx) error { return retention.Refer(r.db, tx, ask.RunUid, ask.Namespace, keys) })
}

func (r *Runner) answer(ctx context.Context, ask *orchestratorv1.LookupRequest) (*podmanagerv1.Answer, error) {
	switch kind := ask.Question.GetKind().(type) {
	case *orchestratorv1.Question_Memo:
		maxAge := r.options.MemoAge
		if kind.Memo.MaxAge != nil {
			maxAge = min(maxAge, kind.Memo.MaxAge.AsDuration())
		}
		outputs, err := store.Memo(r.db.Read(ctx), ask.Namespace, kind.Memo, time.Now().Add(-maxAge))
		return valueOrAbsent(outputs, err, "nothing is memoized under that key")
	case *orchestratorv1.Question_Limit:
		semaphore, err := store.KeptLock(r.db.Read(ctx), kind.Limit)
		return valueOrAbsent(strconv.Itoa(int(semaphore.Limit)), err, kind.Limit+" has no limit: set one with `landfall sync create`")
	case *orchestratorv1.Question_Template:
		return r.findTemplate(ctx, ask, definition.Ref{Name: kind.Template.Name, ClusterScope: kind.Template.ClusterScope})
	default:
		response, err := r.options.PodManager.Ask(ctx, &podmanagerv1.AskRequest{RunUid: ask.RunUid, Namespace: ask.Namespace, Question: ask.Question.GetCluster()})
		return response.GetAnswer(), err
	}
}

func valueOrAbsent(value string, err error, absence string) (*podmanagerv1.Answer, error) {
	if errors.Is(err, store.ErrNotFound) {
		return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Absent{Absent: absence}}, nil
	}
	return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Value{Value: value}}, err
}

func (r *Runner) findTemplate(ctx context.Context, ask *orchestratorv1.LookupRequest, ref definition.Ref) (*podmanagerv1.Answer, error) {
	p, err := store.Program(r.db.Read(ctx), ask.RunUid)
	if err != nil {
		return nil, err
	}
	added, problems, err := definition.Extend(ctx, p, ref, templates.Source(r.db, ask.Namespace))
	if err != nil || problems.Refuse() {
		return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Refused{Refused: problems.Error()}}, err
	}
	document, err := json.Marshal(added)
	return valueOrAbsent(string(document), err, "")
}
