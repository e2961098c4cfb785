package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"time"
)

const (
	vacuumInterval = time.Second
	// vacuumPause leaves most of the writer's time to others while a large deletion's room is given back.
	vacuumPause = 20 * time.Millisecond
	// reserveSteps is in how many parts a reserve is released. Free pages are given back in parts of the same size.
	reserveSteps = 32
	// incrementalVacuum is the value of auto_vacuum with which a file can shrink.
	incrementalVacuum = 2
)

// usage is what SQLite says of its file.
type usage struct{ pages, freePages, pageSize, autoVacuum int64 }

func usageOf(r Reader) (u usage, err error) {
	err = r.Get(`SELECT * FROM pragma_page_count, pragma_freelist_count, pragma_page_size, pragma_auto_vacuum`).
		Scan(&u.pages, &u.freePages, &u.pageSize, &u.autoVacuum)
	return u, err
}

// allowShrinking rewrites a file that is new, or was made unable to shrink, if there is room to do so.
func allowShrinking(ctx context.Context, pool *sql.DB, reserve *reserve) error {
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	statements := newStatementCache(conn)
	u, err := usageOf(Reader{ctx, statements})
	// The copy passes through a temporary file and then the log.
	needed := 2*(u.pages-u.freePages)*u.pageSize + reserve.size
	if err == nil && u.autoVacuum != incrementalVacuum && !reserve.space().Lacks(needed) {
		if u.pages > 1 {
			slog.InfoContext(ctx, "rewriting the database once, so that deletions make it smaller", "bytes", u.pages*u.pageSize)
		}
		_, failure := conn.ExecContext(ctx, `PRAGMA temp_store = FILE; PRAGMA auto_vacuum = INCREMENTAL; VACUUM`)
		if failure != nil {
			slog.WarnContext(ctx, "the database stays as it is, and will be rewritten at a later start", "error", failure)
		}
		_, err = conn.ExecContext(ctx, `PRAGMA temp_store = MEMORY; PRAGMA wal_checkpoint(TRUNCATE)`)
	}
	return errors.Join(err, statements.close(), conn.Close())
}

// withoutGrowth refuses a change that makes the file larger, unless it is part of a deletion.
func withoutGrowth(change func(*Tx) error) func(*Tx) error {
	return func(tx *Tx) error {
		before, err := usageOf(tx.Reader)
		if err != nil {
			return err
		}
		if err := change(tx); err != nil || tx.makesRoom {
			return err
		}
		after, err := usageOf(tx.Reader)
		if after.pages > before.pages {
			return ErrFull
		}
		return err
	}
}

// commitOnFullDisk commits one write on a full disk, with room from the reserve for its log. Half of that is for
// deletions alone. The other half lets work go on that needs no new page, such as heartbeats.
func (w *groupWriter) commitOnFullDisk(ctx context.Context, request *writeRequest) {
	defer w.reserve.refill(w.reserveLength)
	request.change = withoutGrowth(request.change)
	for step, mayHelp := w.reserve.size/reserveSteps, true; ; step *= 2 {
		if w.commit(ctx, request, 1); !ranOutOfRoom(request.err) || !mayHelp {
			return
		}
		keep := w.reserve.size / 2
		if request.tx != nil && request.tx.makesRoom {
			keep = 0
		}
		mayHelp = w.reserve.release(step, keep) && step <= w.reserve.size
		w.checkpoint(ctx)
	}
}

// checkpoint moves the log into the database, and frees the room of both. It waits for no reader, and
// what it cannot do is left for the next.
func (w *groupWriter) checkpoint(ctx context.Context) {
	_, _ = w.conn.ExecContext(ctx, `PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)`)
	_, _ = w.conn.ExecContext(ctx, fmt.Sprint(`PRAGMA busy_timeout = `, busyTimeout.Milliseconds()))
}

// vacuum gives some of the file's free pages back to the disk and refills the reserve. It returns when to do so again.
func (w *groupWriter) vacuum(ctx context.Context) time.Duration {
	u, err := usageOf(Reader{ctx, w.statements})
	if err != nil {
		return vacuumInterval
	}
	full, step := w.reserve.diskIsFull(), max(w.reserve.size/reserveSteps/u.pageSize, 1)
	wasShrinking := w.shrinking
	w.shrinking, w.reserveLength = false, w.reserve.size
	switch {
	case u.autoVacuum != incrementalVacuum:
		// Its free pages are of no use to writes without room for their log.
		w.reserveLength -= min(u.freePages*u.pageSize, w.reserve.size/2)
	case u.freePages > step, full && u.freePages > 0:
		request := &writeRequest{change: func(tx *Tx) error {
			tx.MakesRoom()
			return tx.Each(func(Row) error { return nil }, fmt.Sprintf(`PRAGMA incremental_vacuum(%d)`, step))
		}}
		w.commitOnFullDisk(ctx, request)
		w.shrinking = request.err == nil
	}
	if full || wasShrinking && !w.shrinking {
		w.checkpoint(ctx)
	}
	w.reserve.refill(w.reserveLength)
	if w.shrinking {
		return vacuumPause
	}
	w.logIfFull(ctx)
	return vacuumInterval
}

// logIfFull logs when the disk becomes full, and when it has room again.
func (w *groupWriter) logIfFull(ctx context.Context) {
	full := w.reserve.diskIsFull()
	if full && !w.wasFull {
		slog.ErrorContext(ctx, "work is waiting for room", "error", ErrFull)
	} else if w.wasFull && !full {
		slog.InfoContext(ctx, "the disk has room again")
	}
	w.wasFull = full
}
