package database

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	checkInterval = time.Second
	// answerTimeout is how long a server may be silent before the search for another begins.
	answerTimeout = 3 * time.Second
	// searchGrace is how long work may wait for the old server, with no commit, during that search.
	searchGrace = 4 * time.Second
)

// followPrimary keeps the process connected to whichever server takes writes, and receives notifications from it.
func (p *postgres) followPrimary(ctx context.Context) {
	for ctx.Err() == nil {
		sp, watch := p.current.Load(), p.watchDirectly
		if sp.poolMode != noPooler {
			watch = p.watchThroughPooler
		}
		paused := time.After(searchPause)
		err := watch(ctx, sp)
		select {
		case <-ctx.Done():
		case <-paused:
			slog.DebugContext(ctx, "looking for PostgreSQL again", "error", err)
			p.reconnect(ctx, sp)
		}
	}
}

// reconnect returns once a server takes writes. If that is the one which was only slow, the work under way goes on.
func (p *postgres) reconnect(ctx context.Context, old *serverPool) {
	progressAt, commits := time.Now(), old.commits.Load()
	found, err := search(ctx, p.hosts, old.host, func(failures []error) bool {
		// A server or a pooler that takes no new connection may still serve those that it has.
		if now := old.commits.Load(); now != commits || isFull(failures[old.host]) {
			progressAt, commits = time.Now(), now
		}
		if old.ctx.Err() == nil && time.Since(progressAt) > searchGrace {
			cause := errors.Join(failures...)
			slog.WarnContext(ctx, "no PostgreSQL server takes writes; work goes on once one does", "error", cause)
			old.abort(fmt.Errorf("%w: %s", ErrNoServer, cause.Error()))
		}
		return true
	})
	if err != nil {
		return
	}
	isSame := found.host == old.host && found.startTime == old.startTime && (found.poolMode == noPooler) == (old.poolMode == noPooler)
	if isSame && old.ctx.Err() == nil {
		old.pool.Reset() // Whatever broke one connection may have broken the idle ones.
		return
	}
	next, err := newServerPool(ctx, p.hosts[found.host], found)
	if err != nil {
		slog.ErrorContext(ctx, "cannot connect to PostgreSQL again", "error", err)
		return
	}
	p.current.Store(next)
	old.abort(errOtherServer)
	slog.InfoContext(ctx, "connected to PostgreSQL again", "address", addressOf(p.hosts[found.host].ConnConfig))
}

// watchDirectly listens on a connection of its own, which waits behind no other work, until the server fails a check.
func (p *postgres) watchDirectly(ctx context.Context, sp *serverPool) error {
	conn, err := pgx.ConnectConfig(ctx, sp.pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	err = within(ctx, answerTimeout, func(ctx context.Context) error { return p.notifier.listen(ctx, conn) })
	for err == nil {
		err = within(ctx, checkInterval, func(ctx context.Context) error { return p.notifier.receive(ctx, conn) })
		if err == nil {
			err = within(ctx, answerTimeout, func(ctx context.Context) error { return sp.check(ctx, conn.PgConn()) })
		}
	}
	return err
}

// watchThroughPooler holds no connection, which in session mode would take one of the pooler's for good.
func (p *postgres) watchThroughPooler(ctx context.Context, sp *serverPool) error {
	p.notifier.topics.publishAll()
	checks, polls := time.Tick(checkInterval), time.Tick(pollInterval)
	for {
		var work func(context.Context, *pgxpool.Conn) error
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-checks:
			work = func(ctx context.Context, conn *pgxpool.Conn) error { return sp.check(ctx, conn.Conn().PgConn()) }
		case <-polls:
			if work = p.notifier.table.poll; !p.notifier.topics.isWatched() {
				continue
			}
		}
		err := within(ctx, answerTimeout, func(ctx context.Context) error {
			return sp.pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error { return work(ctx, conn) })
		})
		if err != nil {
			return err
		}
	}
}

// acquire waits a moment for a server that is full, or that is being replaced.
func (p *postgres) acquire(ctx context.Context) (*pgxpool.Conn, *serverPool, error) {
	for began := time.Now(); ; {
		sp := p.current.Load()
		conn, err := sp.acquire(ctx)
		if err == nil {
			return conn, sp, nil
		}
		temporary := isFull(err) || isAny(err, errOtherServer, ErrReadOnly, ErrNoServer)
		if !temporary || time.Since(began) > answerTimeout {
			return nil, nil, err
		}
		select {
		case <-ctx.Done():
			return nil, nil, errors.Join(ctx.Err(), err)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func within(ctx context.Context, limit time.Duration, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return work(ctx)
}
