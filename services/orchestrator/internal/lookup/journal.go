package lookup

import (
	"context"
	"fmt"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/language/expression/worker"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/journal"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/repository"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/standalone"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// journalPatience is less than a delivery may take. Reading a large artifact goes on beyond it.
const journalPatience = 20 * time.Second

// Journal puts each question to a journal once, however often it is sent.
type Journal struct {
	*journal.Journal

	// Repository is the configured one.
	Repository repository.Repository

	mu    sync.Mutex
	asked map[journalQuestion]*pendingAnswer
}

type journalQuestion struct {
	nodeID string
	isEnd  bool
}

type pendingAnswer struct {
	done   chan struct{}
	answer *podmanagerv1.Answer
}

func (r Resolver) askJournal(ctx context.Context, request *orchestratorv1.LookupRequest) (*podmanagerv1.Answer, error) {
	run, err := store.RunByUID(r.DB.Read(ctx), request.RunUid)
	if err != nil {
		return nil, err
	}
	j, key := r.Journal, journalQuestion{request.NodeId, request.Question.GetStepEnd() != nil}
	j.mu.Lock()
	pending := j.asked[key]
	if pending == nil {
		if pending = (&pendingAnswer{done: make(chan struct{})}); j.asked == nil {
			j.asked = map[journalQuestion]*pendingAnswer{}
		}
		j.asked[key] = pending
		go func(ctx context.Context) {
			defer close(pending.done)
			pending.answer = j.Answer(ctx, r.journaled(ctx, run.Workflow), request.Question)
		}(context.WithoutCancel(ctx))
	}
	j.mu.Unlock()
	select {
	case <-pending.done:
		return pending.answer, nil
	case <-time.After(journalPatience):
		return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Delayed{Delayed: "its artifacts are being read, or its images pulled"}}, nil
	case <-ctx.Done():
		return nil, fmt.Errorf("ask the journal: %w", ctx.Err())
	}
}

func (r Resolver) journaled(ctx context.Context, workflow *landfallv1.Workflow) journal.Workflow {
	return journal.Workflow{Namespace: workflow.Namespace, Name: workflow.Name, Rehearse: func(j *journal.Journal) bool {
		run, err := r.rehearse(ctx, workflow, j)
		return err != nil || run.MayStillMountClaim()
	}}
}

// rehearse takes a copy of a workflow from its start as far as reused results alone can.
func (r Resolver) rehearse(ctx context.Context, workflow *landfallv1.Workflow, j *journal.Journal) (*engine.Run, error) {
	def, err := store.Definition(r.DB.Read(ctx), workflow.Uid)
	if err != nil {
		return nil, err
	}
	workflow = proto.CloneOf(workflow)
	workflow.Phase = landfallv1.Phase_PHASE_PENDING
	run := engine.New(def, &orchestratorv1.RunRecord{Workflow: workflow}, engine.Settings{Repository: r.Journal.Repository, Journal: j.Settings()})
	server := standalone.Server{Cluster: func(*podmanagerv1.Question) *podmanagerv1.Answer {
		return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Value{}} // It makes no volume claim.
	}}
	for workers, more := worker.NewPool(), true; more; {
		now, evaluator := time.Now(), workers.Evaluator(ctx)
		run.Evaluator = evaluator
		changes := run.Apply(now, server.Inbox...)
		if server.Inbox = nil; evaluator.Err() != nil {
			return nil, evaluator.Err()
		}
		if changes.Lookups, server.Inbox, err = r.answerInRehearsal(ctx, changes.Lookups, j, workflow); err != nil {
			return nil, err
		}
		server.Serve(ctx, def, changes, now)
		more = len(server.Inbox) > 0 || changes.WakeAt.Equal(now) && !engine.Ended(workflow.Phase)
	}
	return run, nil
}

// answerInRehearsal leaves the lookups whose answers must not come from the real run's state.
func (r Resolver) answerInRehearsal(ctx context.Context, requests []*orchestratorv1.LookupRequest, j *journal.Journal, workflow *landfallv1.Workflow,
) (left []*orchestratorv1.LookupRequest, answers []engine.Event, err error) {
	for _, request := range requests {
		result := &orchestratorv1.LookupResult{Request: request}
		switch question := request.Question; {
		case question.GetMemo() != nil || question.GetCluster().GetProvision() != nil:
			left = append(left, request)
			continue
		case question.GetStepStart() != nil || question.GetStepEnd() != nil:
			result.Answer = j.Answer(ctx, journal.Workflow{Namespace: workflow.Namespace, Name: workflow.Name}, question)
		default:
			if result.Answer, err = r.answer(ctx, request); err != nil {
				return nil, nil, err
			}
		}
		answers = append(answers, engine.InboxEvent{InboxEvent: &orchestratorv1.InboxEvent{Kind: &orchestratorv1.InboxEvent_LookupResult{LookupResult: result}}})
	}
	return left, answers, nil
}
