package database

import (
	"context"
	"strings"
	"sync"
	"time"
)

// Subscribe returns a channel that is signalled after a transaction has notified the topic.
// Signals are hints: they are merged, may be spurious, and may be lost, so subscribe first, then
// read, and read again after a while in any case.
func (db *DB) Subscribe(topic string) (signals <-chan struct{}, unsubscribe func()) {
	return db.topics.subscribe(topic)
}

// SignalEvery signals all subscribers at an interval, until ctx ends. It is for following what another process
// writes to an SQLite file, of which no notification tells.
func (db *DB) SignalEvery(ctx context.Context, interval time.Duration) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(interval):
			db.topics.publishAll()
		}
	}
}

// topics signals the subscribers in this process.
type topics struct {
	mu          sync.Mutex
	subscribers map[string]map[chan struct{}]bool
}

func newTopics() *topics { return &topics{subscribers: map[string]map[chan struct{}]bool{}} }

func (t *topics) subscribe(topic string) (<-chan struct{}, func()) {
	signals := make(chan struct{}, 1)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.subscribers[topic] == nil {
		t.subscribers[topic] = map[chan struct{}]bool{}
	}
	t.subscribers[topic][signals] = true
	return signals, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.subscribers[topic], signals)
		if len(t.subscribers[topic]) == 0 {
			delete(t.subscribers, topic)
		}
	}
}

func (t *topics) publish(topic string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	signal(t.subscribers[topic])
}

func (t *topics) publishLines(lines string) {
	for topic := range strings.SplitSeq(lines, "\n") {
		t.publish(topic)
	}
}

func (t *topics) isWatched() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.subscribers) > 0
}

// publishAll makes up for notifications that may have been missed.
func (t *topics) publishAll() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, subscribers := range t.subscribers {
		signal(subscribers)
	}
}

func signal(subscribers map[chan struct{}]bool) {
	for signals := range subscribers {
		select {
		case signals <- struct{}{}:
		default:
		}
	}
}
