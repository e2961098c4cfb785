// Package outbox owns the delivery of messages that follow from a change of state.
//
// A message is stored in the transaction that makes the change, and sent from memory as soon as
// that commits. If that fails, or the process dies first, any replica finds the row within a few
// seconds and sends it again. So a message arrives at least once, in no certain order.
//
// The owning service's migration creates the table:
//
//	CREATE TABLE name (id TEXT PRIMARY KEY, created_at BIGINT NOT NULL, due_at BIGINT NOT NULL, message BYTEA NOT NULL);
//	CREATE INDEX name_due ON name (due_at);
package outbox

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
)

const (
	// senders is few, so that messages gather into batches under load, but more than one, so that
	// a slow batch does not hold up the rest.
	senders = 3
	// resendAfter is how long a message is left to the replica that has it in memory.
	resendAfter     = 2 * time.Second
	deliveryTimeout = 30 * time.Second
)

// Deliver sends a batch. It returns nil only once the receiver has made all of it durable.
type Deliver[M proto.Message] func(ctx context.Context, batch []M) error

// Outbox delivers messages of one type to one receiver.
type Outbox[M proto.Message] struct {
	db      *database.DB
	table   string
	deliver Deliver[M]
	queue   *queue[M]
}

// New returns the outbox kept in a table. Nothing is delivered until Run.
func New[M proto.Message](db *database.DB, table string, deliver Deliver[M]) *Outbox[M] {
	return &Outbox[M]{db: db, table: table, deliver: deliver, queue: newQueue[M]()}
}

// Put stores messages, which must not be changed afterwards, and sends them once tx has committed.
func (o *Outbox[M]) Put(tx *database.Tx, messages ...M) error {
	now := time.Now()
	rows := make([]row[M], len(messages))
	for i, message := range messages {
		// IDs that start with the time keep the table's index compact.
		rows[i] = row[M]{fmt.Sprintf("%x-%.12s", now.UnixNano()+int64(i), rand.Text()), message}
		err := tx.Exec(`INSERT INTO `+o.table+` (id, created_at, due_at, message) VALUES ($1, $2, $3, $4)`,
			rows[i].id, now.UnixMicro(), now.Add(resendAfter).UnixMicro(), message)
		if err != nil {
			return err
		}
	}
	tx.AfterCommit(func() { o.queue.add(rows) })
	return nil
}

// Run delivers until ctx ends.
func (o *Outbox[M]) Run(ctx context.Context) {
	var loops sync.WaitGroup
	loops.Go(func() { o.publish(ctx) })
	for range senders {
		loops.Go(func() {
			for batch := o.queue.take(ctx); batch != nil; batch = o.queue.take(ctx) {
				o.send(ctx, batch)
				o.queue.forget(batch)
			}
		})
	}
	o.resendOverdue(ctx)
	loops.Wait()
}

// send leaves the rows of what it could not deliver for resendOverdue.
func (o *Outbox[M]) send(ctx context.Context, batch []row[M]) {
	err := o.call(ctx, batch)
	if err == nil {
		err = o.remove(ctx, batch)
	} else if code := status.Code(err); len(batch) > 1 && code != codes.Unavailable && code != codes.DeadlineExceeded && ctx.Err() == nil {
		// One message may be at fault, and must not keep the others back.
		o.send(ctx, batch[:len(batch)/2])
		o.send(ctx, batch[len(batch)/2:])
		return
	}
	if err != nil && ctx.Err() == nil {
		slog.WarnContext(ctx, "messages will be sent again", "outbox", o.table, "count", len(batch), "error", err)
	}
}

func (o *Outbox[M]) call(ctx context.Context, batch []row[M]) error {
	messages := make([]M, len(batch))
	for i, stored := range batch {
		messages[i] = stored.message
	}
	ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	return o.deliver(ctx, messages)
}

func (o *Outbox[M]) remove(ctx context.Context, batch []row[M]) error {
	return o.db.Write(ctx, func(tx *database.Tx) error {
		for _, stored := range batch {
			if err := tx.Exec(`DELETE FROM `+o.table+` WHERE id = $1`, stored.id); err != nil {
				return err
			}
		}
		return nil
	})
}
