// Package database owns the connection to the store: one SQLite file, or PostgreSQL.
//
// Services write their SQL once for both: $1 placeholders, and TEXT, BIGINT, BYTEA and BOOLEAN
// columns, with times as microseconds since 1970. Each service migrates and reads only its own tables.
//
// Write returns once its transaction is durable. An error does not prove that nothing was
// committed, since the reply may have been lost, so every write must be safe to repeat.
//
// On PostgreSQL, a process follows whichever of the URL's hosts takes writes, directly or through a pooler.
//
// On a full disk, SQLite refuses with ErrFull what would make it larger, and lets deletions through.
package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/fault"
)

// libpqKeywords would otherwise be taken for a file's name, password and all.
var libpqKeywords = regexp.MustCompile(`^\s*[a-z_]+\s*=`)

// Options say which database to open.
type Options struct {
	// URL is "postgres://...", or the path of an SQLite file.
	URL string
	// Temporary skips SQLite's flushes and its reserve of room, for a database that is thrown away when the process ends.
	Temporary bool
	// StartTimeout is how long Open waits for a PostgreSQL that is not up yet, is full or takes no writes.
	StartTimeout time.Duration
}

// DB is an open database. It is safe for concurrent use.
type DB struct {
	backend backend
	topics  *topics
	id      string
}

// backend is what differs between SQLite and PostgreSQL.
type backend interface {
	reader() querier
	write(ctx context.Context, change func(*Tx) error) (*Tx, error)
	update(ctx context.Context, key string, decide Decide) (*Tx, error)
	now(ctx context.Context) (time.Time, error)
	exclusive(service string) error
	// place names where the database is. A copy of it has another.
	place(ctx context.Context) (string, error)
	// isGone reports whether a place is known to hold no other database.
	isGone(place string) bool
	// migrating calls migrate while no other process does.
	migrating(ctx context.Context, migrate func(*sql.DB) error) error
	close() error
}

// Open connects to the database, creating it if it is an SQLite file that does not exist.
func Open(ctx context.Context, options Options) (*DB, error) {
	db := &DB{topics: newTopics()}
	var err error
	switch scheme, _, isURL := strings.Cut(options.URL, "://"); {
	case libpqKeywords.MatchString(options.URL):
		err = errors.New(`"host=..." and the like are not supported: give postgres://... or the path of an SQLite file`)
	case !isURL:
		db.backend, err = openSQLite(ctx, options)
	case scheme == "postgres" || scheme == "postgresql":
		db.backend, err = openPostgres(ctx, options, db.topics)
	default:
		err = fmt.Errorf("%s:// is not supported: give postgres://... or the path of an SQLite file", scheme)
	}
	if err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	if err := db.identify(ctx); err != nil {
		_ = db.Close()
		return nil, err
	}
	return db, nil
}

// Close waits for writes that are under way, and disconnects.
func (db *DB) Close() error { return db.backend.close() }

// ID is random, and the same in every copy of the database. It is valid as a label's value.
func (db *DB) ID() string { return db.id }

// Shared reports whether several replicas of a service may use the database.
func (db *DB) Shared() bool {
	_, shared := db.backend.(*postgres)
	return shared
}

// Pooled reports whether a pooler such as PgBouncer stands before the database.
func (db *DB) Pooled() bool {
	p, shared := db.backend.(*postgres)
	return shared && p.current.Load().poolMode != noPooler
}

// SessionPooled reports whether that pooler seems to keep one of its connections for each of its clients.
func (db *DB) SessionPooled() bool {
	p, shared := db.backend.(*postgres)
	return shared && p.current.Load().poolMode == sessionMode
}

// Writable asks PostgreSQL whether it takes writes, and makes none. Its errors include ErrReadOnly and ErrNoServer.
func (db *DB) Writable(ctx context.Context) error {
	if p, shared := db.backend.(*postgres); shared {
		return p.writable(ctx)
	}
	return nil
}

// ForUpdate ends a SELECT that must lock its rows until the transaction ends.
// It is empty on SQLite, where transactions run one at a time.
func (db *DB) ForUpdate() string {
	if db.Shared() {
		return " FOR UPDATE"
	}
	return ""
}

// Now is the time on the clock that all replicas share.
func (db *DB) Now(ctx context.Context) (time.Time, error) { return db.backend.now(ctx) }

// Exclusive fails if the database is SQLite and another process runs the service on it.
// The lock lasts until Close, or until the process dies.
func (db *DB) Exclusive(service string) error { return db.backend.exclusive(service) }

// Read gives a Reader outside any transaction: each query sees what was committed before it.
func (db *DB) Read(ctx context.Context) Reader { return Reader{ctx, db.backend.reader()} }

// Write runs change in a transaction, and commits unless it returns an error.
//
// change may run more than once, and on another goroutine. It must be quick and use only tx: on
// SQLite it blocks every other write, and shares its commit with those that are waiting.
func (db *DB) Write(ctx context.Context, change func(tx *Tx) error) error {
	return db.committed(db.backend.write(ctx, change))
}

// Decide reads and computes for as long as it needs, and returns the change to make, or nil.
type Decide func(Reader) (change func(*Tx) error, err error)

// Update is Write for a change that takes time to work out. Updates of one key are serialized
// across replicas, from the start of decide to the commit. Within a process, the caller must serialize them.
func (db *DB) Update(ctx context.Context, key string, decide Decide) error {
	return db.committed(db.backend.update(ctx, key, decide))
}

func (db *DB) committed(tx *Tx, err error) error {
	if err != nil || tx == nil {
		return explainFull(err)
	}
	if fault.Hit(fault.AmbiguousCommit) {
		return fmt.Errorf("commit: %w", context.DeadlineExceeded)
	}
	for _, call := range tx.afterCommit {
		call()
	}
	for _, topic := range tx.topics {
		db.topics.publish(topic)
	}
	return nil
}
