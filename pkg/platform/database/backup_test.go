package database_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
)

func backUp(t *testing.T, path string) []byte {
	t.Helper()
	target := filepath.Join(t.TempDir(), "backup.db")
	must(t, database.Backup(t.Context(), path, target))
	backup, err := os.ReadFile(target)
	must(t, err)
	return backup
}

func restore(t *testing.T, backup []byte, path string) (replaced string, _ error) {
	t.Helper()
	r, err := database.BeginRestore(path)
	must(t, err)
	defer r.Close()
	if err := r.Receive(t.Context(), bytes.NewReader(backup)); err != nil {
		return "", err
	}
	return r.Commit(".replaced")
}

func addPair(ctx context.Context, db *database.DB, id int) error {
	return db.Write(ctx, func(tx *database.Tx) error {
		if err := tx.Exec(`INSERT INTO things VALUES ($1, $2)`, id, bytes.Repeat([]byte("x"), 10000)); err != nil {
			return err
		}
		return tx.Exec(`INSERT INTO things (id) VALUES ($1)`, -id)
	})
}

func TestBackupUnderWritesHoldsWholeTransactions(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a b?c.db")
	db := withThings(t, path)
	must(t, addPair(t.Context(), db, 1))
	ctx, stop := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	writer.Go(func() {
		for id := 2; addPair(ctx, db, id) == nil; {
			id++
		}
	})
	backup := backUp(t, path)
	stop()
	writer.Wait()

	elsewhere := filepath.Join(t.TempDir(), "new", "landfall.db")
	replaced, err := restore(t, backup, elsewhere)
	must(t, err)
	restored := withThings(t, elsewhere)
	got := ids(t, restored)
	if len(got) == 0 || len(got) != 2*got[len(got)-1] || restored.ID() != db.ID() || replaced != "" {
		t.Errorf("restored %v with the ID %s, want %s; replaced %q", got, restored.ID(), db.ID(), replaced)
	}
}

func TestDamagedBackupReplacesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "landfall.db")
	db := withThings(t, path)
	must(t, addPair(t.Context(), db, 1))
	backup := backUp(t, path)
	must(t, addPair(t.Context(), db, 2))
	must(t, db.Close())
	_, err := restore(t, backup, filepath.Join(t.TempDir(), "control.db"))
	must(t, err)
	const page = 4096
	for name, damaged := range map[string][]byte{
		"empty":        nil,
		"text":         []byte("error: unable to upgrade connection"),
		"halved":       backup[:len(backup)/2],
		"a byte short": backup[:len(backup)-1],
		"overwritten":  slices.Concat(backup[:len(backup)-2*page], bytes.Repeat([]byte{0xff}, 2*page)),
	} {
		if _, err := restore(t, damaged, path); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if got := ids(t, withThings(t, path)); len(got) != 4 {
		t.Errorf("the database now has %v", got)
	}
}
