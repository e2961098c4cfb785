package retention

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/landfall-workflows/landfall/pkg/artifact/storekey"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/references"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// searchBatch is how many rows of each kind are searched at a time. One may be large.
const searchBatch = 32

// search stores the references of some of the rows that have yet to be searched. It reports whether
// it has got to all that were there when it began.
func search(ctx context.Context, db *database.DB) (done bool, err error) {
	done = true
	for _, some := range []func(context.Context, *database.DB) (int, error){searchRuns, searchMemos, searchTemplates} {
		count, err := some(ctx, db)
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
		past, err := readPastRun(db.Read(ctx), workers.Evaluator(ctx), uid)
		if err == nil {
			err = db.Write(ctx, func(tx *database.Tx) error { return past.save(db, tx) })
		}
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			failure = cmp.Or(failure, fmt.Errorf("find what workflow %s/%s refers to: %w", past.workflow.GetNamespace(), past.workflow.GetName(), err))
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
			// Those that it has are of the result that it replaced.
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
