package store

import (
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/garbage"
)

// AddGarbage notes the items that a run does not have yet.
func AddGarbage(tx *database.Tx, uid string, items []garbage.Item) error {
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
	scan := func(row database.Row) (definition string, err error) {
		err = row.Scan(&definition)
		return definition, err
	}
	return database.All(tx.Reader, scan,
		`UPDATE orchestrator_garbage SET taken = TRUE WHERE run_uid = $1 AND NOT taken AND (early OR $2) RETURNING definition`, uid, all)
}

// LateGarbage returns the items that wait for their run's deletion.
func LateGarbage(r database.Reader, uid string) ([]garbage.Item, error) {
	return database.All(r, func(row database.Row) (item garbage.Item, err error) {
		err = row.Scan(&item.ID, &item.Definition)
		return item, err
	}, `SELECT id, definition FROM orchestrator_garbage WHERE run_uid = $1 AND NOT taken AND NOT early`, uid)
}

// HastenGarbage makes items early ones.
func HastenGarbage(tx *database.Tx, uid string, items []garbage.Item) error {
	for _, item := range items {
		if err := tx.Exec(`UPDATE orchestrator_garbage SET early = TRUE WHERE run_uid = $1 AND id = $2`, uid, item.ID); err != nil {
			return err
		}
	}
	return nil
}
