package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // registers the driver
)

const (
	sqliteReaders = 4
	busyTimeout   = 30 * time.Second
)

// sqlite has a pool of readers and one writer, in WAL mode so that neither waits for the other.
type sqlite struct {
	path    string
	pool    *sql.DB
	readers *statementCache
	writer  *groupWriter
	reserve *reserve

	mu    sync.Mutex
	locks []*flock.Flock
}

func openSQLite(ctx context.Context, options Options) (*sqlite, error) {
	path, err := createPrivately(options.URL)
	if err != nil {
		return nil, err
	}
	pool, err := sql.Open("sqlite", sqliteURI(path, options.Temporary))
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(sqliteReaders + 1)
	pool.SetMaxIdleConns(sqliteReaders + 1)
	s := &sqlite{path: path, pool: pool, readers: newStatementCache(pool), reserve: &reserve{}}
	if !options.Temporary {
		s.reserve = newReserve(path)
	}
	// The first connection turns WAL on, which fails, rather than waits, if another process does too.
	err = s.migrating(ctx, func(pool *sql.DB) (err error) {
		if !options.Temporary {
			err = allowShrinking(ctx, pool, s.reserve)
		}
		if err == nil {
			s.writer, err = startGroupWriter(ctx, pool, s.reserve)
		}
		if err == nil && options.Temporary {
			err = openReaders(ctx, pool, sqliteReaders)
		}
		return err
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), pool.Close())
	}
	s.reserve.refill(s.reserve.size)
	return s, nil
}

// openReaders fills the pool. A temporary file may be deleted while it is in use, and a later connection would make another.
func openReaders(ctx context.Context, pool *sql.DB, count int) error {
	if count == 0 {
		return nil
	}
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	return errors.Join(openReaders(ctx, pool, count-1), conn.Close())
}

// createPrivately makes the file ahead of SQLite, which would let everyone read it.
func createPrivately(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	// An existing file is never opened: closing it would drop this process's POSIX locks on it.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, os.ErrExist) {
		return path, nil
	}
	if err != nil {
		return "", err
	}
	return path, file.Close()
}

func sqliteURI(path string, temporary bool) string {
	synchronous := "synchronous(FULL)"
	if temporary {
		synchronous = "synchronous(OFF)"
	}
	pragmas := []string{fmt.Sprintf("busy_timeout(%d)", busyTimeout.Milliseconds()), synchronous, "journal_mode(WAL)", "foreign_keys(ON)", "temp_store(MEMORY)"}
	uri := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: url.Values{"_txlock": {"immediate"}, "_pragma": pragmas}.Encode(),
	}
	return uri.String()
}

func (s *sqlite) reader() querier { return s.readers }

func (s *sqlite) write(ctx context.Context, change func(*Tx) error) (*Tx, error) {
	return s.writer.write(ctx, change)
}

// update needs no lock, since a service has one replica.
func (s *sqlite) update(ctx context.Context, _ string, decide Decide) (*Tx, error) {
	change, err := decide(Reader{ctx, s.readers})
	if err != nil || change == nil {
		return nil, err
	}
	return s.write(ctx, change)
}

func (s *sqlite) now(context.Context) (time.Time, error) { return time.Now(), nil }

func (s *sqlite) place(context.Context) (string, error) {
	host, err := os.Hostname()
	return host + " " + s.path, err
}

func (s *sqlite) isGone(place string) bool {
	host, err := os.Hostname()
	path, onThisHost := strings.CutPrefix(place, host+" ")
	if err != nil || !onThisHost {
		return false
	}
	there, err := os.Stat(path)
	own, _ := os.Stat(s.path) // Without it, nothing is the same file.
	return errors.Is(err, os.ErrNotExist) || os.SameFile(there, own)
}

func (s *sqlite) exclusive(service string) error {
	lock := flock.New(s.path + "." + service + ".lock")
	locked, err := lock.TryLock()
	if err != nil {
		return fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	if !locked {
		return fmt.Errorf("another %s is running on %s, and SQLite allows one replica of each service: "+
			"stop it, use another --data-dir, or use --database postgres://... for several replicas", service, s.path)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.locks = append(s.locks, lock)
	return nil
}

func (s *sqlite) migrating(ctx context.Context, migrate func(*sql.DB) error) error {
	lock := flock.New(s.path + ".migration.lock")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	return errors.Join(s.reserve.withReserve(func() error { return migrate(s.pool) }), lock.Close())
}

func (s *sqlite) close() error {
	err := errors.Join(s.writer.close(), s.readers.close(), s.pool.Close())
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, lock := range s.locks {
		err = errors.Join(err, lock.Close())
	}
	return err
}
