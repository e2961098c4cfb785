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
			letters, err := o.adoptOverdue(ctx)
			if err != nil && ctx.Err() == nil {
				slog.WarnContext(ctx, "cannot look for undelivered messages", "outbox", o.table, "error", err)
			}
			o.queue.add(letters)
			if len(letters) == maxBatch {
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

// adoptOverdue puts off the rows that it returns, so that other replicas leave them alone and so
// that rows which cannot be delivered do not hide those behind them.
func (o *Outbox[M]) adoptOverdue(ctx context.Context) ([]letter[M], error) {
	now := time.Now()
	letters, err := database.All(o.db.Read(ctx), o.scan,
		`SELECT id, message FROM `+o.table+` WHERE due_at <= $1 ORDER BY due_at, id LIMIT $2`, now.UnixMicro(), maxBatch)
	if err != nil || len(letters) == 0 {
		return nil, err
	}
	return letters, o.db.Write(ctx, func(tx *database.Tx) error {
		for _, letter := range letters {
			if err := tx.Exec(`UPDATE `+o.table+` SET due_at = $1 WHERE id = $2`, now.Add(resendAfter).UnixMicro(), letter.id); err != nil {
				return err
			}
		}
		return nil
	})
}

func (o *Outbox[M]) scan(row database.Row) (letter[M], error) {
	var none M
	found := letter[M]{message: none.ProtoReflect().New().Interface().(M)} // New keeps the type
	err := row.Scan(&found.id, found.message)
	return found, err
}
