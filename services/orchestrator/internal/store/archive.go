package store

import (
	"errors"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

var (
	// ErrArchived means that a request is for listed runs only.
	ErrArchived = errors.New("it is in the archive, from which `archive delete` removes it")
	// ErrNameTaken means that a run cannot leave the archive.
	ErrNameTaken = errors.New("it is archived, and another workflow has its name: resubmit it, or delete the other")
)

// Archive stores a run's next revision, which says that it is archived. It takes the run out of the lists, and frees its name.
func Archive(tx *database.Tx, record *orchestratorv1.RunRecord) error {
	workflow := record.Workflow
	tx.Notify(Topic(workflow.Uid))
	updated, err := tx.Count(`
		UPDATE orchestrator_runs SET record = $2, revision = $3, updated_at = $4, wakes_at = NULL, archived = TRUE, archived_name = $5, name = '/' || uid
		WHERE uid = $1 AND revision = $6`, workflow.Uid, record, workflow.Revision, stampMicros(workflow.ArchivedAt), workflow.Name, workflow.Revision-1)
	if err != nil {
		return err
	}
	if updated == 0 {
		return ErrConflict
	}
	return tx.Exec(`UPDATE orchestrator_labels SET archived = TRUE WHERE run_uid = $1`, workflow.Uid)
}

// AttemptIDs returns those of a run's nodes, holding one node at a time and none of its large values.
// It skips a damaged node, which must not keep its run in the lists.
func AttemptIDs(r database.Reader, uid string) (ids []string, _ error) {
	err := r.Each(func(row database.Row) error {
		record, err := database.Message[orchestratorv1.NodeRecord](row)
		if errors.Is(err, proto.Error) {
			return nil
		}
		for _, attempt := range record.GetNode().GetAttempts() {
			ids = append(ids, attempt.Id)
		}
		return err
	}, `SELECT record FROM orchestrator_nodes WHERE run_uid = $1`, uid)
	return ids, err
}

// KeepUntil says how long an archived run stays whatever the config says. The zero time leaves it to the config.
func KeepUntil(tx *database.Tx, uid string, until time.Time) error {
	return tx.Exec(`UPDATE orchestrator_runs SET kept_until = $2 WHERE uid = $1`, uid, Micros(until))
}

// Restore gives an archived run its name back, or fails with ErrNameTaken. Save stores its record.
func Restore(tx *database.Tx, workflow *landfallv1.Workflow) error {
	restored, err := tx.Count(`
		UPDATE orchestrator_runs SET archived = FALSE, archived_name = NULL, kept_until = NULL, name = $3
		WHERE uid = $1 AND NOT EXISTS (SELECT 1 FROM orchestrator_runs WHERE namespace = $2 AND name = $3)`,
		workflow.Uid, workflow.Namespace, workflow.Name)
	if err != nil {
		return err
	}
	if restored == 0 {
		return ErrNameTaken
	}
	if err := tx.Exec(`DELETE FROM orchestrator_labels WHERE run_uid = $1`, workflow.Uid); err != nil {
		return err
	}
	return saveLabels(tx, workflow, nil)
}

// KeptPast returns some of the archived runs whose KeepUntil has passed.
func KeptPast(r database.Reader, now time.Time) ([]string, error) {
	return database.All(r, database.Column[string],
		`SELECT uid FROM orchestrator_runs WHERE archived_name IS NOT NULL AND kept_until <= $1 LIMIT $2`, Micros(now), maxSurplus)
}

// ArchivedEndedBefore returns some of the archived runs that are left to the config, and ended before a time.
func ArchivedEndedBefore(r database.Reader, before time.Time) ([]string, error) {
	return database.All(r, database.Column[string],
		`SELECT uid FROM orchestrator_runs WHERE archived_name IS NOT NULL AND kept_until IS NULL AND finished_at < $1 LIMIT $2`, Micros(before), maxSurplus)
}
