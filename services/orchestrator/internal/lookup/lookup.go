// Package lookup answers what the engine cannot know by itself: a memoized result, the limit of a
// semaphore, a stored template whose name was computed, a step's earlier result, or a fact about the cluster.
package lookup

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/references"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/retention"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/templates"
)

// Resolver answers lookups.
type Resolver struct {
	DB         *database.DB
	PodManager podmanagerv1.PodManagerServiceClient
	// MemoAge is the age above which no memoized result is used.
	MemoAge time.Duration
	// Journal is nil unless the runs keep one.
	Journal *Journal
}

// Resolve answers a lookup. It also has the run refer to the artifacts in the answer, which it may not
// use for a long time. It fails with store.ErrNotFound if the run is gone.
func (r Resolver) Resolve(ctx context.Context, request *orchestratorv1.LookupRequest) (*podmanagerv1.Answer, error) {
	answer, err := r.answer(ctx, request)
	find := references.InText
	if request.Question.GetMemo() != nil {
		find = references.InMemo
	}
	keys := find(answer.GetValue())
	if err != nil || len(keys) == 0 {
		return answer, err
	}
	return answer, r.DB.Write(ctx, func(tx *database.Tx) error { return retention.Refer(r.DB, tx, request.RunUid, request.Namespace, keys) })
}

func (r Resolver) answer(ctx context.Context, request *orchestratorv1.LookupRequest) (*podmanagerv1.Answer, error) {
	switch kind := request.Question.GetKind().(type) {
	case *orchestratorv1.Question_Memo:
		maxAge := r.MemoAge
		if kind.Memo.MaxAge != nil {
			maxAge = min(maxAge, kind.Memo.MaxAge.AsDuration())
		}
		outputs, err := store.Memo(r.DB.Read(ctx), request.Namespace, kind.Memo, time.Now().Add(-maxAge))
		return valueOrAbsent(outputs, err, "nothing is memoized under that key")
	case *orchestratorv1.Question_Limit:
		semaphore, err := store.Semaphore(r.DB.Read(ctx), kind.Limit)
		return valueOrAbsent(strconv.Itoa(int(semaphore.Limit)), err, kind.Limit+" has no limit: set one with `landfall sync create`")
	case *orchestratorv1.Question_StepStart, *orchestratorv1.Question_StepEnd:
		return r.askJournal(ctx, request)
	case *orchestratorv1.Question_Template:
		return r.findTemplate(ctx, request, definition.Ref{Name: kind.Template.Name, ClusterScope: kind.Template.ClusterScope})
	default:
		response, err := r.PodManager.Ask(ctx, &podmanagerv1.AskRequest{RunUid: request.RunUid, Namespace: request.Namespace, Question: request.Question.GetCluster()})
		return response.GetAnswer(), err
	}
}

func valueOrAbsent(value string, err error, absence string) (*podmanagerv1.Answer, error) {
	if errors.Is(err, store.ErrNotFound) {
		return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Absent{Absent: absence}}, nil
	}
	return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Value{Value: value}}, err
}

func (r Resolver) findTemplate(ctx context.Context, request *orchestratorv1.LookupRequest, ref definition.Ref) (*podmanagerv1.Answer, error) {
	def, err := store.Definition(r.DB.Read(ctx), request.RunUid)
	if err != nil {
		return nil, err
	}
	added, problems, err := definition.Extend(ctx, def, ref, templates.Source(r.DB, request.Namespace))
	if err != nil || problems.Refuse() {
		return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Refused{Refused: problems.Error()}}, err
	}
	document, err := json.Marshal(added)
	return valueOrAbsent(string(document), err, "")
}
