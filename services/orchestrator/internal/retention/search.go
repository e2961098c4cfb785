package retention

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/landfall-workflows/landfall/pkg/artifact/storekey"
	"github.com/landfall-workflows/landfall/pkg/language/expression/worker"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/references"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// searchBatch is how many rows of each kind are searched at a time. One may be large.
const searchBatch = 32

// search stores the references of some of the rows that have yet to be searched. It reports whether
// it has reached all that were there when it began.
func search(ctx context.Context, db *database.DB) (done bool, err error) {
	done = true
	for _, searchSome := range []func(context.Context, *database.DB) (int, error){searchRuns, searchMemos, searchTemplates} {
		count, err := searchSome(ctx, db)
		if err != nil {
			return false, err
		}
		done = done && count < searchBatch
	}
	return done, nil
}

func searchRuns(ctx context.Context, db *database.DB) (int, error) {
	uids, failure := store.UnsearchedRuns(db.Read(ctx), searchBatch)
	for _, uid := range uids {
		legacy, err := readLegacyRun(db.Read(ctx), workers.Evaluator(ctx), uid)
		if err == nil {
			err = db.Write(ctx, func(tx *database.Tx) error { return legacy.save(db, tx) })
		}
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			failure = cmp.Or(failure, fmt.Errorf("find what workflow %s/%s refers to: %w", legacy.workflow.GetNamespace(), legacy.workflow.GetName(), err))
		}
	}
	return len(uids), failure
}

func searchMemos(ctx context.Context, db *database.DB) (count int, err error) {
	if found, err := store.HasUnsearchedMemos(db.Read(ctx)); err != nil || !found {
		return 0, err
	}
	err = db.Write(ctx, func(tx *database.Tx) error {
		memos, err := store.TakeUnsearchedMemos(tx, searchBatch)
		if count = len(memos); err != nil {
			return err
		}
		for _, memo := range memos {
			// Its stored references are those of the result that it replaced.
			if err := store.DropReferences(tx, memo.Referrer, time.Now()); err != nil {
				return err
			}
			if err := store.AddReferences(tx, memo.Referrer, memo.Namespace, references.InMemo(string(memo.Outputs)), time.Time{}); err != nil {
				return err
			}
		}
		return nil
	})
	return count, err
}

func searchTemplates(ctx context.Context, db *database.DB) (int, error) {
	revisions, err := store.UnsearchedTemplates(db.Read(ctx), searchBatch)
	for i := 0; err == nil && i < len(revisions); i++ {
		keys := storekey.Mentioned(string(revisions[i].Manifest))
		err = db.Write(ctx, func(tx *database.Tx) error { return store.SaveTemplateKeys(tx, revisions[i], keys) })
	}
	return len(revisions), err
}

// legacyRun is what Open and Track would have stored of a run that an earlier release has stored.
type legacyRun struct {
	workflow *landfallv1.Workflow
	found    references.Findings
}

// workers evaluate the expressions of those runs' launches, for which their release had no limit.
var workers = worker.NewPool()

func readLegacyRun(r database.Reader, evaluator *worker.Evaluator, uid string) (legacy legacyRun, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the engine panicked: %v", cause)
		}
	}()
	stored, err := store.RunByUID(r, uid)
	if legacy.workflow = stored.GetWorkflow(); err != nil || stored.Chore {
		return legacy, err
	}
	def, err := store.Definition(r, uid)
	if err != nil {
		return legacy, err
	}
	documents, err := store.Encode(def)
	if err != nil {
		return legacy, err
	}
	nodes, err := store.NodesAfter(r, uid, 0)
	if err != nil {
		return legacy, err
	}
	run := engine.New(def, stored.RunRecord, engine.Settings{})
	run.Evaluator = evaluator
	run.Restore(stored.RunRecord, nodes)
	legacy.found = references.InChanges(run.History())
	legacy.found.Keys.Join(InDefinition(def, documents))
	legacy.found.Keys.Join(references.InText(strings.Join(stored.LateTemplates, "\n")))
	legacy.found.Keys.Join(references.InOutputs(stored.Parameters))
	return legacy, evaluator.Err()
}

// save stores the findings, unless the run has been searched meanwhile. It fails with store.ErrNotFound.
func (legacy legacyRun) save(db *database.DB, tx *database.Tx) error {
	workflow := legacy.workflow
	ended, searched, err := store.LockRun(db, tx, workflow.Uid)
	if err != nil || searched {
		return err
	}
	for key, attemptID := range legacy.found.Temporary {
		if err := store.AddLegacyArtifact(tx, workflow.Namespace, key, attemptID); err != nil {
			return err
		}
	}
	for key := range legacy.found.Keys {
		if storekey.IsUpload(workflow.Namespace, key) {
			if err := addLegacyUpload(tx, workflow, key); err != nil {
				return err
			}
		}
	}
	if err := addReferences(tx, workflow, legacy.found, ended); err != nil {
		return err
	}
	return store.MarkSearched(tx, workflow.Uid)
}

// addLegacyUpload dates an upload by a run that uses it, since its own time was not stored.
func addLegacyUpload(tx *database.Tx, user *landfallv1.Workflow, key string) error {
	if err := store.AddLegacyArtifact(tx, user.Namespace, key, ""); err != nil {
		return err
	}
	return store.KeepUpload(tx, user.Namespace, key, user.CreatedAt.AsTime().Add(storekey.UploadAge))
}
