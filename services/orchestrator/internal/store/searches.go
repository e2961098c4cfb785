package store

import (
	"database/sql"
	"strings"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
)

// Runs, memoized results and templates are each searched once for the artifacts that they refer to.
// A run is searched as it runs, unless an earlier release has stored it.

// UnsearchedRuns returns the UIDs of some runs that an earlier release has stored.
func UnsearchedRuns(r database.Reader, limit int) ([]string, error) {
	return database.All(r, database.Column[string], `SELECT uid FROM orchestrator_runs WHERE NOT searched LIMIT $1`, limit)
}

// LockRun keeps a run from ending or being deleted until the transaction ends.
func LockRun(db *database.DB, tx *database.Tx, uid string) (ended time.Time, searched bool, err error) {
	var finishedAt sql.NullInt64
	err = tx.Get(`SELECT finished_at, searched FROM orchestrator_runs WHERE uid = $1`+db.ForUpdate(), uid).Scan(&finishedAt, &searched)
	if finishedAt.Valid {
		ended = time.UnixMicro(finishedAt.Int64)
	}
	return ended, searched, notFound(err)
}

// MarkSearched records that a run's references are stored.
func MarkSearched(tx *database.Tx, uid string) error {
	return tx.Exec(`UPDATE orchestrator_runs SET searched = TRUE WHERE uid = $1`, uid)
}

// UnsearchedMemo is a memoized result whose references are not stored yet.
type UnsearchedMemo struct {
	Referrer  Referrer
	Namespace string
	Outputs   []byte
}

// HasUnsearchedMemos reports whether TakeUnsearchedMemos has anything to return.
func HasUnsearchedMemos(r database.Reader) (bool, error) {
	return database.Column[bool](r.Get(`SELECT EXISTS (SELECT 1 FROM orchestrator_memos WHERE NOT searched)`))
}

// TakeUnsearchedMemos marks some memoized results as searched, and returns them.
func TakeUnsearchedMemos(tx *database.Tx, limit int) ([]UnsearchedMemo, error) {
	scan := func(row database.Row) (memo UnsearchedMemo, err error) {
		var cache, key string
		err = row.Scan(&memo.Namespace, &cache, &key, &memo.Outputs)
		memo.Referrer = memoReferrer(memo.Namespace, cache, key)
		return memo, err
	}
	return database.All(tx.Reader, scan, `UPDATE orchestrator_memos SET searched = TRUE WHERE (namespace, cache, key) IN (
		SELECT namespace, cache, key FROM orchestrator_memos WHERE NOT searched LIMIT $1) RETURNING namespace, cache, key, outputs`, limit)
}

// UnsearchedTemplate is a revision of a stored template whose keys are not stored yet.
type UnsearchedTemplate struct {
	Namespace, Name string
	Revision        int64
	Manifest        []byte
}

// UnsearchedTemplates returns some revisions.
func UnsearchedTemplates(r database.Reader, limit int) ([]UnsearchedTemplate, error) {
	scan := func(row database.Row) (t UnsearchedTemplate, err error) {
		err = row.Scan(&t.Namespace, &t.Name, &t.Revision, &t.Manifest)
		return t, err
	}
	return database.All(r, scan, `SELECT namespace, name, revision, manifest FROM orchestrator_template_revisions
		WHERE artifact_keys IS NULL LIMIT $1`, limit)
}

// SaveTemplateKeys stores the keys that a revision mentions.
func SaveTemplateKeys(tx *database.Tx, t UnsearchedTemplate, keys []string) error {
	return tx.Exec(`UPDATE orchestrator_template_revisions SET artifact_keys = $4 WHERE namespace = $1 AND name = $2 AND revision = $3`,
		t.Namespace, t.Name, t.Revision, strings.Join(keys, "\n"))
}

// TemplateKeys returns the keys that the searched revisions of all templates mention.
func TemplateKeys(r database.Reader) (keys []string, err error) {
	lists, err := database.All(r, database.Column[string], `SELECT artifact_keys FROM orchestrator_template_revisions WHERE artifact_keys <> ''`)
	for _, list := range lists {
		keys = append(keys, strings.Split(list, "\n")...)
	}
	return keys, err
}
