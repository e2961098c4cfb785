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

// letter is a message with the ID of its row.
type letter[M proto.Message] struct {
	id      string
	message M
}

// queue holds the letters that this process is about to send, or is sending.
type queue[M proto.Message] struct {
	mu      sync.Mutex
	waiting []letter[M]
	held    map[string]bool
	added   chan struct{}
}

func newQueue[M proto.Message]() *queue[M] {
	return &queue[M]{held: map[string]bool{}, added: make(chan struct{}, 1)}
}

func (q *queue[M]) add(letters []letter[M]) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, letter := range letters {
		if !q.held[letter.id] && len(q.held) < maxHeld {
			q.held[letter.id] = true
			q.waiting = append(q.waiting, letter)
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
func (q *queue[M]) take(ctx context.Context) []letter[M] {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-q.added:
			if batch := q.cut(); len(batch) > 0 {
				return batch
			}
		}
	}
}

func (q *queue[M]) cut() []letter[M] {
	q.mu.Lock()
	defer q.mu.Unlock()
	var batch []letter[M]
	for size := 0; len(q.waiting) > 0 && len(batch) < maxBatch && size < maxBatchBytes; q.waiting = q.waiting[1:] {
		size += proto.Size(q.waiting[0].message)
		batch = append(batch, q.waiting[0])
		q.waiting[0] = letter[M]{}
	}
	q.signal()
	return batch
}

func (q *queue[M]) forget(batch []letter[M]) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, letter := range batch {
		delete(q.held, letter.id)
	}
}

// backlogged reports whether letters are waiting for a sender.
func (q *queue[M]) backlogged() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.waiting) >= maxBatch
}
