package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

const migrationLockPause = 100 * time.Millisecond

func (p *postgres) migrating(ctx context.Context, migrate func(*sql.DB) error) error {
	// A process that waited in the server would hold one of a pooler's connections, and enough of them leave none for the migration.
	for began := time.Now(); ; {
		ran, err := p.tryMigrating(ctx, migrate)
		if ran || err != nil && (!isFull(err) || time.Since(began) > p.startTimeout) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(migrationLockPause):
		}
	}
}

func (p *postgres) tryMigrating(ctx context.Context, migrate func(*sql.DB) error) (ran bool, _ error) {
	conn, _, err := p.acquire(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Release()
	tx, err := conn.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.ReadCommitted})
	if err != nil {
		return false, err
	}
	defer tx.Rollback(ctx) //nolint:errcheck // it has changed nothing
	var locked bool
	err = tx.QueryRow(ctx, `SELECT set_config('idle_in_transaction_session_timeout', $1, true),
		pg_try_advisory_xact_lock(hashtextextended('landfall migrations', 0))`, idleLimit).Scan(nil, &locked)
	if err != nil || !locked {
		return false, err
	}
	lock := &migrationLock{tx: tx}
	defer lock.keep(ctx)()
	pool := sql.OpenDB(migrationConnector{stdlib.GetPoolConnector(p.current.Load().pool), lock})
	defer pool.Close()
	if err := ensureSchema(ctx, pool); err != nil {
		return false, err
	}
	return true, migrate(pool)
}

// migrationLock is a transaction that only holds the lock. It ends if its process falls silent, however long a live one migrates.
type migrationLock struct {
	mu sync.Mutex
	tx pgx.Tx
}

func (l *migrationLock) renew(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, err := l.tx.Exec(ctx, `SELECT 1`); err != nil {
		return fmt.Errorf("keep the lock on migrations: %w", err)
	}
	return nil
}

func (l *migrationLock) keep(ctx context.Context) (stop func()) {
	stopped := make(chan struct{})
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for {
			select {
			case <-stopped:
				return
			case <-time.After(transactionLimit / 6):
				_ = l.renew(ctx) // The next migration meets the same failure.
			}
		}
	})
	return func() {
		close(stopped)
		renewing.Wait()
	}
}

// ensureSchema gives a role with no tables and nowhere to create them a schema of its own name, which the default search_path
// puts first. Since PostgreSQL 15, GRANT ALL ON DATABASE allows that, and no longer tables in the schema public.
func ensureSchema(ctx context.Context, pool *sql.DB) error {
	var hasRoom, mayCreate bool
	var role string
	err := pool.QueryRowContext(ctx, `SELECT quote_ident(current_user),
		to_regclass('landfall_migrations') IS NOT NULL OR coalesce(has_schema_privilege(current_schema(), 'CREATE'), FALSE),
		has_database_privilege(current_database(), 'CREATE') AND current_setting('search_path') LIKE '"$user"%'`).Scan(&role, &hasRoom, &mayCreate)
	switch {
	case err != nil || hasRoom:
		return err
	case !mayCreate:
		return fmt.Errorf("the role %s may not create tables: make it the database's owner, or GRANT CREATE on the first schema of its search_path", role)
	}
	_, err = pool.ExecContext(ctx, `CREATE SCHEMA AUTHORIZATION CURRENT_USER`)
	return err
}

// migrationConnector begins each of goose's transactions only while the lock is held. It frees
// them of the server's statement_timeout, which an index on a large table would exceed at every start.
type migrationConnector struct {
	driver.Connector

	lock *migrationLock
}

func (c migrationConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return migrationConn{conn.(*stdlib.Conn), c.lock}, nil //nolint:forcetypeassert // the connector is stdlib's
}

type migrationConn struct {
	*stdlib.Conn

	lock *migrationLock
}

func (c migrationConn) BeginTx(ctx context.Context, _ driver.TxOptions) (driver.Tx, error) {
	if err := c.lock.renew(ctx); err != nil {
		return nil, err
	}
	tx, err := c.Conn.BeginTx(ctx, driver.TxOptions{Isolation: driver.IsolationLevel(sql.LevelReadCommitted)})
	if err != nil {
		return nil, err
	}
	_, err = c.Conn.Conn().Exec(ctx, `SELECT set_config('statement_timeout', '0', true), set_config('idle_in_transaction_session_timeout', $1, true)`, idleLimit)
	if err != nil {
		return nil, errors.Join(err, tx.Rollback())
	}
	return tx, nil
}
