package database

import (
	"context"
	"maps"
	"net"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const postgresConnections = 8

// sessionTimeouts make the server enforce transactionLimit. The first covers a client that stops between
// two messages, and the others one whose machine is lost in the middle of one.
var sessionTimeouts = map[string]string{
	"idle_in_transaction_session_timeout": idleLimit,
	"tcp_user_timeout":                    idleLimit,
	"tcp_keepalives_idle":                 "15",
	"tcp_keepalives_interval":             "5",
	"tcp_keepalives_count":                "3",
}

// serverPool is a pool of connections to one server. It can close even those in use, since a frozen server closes none.
type serverPool struct {
	server

	pool   *pgxpool.Pool
	ctx    context.Context //nolint:containedctx // each connection is closed when it is done
	cancel context.CancelCauseFunc
	// commits counts the transactions that have succeeded.
	commits atomic.Int64
}

func newServerPool(ctx context.Context, host *pgxpool.Config, to server) (*serverPool, error) {
	sp := &serverPool{server: to}
	sp.ctx, sp.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	config := host.Copy()
	config.MaxConns = postgresConnections
	// What a burst has opened goes back soon, as a small server has little room.
	config.MaxConnIdleTime = min(config.MaxConnIdleTime, time.Minute)
	config.PingTimeout = answerTimeout
	config.ConnConfig.DialFunc = sp.dialing(config.ConnConfig.DialFunc)
	if to.poolMode == noPooler {
		maps.Copy(config.ConnConfig.RuntimeParams, sessionTimeouts)
		config.ConnConfig.ValidateConnect = sp.check
	} else {
		configureForPooler(config, to.poolMode)
	}
	var err error
	sp.pool, err = pgxpool.NewWithConfig(ctx, config)
	return sp, err
}

// check fails unless a connection leads to the pool's server, and that still takes writes.
func (sp *serverPool) check(ctx context.Context, conn *pgconn.PgConn) error {
	found, err := queryBackend(ctx, conn)
	if err == nil && found.startTime != sp.startTime {
		return errOtherServer
	}
	return err
}

// acquire gives the reason if the pool has been aborted.
func (sp *serverPool) acquire(ctx context.Context) (*pgxpool.Conn, error) {
	conn, err := sp.pool.Acquire(ctx)
	if err != nil && sp.ctx.Err() != nil {
		return nil, context.Cause(sp.ctx)
	}
	return conn, err
}

// abort fails all that is under way, and all that follows.
func (sp *serverPool) abort(cause error) {
	sp.cancel(cause)
	sp.pool.Close()
}

func (sp *serverPool) dialing(dial pgconn.DialFunc) pgconn.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		if err := context.Cause(sp.ctx); err != nil {
			return nil, err
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(sp.ctx, cancel)()
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return abortableConn{conn, context.AfterFunc(sp.ctx, func() { _ = conn.Close() })}, nil
	}
}

// abortableConn is closed when its pool is aborted.
type abortableConn struct {
	net.Conn

	stop func() bool
}

func (c abortableConn) Close() error {
	c.stop()
	return c.Conn.Close()
}
