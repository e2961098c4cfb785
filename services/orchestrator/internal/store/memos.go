package store

import (
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
)

// SaveMemo memoizes a result, in place of any earlier one with its key.
func SaveMemo(tx *database.Tx, namespace string, memo engine.Memo, now time.Time) error {
	return tx.Exec(`
		INSERT INTO orchestrator_memos VALUES ($1, $2, $3, $4, $5, FALSE)
		ON CONFLICT (namespace, cache, key) DO UPDATE SET created_at = $4, outputs = $5, searched = FALSE`,
		namespace, memo.Cache, memo.Key, Micros(now), []byte(memo.Outputs))
}

// Memo returns the outputs that were memoized under a key since a time, or ErrNotFound.
func Memo(r database.Reader, namespace string, key *orchestratorv1.MemoKey, since time.Time) (string, error) {
	outputs, err := database.Column[[]byte](r.Get(`
		SELECT outputs FROM orchestrator_memos WHERE namespace = $1 AND cache = $2 AND key = $3 AND created_at >= $4`,
		namespace, key.Cache, key.Key, Micros(since)))
	return string(outputs), notFound(err)
}

// HasMemosBefore reports whether ForgetMemos has anything to do.
func HasMemosBefore(r database.Reader, before time.Time) (bool, error) {
	return database.Column[bool](r.Get(`SELECT EXISTS (SELECT 1 FROM orchestrator_memos WHERE created_at < $1)`, Micros(before)))
}

// ForgetMemos removes what was memoized before a time, and ends its references.
func ForgetMemos(tx *database.Tx, before time.Time) error {
	scan := func(row database.Row) (Referrer, error) {
		var namespace, cache, key string
		err := row.Scan(&namespace, &cache, &key)
		return memoReferrer(namespace, cache, key), err
	}
	forgotten, err := database.All(tx.Reader, scan, `DELETE FROM orchestrator_memos WHERE created_at < $1 RETURNING namespace, cache, key`, Micros(before))
	for i := 0; err == nil && i < len(forgotten); i++ {
		err = DropReferences(tx, forgotten[i], time.Now())
	}
	return err
}
