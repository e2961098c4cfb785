package store

import "github.com/landfall-workflows/landfall/pkg/platform/database"

// OpenRevisions returns the revision of each run that has not ended, by its UID.
func OpenRevisions(r database.Reader) (map[string]int64, error) {
	revisions := map[string]int64{}
	return revisions, r.Each(func(row database.Row) error {
		var uid string
		var revision int64
		err := row.Scan(&uid, &revision)
		revisions[uid] = revision
		return err
	}, `SELECT uid, revision FROM orchestrator_runs WHERE finished_at IS NULL`)
}
