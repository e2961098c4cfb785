package database_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/database/databasetest"
)

// copyOf makes another database with the same identity, as any kind of backup would.
func copyOf(t *testing.T, original *database.DB) *database.DB {
	t.Helper()
	rows, err := database.All(original.Read(t.Context()), func(row database.Row) (r [3]string, err error) {
		err = row.Scan(&r[0], &r[1], &r[2])
		return r, err
	}, `SELECT address, place, id FROM landfall_installations`)
	must(t, err)
	url := databasetest.URL(t)
	must(t, databasetest.Open(t, url).Write(t.Context(), func(tx *database.Tx) error {
		for _, r := range rows {
			if err := tx.Exec(`INSERT INTO landfall_installations VALUES ($1, $2, $3)`, r[0], r[1], r[2]); err != nil {
				return err
			}
		}
		return tx.Exec(`UPDATE landfall_instance SET id = $1`, original.ID())
	}))
	return databasetest.Open(t, url)
}

func TestOnlyACopyAtANewAddressIsANewInstallation(t *testing.T) {
	at := func(db *database.DB, address string) string {
		t.Helper()
		id, err := db.Installation(t.Context(), address, func() bool { return false })
		must(t, err)
		return id
	}
	original := databasetest.New(t)
	first := at(original, "a")
	if first != original.ID() {
		t.Errorf("the first installation is %s, but pods from before an upgrade carry %s", first, original.ID())
	}
	if at(original, "b") != first {
		t.Error("a change of address made a new installation")
	}
	if restored := copyOf(t, original); at(restored, "a") != first || at(restored, "c") != first {
		t.Error("a restore in place, and then a change of address, made a new installation")
	}
	elsewhere := copyOf(t, original)
	second := at(elsewhere, "z")
	if second == first || at(elsewhere, "z") != second || at(copyOf(t, original), "z") != second {
		t.Errorf("a copy at a new address is %s, and should stay so; the first is %s", second, first)
	}
	if at(copyOf(t, elsewhere), "a") != first {
		t.Error("a database that came back is not the first installation's")
	}
}

func TestACopyThatRecordsNoInstallationCanStillBeToldApart(t *testing.T) {
	db := databasetest.New(t)
	if id, err := db.Installation(t.Context(), "z", func() bool { return true }); err != nil || id == db.ID() {
		t.Errorf("got %s, %v", id, err)
	}
}

// With a collector on port 0, the address is another in each data directory.
func TestAMovedDataDirectoryIsTheSameInstallation(t *testing.T) {
	root := t.TempDir()
	in := func(dir string) string {
		t.Helper()
		db, err := database.Open(t.Context(), database.Options{URL: filepath.Join(root, dir, "landfall.db"), Temporary: true})
		must(t, err)
		defer db.Close()
		id, err := db.Installation(t.Context(), dir, func() bool { return false })
		must(t, err)
		return id
	}
	first := in("old")
	must(t, os.Rename(filepath.Join(root, "old"), filepath.Join(root, "moved")))
	if in("moved") != first {
		t.Error("a move made a new installation")
	}
	must(t, os.CopyFS(filepath.Join(root, "copy"), os.DirFS(filepath.Join(root, "moved"))))
	if in("copy") == first {
		t.Error("a copy of a directory that was once moved passes for the original")
	}
}
