package database

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// maxPipelined bounds what a very large transaction holds in memory.
const maxPipelined = 1000

// pipeline is a transaction that holds statements back until one's result is needed, and then sends
// them together. Most take two round trips: one for BEGIN and a read, one for the writes and COMMIT.
type pipeline struct {
	conn *pgx.Conn
	held *pgx.Batch
	// failure dooms the transaction even if its caller ignores it: BEGIN may not have been sent.
	failure error
	// startTime is 0 until it is known.
	startTime int64
}

func begin(conn *pgx.Conn, to server) *pipeline {
	p := &pipeline{conn: conn, held: &pgx.Batch{}}
	// Under a stricter default, a read would miss what was committed while it waited for its lock.
	p.held.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
	if to.poolMode == noPooler {
		p.startTime = to.startTime // The pool checked it as it connected.
	} else {
		p.held.Queue(beginBehindPooler, idleLimit).QueryRow(func(row pgx.Row) error { return row.Scan(nil, nil, &p.startTime) })
	}
	return p
}

// serverStart costs no round trip once anything has been read.
func (p *pipeline) serverStart(ctx context.Context) (_ int64, err error) {
	if p.startTime == 0 {
		err = p.send(ctx)
	}
	return p.startTime, err
}

func (p *pipeline) exec(ctx context.Context, query string, args []any) error {
	if p.held.Queue(query, args...); p.held.Len() < maxPipelined {
		return nil
	}
	return p.send(ctx)
}

func (p *pipeline) count(ctx context.Context, query string, args []any) (count int64, err error) {
	p.held.Queue(query, args...).Exec(func(tag pgconn.CommandTag) error {
		count = tag.RowsAffected()
		return nil
	})
	err = p.send(ctx)
	return count, err
}

func (p *pipeline) each(ctx context.Context, visit func(Row) error, query string, args []any) error {
	var visitErr error
	p.held.Queue(query, args...).Query(func(result pgx.Rows) error {
		visitErr = visitAll(result, visit)
		result.Close()
		return result.Err()
	})
	return cmp.Or(p.send(ctx), visitErr)
}

func (p *pipeline) commit(ctx context.Context) error {
	p.held.Queue("COMMIT")
	return p.send(ctx)
}

func (p *pipeline) send(ctx context.Context) error {
	if p.failure == nil {
		p.failure = p.conn.SendBatch(ctx, p.held).Close()
	}
	p.held = &pgx.Batch{}
	return p.failure
}

// rollBack does nothing after a commit. If it fails, the pool closes the connection, which has the same effect.
// A connection to a read-only server is left to that, so that a pooler drops its own too.
func (p *pipeline) rollBack(ctx context.Context) {
	const idle = 'I'
	if p.conn.PgConn().TxStatus() != idle && !hasCode(p.failure, readOnlyRefusal) {
		_, _ = p.conn.Exec(ctx, "ROLLBACK")
	}
}
