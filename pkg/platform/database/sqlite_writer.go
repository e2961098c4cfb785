package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"
)

// maxGroup bounds how long the first write of a group waits for the others.
const maxGroup = 256

var errClosed = errors.New("the database is closed")

// groupWriter runs all writes on one connection. Those that arrive while it is busy share the next
// commit, and so its flush to disk; a savepoint around each keeps their failures apart.
type groupWriter struct {
	conn       *sql.Conn
	statements *statementCache
	requests   chan *writeRequest
	stop       context.CancelFunc
	stopping   <-chan struct{}
	running    sync.WaitGroup

	reserve *reserve
	// Only the writer's own goroutine uses these.
	reserveLength      int64
	shrinking, wasFull bool
}

type writeRequest struct {
	change func(*Tx) error
	tx     *Tx
	err    error
	done   chan struct{}
}

func startGroupWriter(ctx context.Context, pool *sql.DB, reserve *reserve) (*groupWriter, error) {
	conn, err := pool.Conn(ctx)
	if err != nil {
		return nil, err
	}
	// Statements are never cancelled: an interrupt would roll back the whole group.
	ctx = context.WithoutCancel(ctx)
	lifetime, stop := context.WithCancel(ctx)
	w := &groupWriter{
		conn: conn, statements: newStatementCache(conn), reserve: reserve, reserveLength: reserve.size,
		requests: make(chan *writeRequest), stop: stop, stopping: lifetime.Done(),
	}
	w.running.Go(func() { w.run(ctx) })
	return w, nil
}

func (w *groupWriter) write(ctx context.Context, change func(*Tx) error) (*Tx, error) {
	request := &writeRequest{change: change, done: make(chan struct{})}
	select {
	case w.requests <- request:
		<-request.done
		return request.tx, request.err
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-w.stopping:
		return nil, errClosed
	}
}

func (w *groupWriter) run(ctx context.Context) {
	var vacuumDue <-chan time.Time
	if w.reserve.size > 0 {
		vacuumDue = time.After(vacuumInterval)
	}
	for {
		select {
		case first := <-w.requests:
			w.serve(ctx, first)
		case <-vacuumDue:
			vacuumDue = time.After(w.vacuum(ctx))
		case <-w.stopping:
			return
		}
	}
}

// serve answers a request, and those that can share its commit. On a full disk none can.
func (w *groupWriter) serve(ctx context.Context, first *writeRequest) {
	group, full := []*writeRequest{first}, w.reserve.diskIsFull()
	if !full {
		group = w.commit(ctx, first, maxGroup)
	}
	for _, request := range group {
		if full || ranOutOfRoom(request.err) {
			w.commitOnFullDisk(ctx, request)
		}
		close(request.done)
	}
}

// commit returns the requests that it took, each with its outcome.
func (w *groupWriter) commit(ctx context.Context, first *writeRequest, limit int) []*writeRequest {
	first.err = nil
	group, err := w.commitGroup(ctx, first, limit)
	if err != nil {
		_ = w.exec(ctx, "ROLLBACK") // fails if SQLite has rolled back by itself
	}
	for _, request := range group {
		request.err = cmp.Or(request.err, err)
	}
	return group
}

func (w *groupWriter) commitGroup(ctx context.Context, first *writeRequest, limit int) ([]*writeRequest, error) {
	group := []*writeRequest{first}
	if err := w.exec(ctx, "BEGIN IMMEDIATE"); err != nil {
		return group, err
	}
	for i := 0; i < len(group); i++ {
		if err := w.inSavepoint(ctx, group[i]); err != nil {
			return group, err
		}
		if len(group) < limit {
			select {
			case next := <-w.requests:
				group = append(group, next)
			default:
			}
		}
	}
	return group, w.exec(ctx, "COMMIT")
}

// inSavepoint leaves the request's own error in it, and returns one that dooms the group.
func (w *groupWriter) inSavepoint(ctx context.Context, request *writeRequest) error {
	if err := w.exec(ctx, "SAVEPOINT change"); err != nil {
		return err
	}
	request.tx = newTx(ctx, w.statements)
	if request.err = recovering(request.change, request.tx); ranOutOfRoom(request.err) {
		return request.err // SQLite may have rolled all of the group back.
	} else if request.err != nil {
		if err := w.exec(ctx, "ROLLBACK TO change"); err != nil {
			return err
		}
	}
	return w.exec(ctx, "RELEASE change")
}

// recovering keeps one caller's panic from ending the writer, and the process with it.
func recovering(change func(*Tx) error, tx *Tx) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic in a transaction: %v\n%s", cause, debug.Stack())
		}
	}()
	return change(tx)
}

func (w *groupWriter) exec(ctx context.Context, statement string) error {
	if err := w.statements.exec(ctx, statement, nil); err != nil {
		return fmt.Errorf("%s: %w", statement, err)
	}
	return nil
}

func (w *groupWriter) close() error {
	w.stop()
	w.running.Wait()
	return errors.Join(w.statements.close(), w.conn.Close())
}
