// Package retention decides which files of Landfall's own store may go. The collector asks, and deletes them.
//
// Two things are stored, in the transactions that create them: the artifacts that are to be
// freed in time, and the references to keys. An artifact is checked whenever a reference to it ends.
// Nothing is ever concluded from a listing of the store, so a file that the database does not know stays.
package retention

import (
	"context"
	"log/slog"
	"time"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/references"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// InDefinition returns the keys that a run may come to use, from its definition as it is and as it is stored.
func InDefinition(def *definition.Resolved, documents store.Documents) references.Set {
	return references.InDefinition(string(def.Workflow.UID), def.Spec().Arguments.Parameters, documents.Manifest, documents.Frozen)
}

// Open stores the references of a run that is new or is being retried, before its first reconciliation.
// keys are those of its definition.
func Open(tx *database.Tx, workflow *landfallv1.Workflow, keys references.Set) error {
	if workflow.Retries > 0 {
		if err := store.ReopenReferences(tx, workflow.Uid); err != nil {
			return err
		}
	}
	return store.AddReferences(tx, store.Referrer(workflow.Uid), workflow.Namespace, keys, time.Time{})
}

// Track stores the artifacts and references that a reconciliation has added.
func Track(tx *database.Tx, changes engine.Changes) error {
	if changes.Run.Chore {
		return nil // A helper workflow names only what is to go.
	}
	workflow, found := changes.Run.Workflow, references.InChanges(changes)
	var ended time.Time
	if workflow.FinishedAt != nil {
		ended = workflow.FinishedAt.AsTime()
	}
	for _, key := range found.Collected {
		if err := store.DropReference(tx, store.User, workflow.Namespace, key, time.Now()); err != nil {
			return err
		}
	}
	for key, attemptID := range found.Temporary {
		if err := store.AddArtifact(tx, workflow.Namespace, key, attemptID); err != nil {
			return err
		}
	}
	if err := addReferences(tx, workflow, found, ended); err != nil || !changes.Ended {
		return err
	}
	return store.EndReferences(tx, workflow.Uid, ended)
}

func addReferences(tx *database.Tx, workflow *landfallv1.Workflow, found references.Findings, ended time.Time) error {
	if err := store.AddReferences(tx, store.User, workflow.Namespace, found.Permanent, time.Time{}); err != nil {
		return err
	}
	return store.AddReferences(tx, store.Referrer(workflow.Uid), workflow.Namespace, found.Keys, ended)
}

// Refer adds references to a stored run outside its reconciliations. It fails with store.ErrNotFound.
func Refer(db *database.DB, tx *database.Tx, uid, namespace string, keys references.Set) error {
	ended, _, err := store.LockRun(db, tx, uid)
	if err != nil {
		return err
	}
	return store.AddReferences(tx, store.Referrer(uid), namespace, keys, ended)
}

// Collect takes the outputs whose time has come under artifactGC. Those in Landfall's own store go
// once nothing else refers to them, and it returns the others.
func Collect(tx *database.Tx, namespace string, definitions []string) (elsewhere []string, err error) {
	for _, definition := range definitions {
		key, _, stored := references.Stored(definition)
		if !stored {
			elsewhere = append(elsewhere, definition)
			continue
		}
		if err := store.AddArtifact(tx, namespace, key, ""); err != nil {
			return nil, err
		}
		if err := store.MakeArtifactDue(tx, namespace, key, time.Now()); err != nil {
			return nil, err
		}
	}
	return elsewhere, nil
}

// Release ends the references of a run that is about to be deleted.
func Release(db *database.DB, tx *database.Tx, uid string) error {
	_, searched, err := store.LockRun(db, tx, uid)
	if err == nil && !searched {
		evaluator := workers.Evaluator(context.Background())
		evaluator.Allowance = time.Second / 2 // Other writes wait for tx.
		var legacy legacyRun
		if legacy, err = readLegacyRun(tx.Reader, evaluator, uid); err == nil {
			err = legacy.save(db, tx)
		} else {
			// A run that cannot be read must still be able to go.
			slog.Warn("the artifacts of a deleted workflow are not known, and stay", "run", uid, "error", err)
			err = nil
		}
	}
	if err != nil {
		return err
	}
	return store.DropReferences(tx, store.Referrer(uid), time.Now())
}

// AddUpload records an upload, which is kept until a time even if nothing refers to it.
func AddUpload(tx *database.Tx, namespace, key string, keepUntil time.Time) error {
	if err := store.AddArtifact(tx, namespace, key, ""); err != nil {
		return err
	}
	return store.KeepUpload(tx, namespace, key, keepUntil)
}
