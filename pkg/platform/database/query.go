package database

import (
	"context"
	"database/sql"
	"slices"

	"google.golang.org/protobuf/proto"
)

// ErrNoRows is what Row.Scan returns when the query found nothing.
var ErrNoRows = sql.ErrNoRows

// querier runs queries on a pool, a connection or a transaction.
type querier interface {
	each(ctx context.Context, visit func(Row) error, query string, args []any) error
}

// writer runs the statements of a transaction, in order.
type writer interface {
	querier
	// exec may put its statement off until a later one's result is needed.
	exec(ctx context.Context, query string, args []any) error
	count(ctx context.Context, query string, args []any) (int64, error)
}

// Reader runs queries. Arguments and scan targets may be protobuf messages, kept in BYTEA columns.
type Reader struct {
	ctx     context.Context //nolint:containedctx // a Reader lives no longer than the call that made it
	querier querier
}

// ServerStart is when the PostgreSQL that answers was started, in microseconds, and 0 on SQLite. When it changes, the
// database may have lost its last commits, as after a failover, so what was kept in memory of earlier reads is void.
func (r Reader) ServerStart() (int64, error) {
	if server, ok := r.querier.(interface {
		serverStart(ctx context.Context) (int64, error)
	}); ok {
		return server.serverStart(r.ctx)
	}
	return 0, nil
}

// Row is one row of a query's result.
type Row interface {
	Scan(targets ...any) error
}

// Each calls visit for each row. visit must not run queries of its own.
func (r Reader) Each(visit func(Row) error, query string, args ...any) error {
	args, err := encode(args)
	if err != nil {
		return err
	}
	return r.querier.each(r.ctx, func(row Row) error { return visit(decodingRow{row}) }, query, args)
}

// rows is a result of either driver.
type rows interface {
	Row
	Next() bool
}

func visitAll(result rows, visit func(Row) error) error {
	for result.Next() {
		if err := visit(result); err != nil {
			return err
		}
	}
	return nil
}

// Get returns the row of a query that has at most one. The query runs when the row is scanned.
// It must be quick, since on SQLite it cannot be cancelled once it has begun.
func (r Reader) Get(query string, args ...any) Row {
	// To make a query cancellable, database/sql and SQLite each start a goroutine, which costs more than one row does.
	if _, isSQLite := r.querier.(*statementCache); isSQLite && r.ctx.Err() == nil {
		r.ctx = context.WithoutCancel(r.ctx)
	}
	return singleRow{r, query, args}
}

// All returns what scan makes of each row.
func All[T any](r Reader, scan func(Row) (T, error), query string, args ...any) ([]T, error) {
	var all []T
	err := r.Each(func(row Row) error {
		one, err := scan(row)
		all = append(all, one)
		return err
	}, query, args...)
	if err != nil {
		return nil, err
	}
	return all, nil
}

// Column scans a row of one plain column, for All.
func Column[T any](row Row) (T, error) {
	var value T
	err := row.Scan(&value)
	return value, err
}

// Message scans a row of one protobuf column, for All: Message[pb.Thing].
func Message[T any, P interface {
	*T
	proto.Message
}](row Row) (P, error) {
	message := P(new(T))
	return message, row.Scan(message)
}

// Tx is a transaction, READ COMMITTED on PostgreSQL.
type Tx struct {
	Reader

	writer      writer
	topics      []string
	afterCommit []func()
	makesRoom   bool
}

func newTx(ctx context.Context, w writer) *Tx { return &Tx{Reader: Reader{ctx, w}, writer: w} }

// Exec adds a statement. PostgreSQL may not get it before the next query or the commit, which then
// fail if it does. So a lock that it takes is held by the time that anything is read, and no sooner.
func (tx *Tx) Exec(query string, args ...any) error {
	args, err := encode(args)
	if err != nil {
		return err
	}
	return tx.writer.exec(tx.ctx, query, args)
}

// Count runs a statement, and returns how many rows it changed.
func (tx *Tx) Count(query string, args ...any) (int64, error) {
	args, err := encode(args)
	if err != nil {
		return 0, err
	}
	return tx.writer.count(tx.ctx, query, args)
}

// Notify wakes the topic's subscribers, in every replica, once the transaction has committed.
func (tx *Tx) Notify(topic string) {
	if !slices.Contains(tx.topics, topic) {
		tx.topics = append(tx.topics, topic)
	}
}

// AfterCommit calls a function before Write returns, if the commit is known to have succeeded.
func (tx *Tx) AfterCommit(call func()) { tx.afterCommit = append(tx.afterCommit, call) }

type singleRow struct {
	reader Reader
	query  string
	args   []any
}

func (s singleRow) Scan(targets ...any) error {
	found := false
	err := s.reader.Each(func(row Row) error {
		found = true
		return row.Scan(targets...)
	}, s.query, s.args...)
	if err == nil && !found {
		return ErrNoRows
	}
	return err
}
