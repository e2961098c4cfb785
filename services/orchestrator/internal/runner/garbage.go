package runner

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/garbage"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/references"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/retention"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// trackGarbage notes the artifacts that a turn has brought, and collects the early ones at the run's end.
func (r *Runner) trackGarbage(tx *database.Tx, changes engine.Changes) error {
	workflow := changes.Run.Workflow
	if err := retention.Track(tx, changes); err != nil {
		return err
	}
	if err := r.copyLogs(tx, changes); err != nil {
		return err
	}
	if err := store.AddGarbage(tx, workflow.Uid, garbage.Find(changes.Nodes)); err != nil || !changes.Ended {
		return err
	}
	return r.collectGarbage(tx, workflow.Uid, false)
}

// collectGarbage starts the chores in the transaction that ends or deletes a run, so that none is lost.
// What is in Landfall's own store needs none.
func (r *Runner) collectGarbage(tx *database.Tx, uid string, deleted bool) error {
	if deleted {
		if err := retention.Release(r.db, tx, uid); err != nil {
			return err
		}
	}
	definitions, err := store.TakeGarbage(tx, uid, deleted)
	if err != nil || len(definitions) == 0 {
		return err
	}
	owner, err := store.Program(tx.Reader, uid)
	if err != nil {
		return err
	}
	if definitions, err = retention.Collect(tx, owner.Workflow.Namespace, definitions); err != nil {
		return err
	}
	chores, err := garbage.Chores(owner, definitions)
	for i := 0; err == nil && i < len(chores); i++ {
		err = r.startChore(tx, chores[i], nil)
	}
	return err
}

// collectForeignGarbage is the part of a deletion's collection that is not about Landfall's own store.
func (r *Runner) collectForeignGarbage(tx *database.Tx, uid string) error {
	items, err := store.LateGarbage(tx.Reader, uid)
	if err != nil {
		return err
	}
	if err := store.HastenGarbage(tx, uid, slices.DeleteFunc(items, garbage.Item.InOwnStore)); err != nil {
		return err
	}
	return r.collectGarbage(tx, uid, false)
}

// startChore takes the keys in Landfall's own store that the chore will read.
func (r *Runner) startChore(tx *database.Tx, chore *spec.Workflow, keys references.Set) error {
	uid, err := uuid.NewV7()
	if err != nil {
		return err
	}
	// The end of the UID is random, and long enough that the name is not taken.
	text := uid.String()
	chore.Name, chore.UID = chore.GenerateName+text[len(text)-10:], types.UID(text)
	chore.CreationTimestamp = metav1.NewTime(time.Now().Truncate(time.Microsecond))
	submission := Submission{Program: &definition.Resolved{Workflow: chore}, chore: true}
	if submission.Documents, err = store.Encode(submission.Program); err != nil {
		return err
	}
	created := r.firstTurn(context.Background(), submission)
	created.keys = keys
	return r.insert(tx, created)
}
