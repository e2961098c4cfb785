package database

import (
	"context"
	"maps"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	pollInterval = 50 * time.Millisecond
	// notificationSlots is how many notifications a sender keeps, which is over a second's worth.
	notificationSlots = 128
	// notificationAge is when a row is removed, since its sender may have gone.
	notificationAge = time.Minute
)

// notificationTable carries topics through landfall_notifications, for processes that cannot listen. Each sender
// commits its rows one after another, so a reader needs only the last number that it has had of each.
type notificationTable struct {
	topics *topics
	sender string

	// These belong to the goroutine that sends.
	sent     int64
	prunedAt time.Time
	// received belongs to the goroutine that polls.
	received map[string]received
}

type received struct {
	number int64
	at     time.Time
}

// queue adds the statements that store some topics. If they fail, readers notice the missing number.
func (t *notificationTable) queue(batch *pgx.Batch, topics []string) {
	const now = `(extract(epoch FROM now()) * 1000000)::bigint`
	t.sent++
	batch.Queue(`SELECT set_config('synchronous_commit', 'off', true)`)
	batch.Queue(`INSERT INTO landfall_notifications VALUES ($1, $2, $3, $4, `+now+`)
		ON CONFLICT (sender, slot) DO UPDATE SET number = excluded.number, topics = excluded.topics, sent_at = excluded.sent_at`,
		t.sender, t.sent%notificationSlots, t.sent, strings.Join(topics, "\n"))
	if time.Since(t.prunedAt) > notificationAge {
		t.prunedAt = time.Now()
		batch.Queue(`DELETE FROM landfall_notifications WHERE (sender, slot) IN (
			SELECT sender, slot FROM landfall_notifications WHERE sent_at < `+now+` - $1 FOR UPDATE SKIP LOCKED)`, notificationAge.Microseconds())
	}
}

// poll publishes what the other processes have stored since the last poll.
func (t *notificationTable) poll(ctx context.Context, conn *pgxpool.Conn) error {
	maps.DeleteFunc(t.received, func(_ string, last received) bool { return time.Since(last.at) > time.Hour })
	var senders []string
	var numbers []int64
	for sender, last := range t.received {
		senders, numbers = append(senders, sender), append(numbers, last.number)
	}
	rows, err := conn.Query(ctx, `SELECT sender, number, topics FROM landfall_notifications
		LEFT JOIN unnest($2::text[], $3::bigint[]) AS heard (sender, last) USING (sender)
		WHERE sender <> $1 AND number > coalesce(last, 0) ORDER BY number`, t.sender, senders, numbers)
	if err != nil {
		return err
	}
	var sender, topics string
	var number int64
	missed := false
	_, err = pgx.ForEachRow(rows, []any{&sender, &number, &topics}, func() error {
		missed = missed || number != t.received[sender].number+1
		t.received[sender] = received{number, time.Now()}
		t.topics.publishLines(topics)
		return nil
	})
	if missed {
		t.topics.publishAll()
	}
	return err
}
