package database_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
)

// test/disk has the tests that need a full disk.
func TestADeletionShrinksEvenAFileThatWasMadeUnableTo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "landfall.db")
	plain, err := sql.Open("sqlite", path)
	must(t, err)
	_, err = plain.ExecContext(t.Context(), `PRAGMA journal_mode = WAL; CREATE TABLE blobs (id BIGINT, content BYTEA);
		INSERT INTO blobs VALUES (1, zeroblob(5000000)), (2, 'kept')`)
	must(t, err)
	must(t, plain.Close())

	db, err := database.Open(t.Context(), database.Options{URL: path})
	must(t, err)
	defer db.Close()
	must(t, db.Write(t.Context(), func(tx *database.Tx) error { return tx.Exec(`DELETE FROM blobs WHERE id = 1`) }))
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		info, err := os.Stat(path)
		must(t, err)
		if info.Size() < 2<<20 {
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("the file still has %d bytes", info.Size())
		}
	}
	if content, err := database.Column[string](db.Read(t.Context()).Get(`SELECT content FROM blobs`)); content != "kept" {
		t.Errorf("got %q, %v", content, err)
	}
}
