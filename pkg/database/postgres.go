package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	postgresConnections = 8
	// transactionLimit ends a transaction whose server has gone silent and, on the server's side,
	// one whose client has, so that a frozen replica cannot keep its locks.
	transactionLimit = 30 * time.Second
	deadlockRetries  = 5
	deadlockDetected = "40P01"
)

// silenceLimits hold the server to transactionLimit. The first covers a client that stops between
// two messages, and the others one whose machine is lost in the middle of one.
var silenceLimits = map[string]string{
	"idle_in_transaction_session_timeout": fmt.Sprint(transactionLimit.Milliseconds()),
	"tcp_user_timeout":                    fmt.Sprint(transactionLimit.Milliseconds()),
	"tcp_keepalives_idle":                 "15",
	"tcp_keepalives_interval":             "5",
	"tcp_keepalives_count":                "3",
}

type postgres struct {
	pool    *pgxpool.Pool
	hints   *hints
	stop    context.CancelFunc
	running sync.WaitGroup
}

func openPostgres(ctx context.Context, url string, topics *topics) (*postgres, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	config.MaxConns = postgresConnections
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, 5*time.Second)
	maps.Copy(config.ConnConfig.RuntimeParams, silenceLimits)
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := pool.Ping(ctx); err != nil {
		pool.Close()
		return nil, err
	}
	p := &postgres{pool: pool, hints: newHints(pool, topics)}
	ctx, p.stop = context.WithCancel(context.WithoutCancel(ctx))
	p.running.Go(func() { p.hints.receive(ctx) })
	p.running.Go(func() { p.hints.send(ctx) })
	return p, nil
}

func (p *postgres) reader() querier { return p }

func (p *postgres) each(ctx context.Context, visit func(Row) error, query string, args []any) error {
	result, err := p.pool.Query(ctx, query, args...)
	if err != nil {
		return fmt.Errorf("query: %w", err)
	}
	defer result.Close()
	return cmp.Or(visitAll(result, visit), result.Err())
}

func (p *postgres) write(ctx context.Context, change func(*Tx) error) (*Tx, error) {
	for tries := 1; ; tries++ {
		tx, err := p.transact(ctx, change)
		failure, ok := errors.AsType[*pgconn.PgError](err)
		if !ok || failure.Code != deadlockDetected || tries == deadlockRetries {
			return tx, err
		}
	}
}

func (p *postgres) update(ctx context.Context, key string, decide Decide) (*Tx, error) {
	return p.write(ctx, func(tx *Tx) error {
		if err := tx.Exec(`SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, key); err != nil {
			return err
		}
		change, err := decide(tx.Reader)
		if err != nil || change == nil {
			return err
		}
		return change(tx)
	})
}

func (p *postgres) transact(ctx context.Context, change func(*Tx) error) (*Tx, error) {
	ctx, cancel := context.WithTimeout(ctx, transactionLimit)
	defer cancel()
	conn, err := p.pool.Acquire(ctx)
	if err != nil {
		return nil, fmt.Errorf("begin: %w", err)
	}
	defer conn.Release()
	statements := begin(conn.Conn())
	defer statements.rollBack(ctx)
	tx := newTx(ctx, statements)
	if err := guarded(change, tx); err != nil {
		return nil, err
	}
	defer p.hints.add(tx.topics) // A commit that fails may have happened.
	if err := statements.commit(ctx); err != nil {
		return nil, fmt.Errorf("commit: %w", err)
	}
	return tx, nil
}

func (p *postgres) now(ctx context.Context) (time.Time, error) {
	var now time.Time
	err := p.pool.QueryRow(ctx, `SELECT clock_timestamp()`).Scan(&now)
	return now, err
}

// place has the table's OID too, since one host name may lead to different servers from different namespaces.
func (p *postgres) place(ctx context.Context) (string, error) {
	var oid int64
	err := p.pool.QueryRow(ctx, `SELECT 'landfall_instance'::regclass::oid::bigint`).Scan(&oid)
	server := p.pool.Config().ConnConfig
	return fmt.Sprintf("%s %d %s %d", server.Host, server.Port, server.Database, oid), err
}

func (p *postgres) isVacant(string) bool { return false }

func (p *postgres) exclusive(string) error { return nil }

func (p *postgres) migrating(ctx context.Context, migrate func(*sql.DB) error) error {
	// The transaction only holds the lock, and sits idle for as long as the migration takes.
	tx, err := p.pool.Begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback(ctx) //nolint:errcheck // it has changed nothing
	_, err = tx.Exec(ctx, `SELECT set_config('idle_in_transaction_session_timeout', '0', true),
		pg_advisory_xact_lock(hashtextextended('landfall migrations', 0))`)
	if err != nil {
		return err
	}
	pool := stdlib.OpenDBFromPool(p.pool)
	defer pool.Close()
	return migrate(pool)
}

func (p *postgres) close() error {
	p.stop()
	p.running.Wait()
	p.pool.Close()
	return nil
}
