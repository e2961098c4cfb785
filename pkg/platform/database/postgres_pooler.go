package database

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// poolMode is the pool_mode of a pooler such as PgBouncer, if there is one. In either mode, nothing
// outlasts a transaction: no setting, prepared statement or LISTEN, which the next user would inherit.
type poolMode int

const (
	noPooler poolMode = iota
	// sessionMode may tie one of its few connections to each of ours. A pooler counts as one until it shows otherwise.
	sessionMode
	transactionMode
)

const (
	// startTimeColumn tells any two servers apart, and a server from itself before a restart.
	startTimeColumn = `(extract(epoch FROM pg_postmaster_start_time()) * 1000000)::bigint`

	// beginBehindPooler stands in for sessionTimeouts. The lock excludes nobody: it marks the transaction for endAbandoned.
	// It asks for the start time too, as a pooler may lead each transaction to another server.
	beginBehindPooler = `SELECT set_config('idle_in_transaction_session_timeout', $1, true), pg_advisory_xact_lock_shared(` + markKey + `, 0), ` + startTimeColumn
	markKey           = "1818324582"
	// abandonedAfter is longer than a live process lets a transaction last.
	abandonedAfter    = transactionLimit + 5*time.Second
	abandonedInterval = 5 * time.Second
)

// backendState is what a server's process says of itself.
type backendState struct {
	pid       string
	startTime int64
}

// queryBackend fails if a connection is unusable, and then leaves it in a transaction, so that when it
// is closed, a pooler drops its own connection too. That might otherwise lead to a former primary for an hour.
func queryBackend(ctx context.Context, conn *pgconn.PgConn) (backendState, error) {
	results, err := conn.Exec(ctx, `BEGIN ISOLATION LEVEL READ COMMITTED;
		SELECT pg_backend_pid(), `+startTimeColumn+`, current_setting('transaction_read_only'), current_setting('search_path')`).ReadAll()
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && strings.Contains(refusal.Message, "statement pooling") {
		return backendState{}, errStatementMode
	} else if err != nil {
		return backendState{}, err
	}
	if len(results) != 2 || len(results[1].Rows) != 1 || len(results[1].Rows[0]) != 4 {
		return backendState{}, errors.New("the server does not answer as PostgreSQL does")
	}
	row := results[1].Rows[0]
	switch {
	case string(row[2]) == "on":
		return backendState{}, ErrReadOnly
	case len(row[3]) == 0:
		return backendState{}, errNoSearchPath
	}
	startTime, err := strconv.ParseInt(string(row[1]), 10, 64)
	if err != nil {
		return backendState{}, err
	}
	return backendState{string(row[0]), startTime}, conn.Exec(ctx, `COMMIT`).Close()
}

// detectPoolMode knows a pooler by the process ID that it makes up for a client. Only one in transaction
// mode gives two clients the same server process, or one client two.
func detectPoolMode(ctx context.Context, config *pgx.ConnConfig, conn *pgx.Conn, pid string) poolMode {
	if pid == fmt.Sprint(conn.PgConn().PID()) {
		return noPooler
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second) // A pooler in session mode may have no room.
	defer cancel()
	second, err := pgx.ConnectConfig(ctx, neverCancelling(config))
	if err != nil {
		return sessionMode
	}
	defer second.Close(ctx)
	for range 3 {
		other, otherErr := queryBackend(ctx, second.PgConn())
		own, err := queryBackend(ctx, conn.PgConn())
		if otherErr != nil || err != nil {
			break
		}
		if other.pid == pid || own.pid != pid {
			return transactionMode
		}
	}
	return sessionMode
}

// configureForPooler changes what would not work behind a pooler.
func configureForPooler(config *pgxpool.Config, mode poolMode) {
	if config.ConnConfig.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	config.BeforeConnect = func(_ context.Context, own *pgx.ConnConfig) error {
		*own = *neverCancelling(own)
		return nil
	}
	if mode == sessionMode {
		// PgBouncer has 20 connections for all replicas, and whoever finds none waits until another client leaves.
		config.MaxConns = postgresConnections / 2
		config.MaxConnLifetime, config.MaxConnIdleTime, config.HealthCheckPeriod = 2*time.Second, 100*time.Millisecond, 100*time.Millisecond
	}
}

// neverCancelling is for one connection, and refuses the second one on which pgx would ask to cancel a query.
// PgBouncer 1.18 exits, for all its users, if such a request is broken off before it has been passed on.
func neverCancelling(config *pgx.ConnConfig) *pgx.ConnConfig {
	var connected atomic.Bool
	own, dial := config.Copy(), config.DialFunc
	own.AfterConnect = func(context.Context, *pgconn.PgConn) error {
		connected.Store(true)
		return nil
	}
	own.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		if connected.Load() {
			return nil, errors.ErrUnsupported
		}
		return dial(ctx, network, address)
	}
	return own
}

func (p *postgres) endAbandonedLoop(ctx context.Context) {
	for ticks := time.Tick(abandonedInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			if err := p.endAbandoned(ctx, abandonedAfter); err != nil {
				slog.DebugContext(ctx, "cannot end abandoned transactions", "error", err)
			}
		}
	}
}

// endAbandoned ends Landfall's transactions that are older than age. The server has no timeout for a client that is
// lost half-way through its messages, and its keepalives reach only the pooler. A role may always end its own sessions.
func (p *postgres) endAbandoned(ctx context.Context, age time.Duration) error {
	sp := p.current.Load()
	if sp.poolMode == noPooler {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, abandonedInterval)
	defer cancel()
	// Not from the pool, all of whose connections may be waiting for such a transaction's locks.
	conn, err := pgx.ConnectConfig(ctx, neverCancelling(sp.pool.Config().ConnConfig))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity AS activity
		WHERE datname = current_database() AND usename = session_user AND xact_start < now() - $1::interval AND EXISTS (
			SELECT FROM pg_locks WHERE pid = activity.pid AND locktype = 'advisory' AND classid = `+markKey+` AND objid = 0 AND objsubid = 2)`, age)
	return err
}
