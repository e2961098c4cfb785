package outbox

import (
	"context"
	"log/slog"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
)

const (
	scanInterval = time.Second
	// busyScanInterval applies while the table holds more than one scan takes.
	busyScanInterval = 20 * time.Millisecond
)

// resendOverdue queues the messages that nobody has delivered in time.
func (o *Outbox[M]) resendOverdue(ctx context.Context) {
	for {
		pause := scanInterval
		if !o.queue.backlogged() {
			rows, err := o.adoptOverdue(ctx)
			if err != nil && ctx.Err() == nil {
				slog.WarnContext(ctx, "cannot look for undelivered messages", "outbox", o.table, "error", err)
			}
			o.queue.add(rows)
			if len(rows) == maxBatch {
				pause = busyScanInterval
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// adoptOverdue postpones the rows that it returns, so that other replicas leave them alone and so
// that rows which cannot be delivered do not hide those behind them.
func (o *Outbox[M]) adoptOverdue(ctx context.Context) ([]row[M], error) {
	now := time.Now()
	rows, err := database.All(o.db.Read(ctx), o.scan,
		`SELECT id, message FROM `+o.table+` WHERE due_at <= $1 ORDER BY due_at, id LIMIT $2`, now.UnixMicro(), maxBatch)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	return rows, o.db.Write(ctx, func(tx *database.Tx) error {
		for _, stored := range rows {
			if err := tx.Exec(`UPDATE `+o.table+` SET due_at = $1 WHERE id = $2`, now.Add(resendAfter).UnixMicro(), stored.id); err != nil {
				return err
			}
		}
		return nil
	})
}

func (o *Outbox[M]) scan(from database.Row) (row[M], error) {
	var none M
	found := row[M]{message: none.ProtoReflect().New().Interface().(M)} // New keeps the type
	err := from.Scan(&found.id, found.message)
	return found, err
}
