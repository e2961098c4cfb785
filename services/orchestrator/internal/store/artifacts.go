package store

import (
	"strings"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/artifactgc"
)

// Artifact is a key of Landfall's own store that goes once nothing refers to it.
type Artifact struct {
	Namespace, Key string
	// AttemptID is that of the attempt that stores it, if that is known.
	AttemptID string
	// Installation is the one that stored it.
	Installation string
	Version      int64
}

func artifactPath(namespace, key string) []byte {
	return []byte(strings.TrimSuffix(namespace+"/"+key, "/") + "/")
}

// afterPath is the first path that is neither the given one nor below it.
func afterPath(path []byte) []byte { return []byte(string(path[:len(path)-1]) + string('/'+1)) }

// Installation returns the installation for which artifacts are being recorded.
func Installation(r database.Reader) (string, error) {
	return database.Column[string](r.Get(`SELECT id FROM orchestrator_installation`))
}

// SetInstallation changes the result of Installation.
func SetInstallation(tx *database.Tx, id string) error {
	return tx.Exec(`UPDATE orchestrator_installation SET id = $1`, id)
}

// AddArtifact records an artifact, unless it is known. It is first checked when a reference to it ends.
func AddArtifact(tx *database.Tx, namespace, key, attemptID string) error {
	return tx.Exec(`INSERT INTO orchestrator_artifacts VALUES ($1, $2, (SELECT id FROM orchestrator_installation), NULL, 0) ON CONFLICT DO NOTHING`,
		artifactPath(namespace, key), attemptID)
}

// AddLegacyArtifact is AddArtifact for what an earlier release has stored, which is the first installation's.
func AddLegacyArtifact(tx *database.Tx, namespace, key, attemptID string) error {
	return tx.Exec(`INSERT INTO orchestrator_artifacts VALUES ($1, $2, '', NULL, 0) ON CONFLICT DO NOTHING`, artifactPath(namespace, key), attemptID)
}

// makeDue begins a statement that makes artifacts due for a check at the time $1.
const makeDue = `UPDATE orchestrator_artifacts SET due_at = $1, version = version + 1 WHERE `

// MakeArtifactDue sets when an artifact is checked for references.
func MakeArtifactDue(tx *database.Tx, namespace, key string, at time.Time) error {
	return tx.Exec(makeDue+`path = $2`, at.UnixMicro(), artifactPath(namespace, key))
}

// DueArtifacts returns some of the artifacts that are to be checked.
func DueArtifacts(r database.Reader, now time.Time, limit int) ([]Artifact, error) {
	scan := func(row database.Row) (a Artifact, err error) {
		var path []byte
		err = row.Scan(&path, &a.AttemptID, &a.Installation, &a.Version)
		a.Namespace, a.Key = splitPath(path)
		return a, err
	}
	return database.All(r, scan, `SELECT path, attempt_id, installation, version FROM orchestrator_artifacts
		WHERE due_at <= $1 ORDER BY due_at LIMIT $2`, now.UnixMicro(), limit)
}

func splitPath(path []byte) (namespace, key string) {
	namespace, key, _ = strings.Cut(string(path), "/")
	return namespace, strings.TrimSuffix(key, "/")
}

// PostponeArtifact sets when an artifact is next checked: for the zero time, when a reference to it ends.
// That takes it to its next version. It reports false, and does nothing, if the artifact has a newer version.
func PostponeArtifact(tx *database.Tx, a Artifact, until time.Time) (bool, error) {
	changed, err := tx.Count(makeDue+`path = $2 AND version = $3`, Micros(until), artifactPath(a.Namespace, a.Key), a.Version)
	return changed > 0, err
}

// ForgetArtifact removes an artifact's row, unless it has a newer version.
func ForgetArtifact(tx *database.Tx, a Artifact) error {
	return tx.Exec(`DELETE FROM orchestrator_artifacts WHERE path = $1 AND version = $2`, artifactPath(a.Namespace, a.Key), a.Version)
}

// AddGarbage records the artifactGC items that a run does not have yet.
func AddGarbage(tx *database.Tx, uid string, items []artifactgc.Item) error {
	for _, item := range items {
		err := tx.Exec(`INSERT INTO orchestrator_garbage (run_uid, id, early, definition) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
			uid, item.ID, item.Early, item.Definition)
		if err != nil {
			return err
		}
	}
	return nil
}

// TakeGarbage returns the definitions of a run's early items, or of all. Each is returned only once.
func TakeGarbage(tx *database.Tx, uid string, all bool) ([]string, error) {
	return database.All(tx.Reader, database.Column[string],
		`UPDATE orchestrator_garbage SET taken = TRUE WHERE run_uid = $1 AND NOT taken AND (early OR $2) RETURNING definition`, uid, all)
}

// GarbageAwaitingDeletion returns the items that wait for their run's deletion.
func GarbageAwaitingDeletion(r database.Reader, uid string) ([]artifactgc.Item, error) {
	return database.All(r, func(row database.Row) (item artifactgc.Item, err error) {
		err = row.Scan(&item.ID, &item.Definition)
		return item, err
	}, `SELECT id, definition FROM orchestrator_garbage WHERE run_uid = $1 AND NOT taken AND NOT early`, uid)
}

// CollectGarbageNow has items collected now, without waiting for their run's deletion.
func CollectGarbageNow(tx *database.Tx, uid string, items []artifactgc.Item) error {
	for _, item := range items {
		if err := tx.Exec(`UPDATE orchestrator_garbage SET early = TRUE WHERE run_uid = $1 AND id = $2`, uid, item.ID); err != nil {
			return err
		}
	}
	return nil
}
