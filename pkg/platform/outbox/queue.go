package outbox

import (
	"context"
	"sync"

	"google.golang.org/protobuf/proto"
)

const (
	maxBatch      = 500
	maxBatchBytes = 4 << 20
	// maxHeld bounds memory while the receiver is down. What does not fit waits in the table.
	maxHeld = 20_000
)

// row is a message with the ID of its row.
type row[M proto.Message] struct {
	id      string
	message M
}

// queue holds the rows that this process is about to send, or is sending.
type queue[M proto.Message] struct {
	mu      sync.Mutex
	waiting []row[M]
	held    map[string]bool
	added   chan struct{}
}

func newQueue[M proto.Message]() *queue[M] {
	return &queue[M]{held: map[string]bool{}, added: make(chan struct{}, 1)}
}

func (q *queue[M]) add(rows []row[M]) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, stored := range rows {
		if !q.held[stored.id] && len(q.held) < maxHeld {
			q.held[stored.id] = true
			q.waiting = append(q.waiting, stored)
		}
	}
	q.signal()
}

func (q *queue[M]) signal() {
	if len(q.waiting) > 0 {
		select {
		case q.added <- struct{}{}:
		default:
		}
	}
}

// take waits for a batch. It returns nil once ctx has ended.
func (q *queue[M]) take(ctx context.Context) []row[M] {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-q.added:
			if batch := q.nextBatch(); len(batch) > 0 {
				return batch
			}
		}
	}
}

func (q *queue[M]) nextBatch() []row[M] {
	q.mu.Lock()
	defer q.mu.Unlock()
	var batch []row[M]
	for size := 0; len(q.waiting) > 0 && len(batch) < maxBatch && size < maxBatchBytes; q.waiting = q.waiting[1:] {
		size += proto.Size(q.waiting[0].message)
		batch = append(batch, q.waiting[0])
		q.waiting[0] = row[M]{}
	}
	q.signal()
	return batch
}

func (q *queue[M]) forget(batch []row[M]) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, stored := range batch {
		delete(q.held, stored.id)
	}
}

// backlogged reports whether rows are waiting for a sender.
func (q *queue[M]) backlogged() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.waiting) >= maxBatch
}
