package database

import (
	"context"
	"crypto/rand"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	// notifyPause gathers a busy replica's topics into fewer notifications, each of which wakes every process.
	notifyPause   = 10 * time.Millisecond
	notifyTimeout = 5 * time.Second
	// payloadSize is well within PostgreSQL's 8,000 bytes.
	payloadSize = 7000
)

// notifier carries topics between replicas, on one channel. They are sent after their transaction,
// because PostgreSQL lets only one that has notified commit at a time, flush included.
type notifier struct {
	topics *topics
	table  notificationTable
	// sender is the first line of this process's payloads, whose topics it has published already.
	sender string

	mu     sync.Mutex
	unsent map[string]bool
	added  chan struct{}
}

func newNotifier(topics *topics) *notifier {
	sender := rand.Text()
	return &notifier{
		topics: topics, sender: sender, unsent: map[string]bool{}, added: make(chan struct{}, 1),
		table: notificationTable{topics: topics, sender: sender, received: map[string]received{}},
	}
}

func (n *notifier) add(topics []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, topic := range topics {
		n.unsent[topic] = true
		select {
		case n.added <- struct{}{}:
		default:
		}
	}
}

func (n *notifier) take() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	defer clear(n.unsent)
	return slices.Collect(maps.Keys(n.unsent))
}

func (n *notifier) payloads(topics []string) (payloads []string) {
	for _, topic := range topics {
		if len(payloads) == 0 || len(payloads[len(payloads)-1])+len(topic) > payloadSize {
			payloads = append(payloads, n.sender)
		}
		payloads[len(payloads)-1] += "\n" + topic
	}
	return payloads
}

func (n *notifier) send(ctx context.Context, current func() *serverPool) {
	for {
		select {
		case <-ctx.Done():
			n.flush(ctx, current())
			return
		case <-n.added:
			n.flush(ctx, current())
			time.Sleep(notifyPause)
		}
	}
}

// flush outlasts ctx, so that a replica's last commits are announced too.
func (n *notifier) flush(ctx context.Context, sp *serverPool) {
	topics := n.take()
	if len(topics) == 0 {
		return
	}
	batch := &pgx.Batch{}
	if sp.poolMode != noPooler {
		n.table.queue(batch, topics)
	}
	// From behind a pooler too, since another replica may be connected directly.
	batch.Queue(`SELECT pg_notify('landfall', payload) FROM unnest($1::text[]) AS payload`, n.payloads(topics))
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), notifyTimeout)
	defer cancel()
	if err := sp.pool.SendBatch(ctx, batch).Close(); err != nil {
		slog.DebugContext(ctx, "other replicas were not notified", "error", err)
	}
}

func (n *notifier) listen(ctx context.Context, conn *pgx.Conn) error {
	_, err := conn.Exec(ctx, `LISTEN landfall`)
	if err == nil {
		n.topics.publishAll()
	}
	return err
}

// receive publishes the notifications of a listening connection until ctx ends, which is no error.
func (n *notifier) receive(ctx context.Context, conn *pgx.Conn) error {
	for {
		notification, err := conn.WaitForNotification(ctx)
		switch {
		case err != nil && ctx.Err() != nil:
			return nil
		case err != nil:
			return err
		}
		if sender, topics, _ := strings.Cut(notification.Payload, "\n"); sender != n.sender {
			n.topics.publishLines(topics)
		}
	}
}
