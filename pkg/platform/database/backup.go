package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// ErrNotSQLite says that [Backup] or [BeginRestore] was given a URL.
var ErrNotSQLite = errors.New("this is for an SQLite file: use pg_dump and pg_restore for PostgreSQL")

// Backup writes one moment of the SQLite database at path into target, an empty file. Services
// may go on writing. It migrates nothing, so any build can back up any other's database.
func Backup(ctx context.Context, path, target string) error {
	if strings.Contains(path, "://") {
		return ErrNotSQLite
	}
	if _, err := os.Stat(path); err != nil {
		return fmt.Errorf("find the database: %w", err)
	}
	return inspect(path, func(db *sql.DB) error {
		if err := checkOurs(ctx, db); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		_, err := db.ExecContext(ctx, `VACUUM INTO $1`, target)
		return err
	})
}

// Restore is the replacement of an SQLite database by a backup. No service can start until it is closed.
type Restore struct {
	path, tempDir string
	unlock        func()
}

// BeginRestore fails if a service is running on the database at path.
func BeginRestore(path string) (*Restore, error) {
	if strings.Contains(path, "://") {
		return nil, ErrNotSQLite
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	unlock, err := lockServices(path)
	if err != nil {
		return nil, err
	}
	return &Restore{path: path, tempDir: path + ".restoring", unlock: unlock}, nil
}

func (r *Restore) tempFile() string { return filepath.Join(r.tempDir, "draft.db") }

// Receive reads what [Backup] wrote, and fails if it is damaged.
func (r *Restore) Receive(ctx context.Context, backup io.Reader) error {
	// A restore that was killed has left its directory.
	if err := cmp.Or(os.RemoveAll(r.tempDir), os.Mkdir(r.tempDir, 0o700)); err != nil {
		return err
	}
	file, err := os.OpenFile(r.tempFile(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	size, err := io.Copy(file, backup)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return fmt.Errorf("copy the database: %w", err)
	}
	if err := inspect(r.tempFile(), func(db *sql.DB) error { return checkIntegrity(ctx, db, size) }); err != nil {
		return fmt.Errorf("the backup cannot be used: %w", err)
	}
	return nil
}

// Commit puts what was received in place. It returns the name, with the suffix, under which it has
// kept the database that was there.
func (r *Restore) Commit(suffix string) (replaced string, _ error) {
	// The log goes too, which SQLite would otherwise apply to the restored file.
	for _, part := range []string{"", "-wal", "-shm"} {
		if err := os.Rename(r.path+part, r.path+suffix+part); err == nil {
			replaced = r.path + suffix
		} else if !errors.Is(err, fs.ErrNotExist) {
			return replaced, fmt.Errorf("set the old database aside: %w", err)
		}
	}
	return replaced, os.Rename(r.tempFile(), r.path)
}

// Close discards what was not committed, and lets services start.
func (r *Restore) Close() {
	_ = os.RemoveAll(r.tempDir) // The next restore tries again.
	r.unlock()
}

// inspect opens a file that is only to be read.
func inspect(path string, read func(*sql.DB) error) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "mode=ro&_pragma=busy_timeout(30000)"}
	db, err := sql.Open("sqlite", uri.String())
	if err != nil {
		return err
	}
	return errors.Join(read(db), db.Close())
}

func checkOurs(ctx context.Context, db *sql.DB) error {
	if err := db.QueryRowContext(ctx, `SELECT id FROM landfall_instance`).Scan(new(string)); err != nil {
		return fmt.Errorf("it is damaged, or is no database of Landfall's: %w", err)
	}
	return nil
}

// checkIntegrity compares sizes too, since SQLite reads a last page that was cut short as zeros.
func checkIntegrity(ctx context.Context, db *sql.DB, size int64) error {
	if err := checkOurs(ctx, db); err != nil {
		return err
	}
	var result string
	var fullSize int64
	err := db.QueryRowContext(ctx, `SELECT integrity_check, page_count * page_size FROM pragma_integrity_check, pragma_page_count, pragma_page_size LIMIT 1`).Scan(&result, &fullSize)
	switch {
	case err != nil:
		return fmt.Errorf("it is damaged: %w", err)
	case size < fullSize:
		return fmt.Errorf("it is damaged: it has %d bytes of %d", size, fullSize)
	case result != "ok":
		return fmt.Errorf("it is damaged: %s", result)
	}
	return nil
}

// lockServices takes the lock of each service that has run on a database, and the one that a start needs.
func lockServices(path string) (unlock func(), err error) {
	entries, err := os.ReadDir(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	locks := map[string]*flock.Flock{".migration.lock": flock.New(path + ".migration.lock")}
	for _, entry := range entries {
		if suffix, ok := strings.CutPrefix(entry.Name(), filepath.Base(path)); ok && strings.HasPrefix(suffix, ".") && strings.HasSuffix(suffix, ".lock") {
			locks[suffix] = flock.New(path + suffix)
		}
	}
	unlock = func() {
		for _, lock := range locks {
			_ = lock.Close()
		}
	}
	for _, lock := range locks {
		locked, err := lock.TryLock()
		if err == nil && !locked {
			err = fmt.Errorf("a server is running on %s: stop it first", path)
		}
		if err != nil {
			unlock()
			return nil, err
		}
	}
	return unlock, nil
}
