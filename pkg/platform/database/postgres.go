package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// transactionLimit ends a transaction whose server has gone silent and, on the server's side,
	// one whose client has, so that a frozen replica cannot keep its locks.
	transactionLimit = 30 * time.Second
	deadlockRetries  = 5

	deadlockDetected   = "40P01"
	readOnlyRefusal    = "25006"
	tooManyConnections = "53300"
)

// idleLimit is transactionLimit as a setting of the server.
var idleLimit = fmt.Sprint(transactionLimit.Milliseconds())

type postgres struct {
	startTimeout time.Duration
	hosts        []*pgxpool.Config
	current      atomic.Pointer[serverPool]
	notifier     *notifier
	stop         context.CancelFunc
	running      sync.WaitGroup
}

func openPostgres(ctx context.Context, options Options, topics *topics) (*postgres, error) {
	hosts, err := parseHosts(options.URL)
	if err != nil {
		return nil, err
	}
	p := &postgres{startTimeout: options.StartTimeout, hosts: hosts, notifier: newNotifier(topics)}
	found, err := awaitServer(ctx, p.hosts, options.StartTimeout)
	if err != nil {
		return nil, err
	}
	first, err := newServerPool(ctx, p.hosts[found.host], found)
	if err != nil {
		return nil, err
	}
	p.current.Store(first)
	ctx, p.stop = context.WithCancel(context.WithoutCancel(ctx))
	p.running.Go(func() { p.followPrimary(ctx) })
	p.running.Go(func() { p.endAbandonedLoop(ctx) })
	p.running.Go(func() { p.notifier.send(ctx, p.current.Load) })
	return p, nil
}

func (p *postgres) reader() querier { return p }

func (p *postgres) each(ctx context.Context, visit func(Row) error, query string, args []any) error {
	conn, _, err := p.acquire(ctx)
	if err != nil {
		return fmt.Errorf("query: %w", err)
	}
	defer conn.Release()
	result, err := conn.Query(ctx, query, args...)
	if err != nil {
		return fmt.Errorf("query: %w", err)
	}
	defer result.Close()
	return cmp.Or(visitAll(result, visit), result.Err())
}

func (p *postgres) serverStart(ctx context.Context) (int64, error) {
	return Column[int64](Reader{ctx, p}.Get(`SELECT ` + startTimeColumn))
}

func (p *postgres) writable(ctx context.Context) error {
	conn, _, err := p.acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()
	_, err = queryBackend(ctx, conn.Conn().PgConn())
	return err
}

func (p *postgres) write(ctx context.Context, change func(*Tx) error) (*Tx, error) {
	for tries := 1; ; tries++ {
		tx, err := p.transact(ctx, change)
		if !hasCode(err, deadlockDetected) || tries == deadlockRetries {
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
	conn, sp, err := p.acquire(ctx)
	if err != nil {
		return nil, fmt.Errorf("begin: %w", err)
	}
	defer conn.Release()
	statements := begin(conn.Conn(), sp.server)
	defer statements.rollBack(ctx)
	tx := newTx(ctx, statements)
	if err := recovering(change, tx); err != nil {
		return nil, err
	}
	defer p.notifier.add(tx.topics) // A commit that fails may have happened.
	if err := statements.commit(ctx); err != nil {
		return nil, fmt.Errorf("commit: %w", err)
	}
	sp.commits.Add(1)
	return tx, nil
}

func hasCode(err error, code string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == code
}

func (p *postgres) now(ctx context.Context) (time.Time, error) {
	return Column[time.Time](Reader{ctx, p}.Get(`SELECT clock_timestamp()`))
}

// place has the table's OID too, since one host name may lead to different servers from different namespaces.
// A failover changes nothing in it: a standby has the same OIDs, and the host is the URL's first, whichever is in use.
func (p *postgres) place(ctx context.Context) (string, error) {
	oid, err := Column[int64](Reader{ctx, p}.Get(`SELECT 'landfall_instance'::regclass::oid::bigint`))
	first := p.hosts[0].ConnConfig
	return fmt.Sprintf("%s %d %s %d", first.Host, first.Port, first.Database, oid), err
}

func (p *postgres) isGone(string) bool { return false }

func (p *postgres) exclusive(string) error { return nil }

func (p *postgres) close() error {
	p.stop()
	p.running.Wait()
	sp := p.current.Load()
	sp.pool.Close()
	sp.cancel(errors.New("the database has been closed"))
	return nil
}
