package retention

import (
	"fmt"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/artifact/storekey"
	"github.com/landfall-workflows/landfall/pkg/language/expression/worker"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/references"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// pastRun is what Open and Track would have stored of a run that an earlier release has stored.
type pastRun struct {
	workflow *landfallv1.Workflow
	found    references.Findings
}

// workers evaluate the expressions of past launches, for which their release had no limit.
var workers = worker.NewPool()

func readPastRun(r database.Reader, evaluator *worker.Evaluator, uid string) (past pastRun, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the engine panicked: %v", cause)
		}
	}()
	stored, err := store.RunByUID(r, uid)
	if past.workflow = stored.GetWorkflow(); err != nil || stored.Chore {
		return past, err
	}
	p, err := store.Program(r, uid)
	if err != nil {
		return past, err
	}
	documents, err := store.Encode(p)
	if err != nil {
		return past, err
	}
	nodes, err := store.NodesAfter(r, uid, 0)
	if err != nil {
		return past, err
	}
	run := engine.New(p, stored.RunRecord, engine.Settings{})
	run.Evaluator = evaluator
	run.Restore(stored.RunRecord, nodes)
	past.found = references.InTurn(run.History())
	past.found.Keys.Join(InProgram(p, documents))
	past.found.Keys.Join(references.InText(strings.Join(stored.LateTemplates, "\n")))
	past.found.Keys.Join(references.InOutputs(stored.Parameters))
	return past, evaluator.Err()
}

// save fails with store.ErrNotFound.
func (past pastRun) save(db *database.DB, tx *database.Tx) error {
	workflow := past.workflow
	ended, searched, err := store.LockRun(db, tx, workflow.Uid)
	if err != nil || searched {
		return err
	}
	for key, attemptID := range past.found.Temporary {
		if err := store.AddPastArtifact(tx, workflow.Namespace, key, attemptID); err != nil {
			return err
		}
	}
	for key := range past.found.Keys {
		if storekey.IsUpload(workflow.Namespace, key) {
			if err := addPastUpload(tx, workflow, key); err != nil {
				return err
			}
		}
	}
	if err := addReferences(tx, workflow, past.found, ended); err != nil {
		return err
	}
	return store.MarkSearched(tx, workflow.Uid)
}

// addPastUpload goes by the age of a run that uses the upload, since nothing else tells of it.
func addPastUpload(tx *database.Tx, user *landfallv1.Workflow, key string) error {
	if err := store.AddPastArtifact(tx, user.Namespace, key, ""); err != nil {
		return err
	}
	return store.KeepUpload(tx, user.Namespace, key, user.CreatedAt.AsTime().Add(storekey.UploadAge))
}
