// Package logs holds a command's output on its way to the collector. Writing never blocks: past a
// limit the oldest lines are dropped, since the last ones explain a failure. The gap in the offsets
// is how the collector knows, and it says in the log how much is missing.
package logs

import (
	"context"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

const (
	// maxWaiting is the most that waits to be sent.
	maxWaiting = 16 << 20
	// maxBatch is about the most that one call carries.
	maxBatch = 1 << 20
	// Lines that wait share a chunk of up to maxChunk bytes if they came within chunkSpan.
	maxChunk  = 64 << 10
	chunkSpan = 100 * time.Millisecond
	// overhead is at least what a chunk takes beside its data.
	overhead = 64
)

// pending is a chunk that has not been sent, and so may still grow or be dropped.
type pending struct {
	time time.Time
	data []byte
}

func (p pending) size() int { return len(p.data) + overhead }

// Buffer is the log of one container.
type Buffer struct {
	wake chan struct{}

	mu      sync.Mutex
	sent    []*executorv1.LogChunk // not acknowledged yet
	offset  int64                  // where waiting starts
	waiting []pending
	size    int // of waiting
}

// NewBuffer returns an empty log.
func NewBuffer() *Buffer {
	return &Buffer{wake: make(chan struct{}, 1)}
}

// Send hands chunks to send as soon as there are any, until ctx ends or send fails.
func (b *Buffer) Send(ctx context.Context, send func(context.Context, []*executorv1.LogChunk) error) {
	for ctx.Err() == nil {
		if batch := b.nextBatch(); len(batch) > 0 {
			if send(ctx, batch) != nil {
				return
			}
			b.acknowledge(len(batch))
			continue
		}
		select {
		case <-b.wake:
		case <-ctx.Done():
		}
	}
}

// Remaining returns all that has not been acknowledged, dropping what does not fit in room bytes.
func (b *Buffer) Remaining(room int) []*executorv1.LogChunk {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, chunk := range b.sent {
		room -= len(chunk.GetData()) + overhead
	}
	b.dropTo(room)
	b.assignOffsets(b.size)
	return slices.Clone(b.sent)
}

// add takes whole lines.
func (b *Buffer) add(lines []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now, last := time.Now(), len(b.waiting)-1
	if last < 0 || len(b.waiting[last].data)+len(lines) > maxChunk || now.Sub(b.waiting[last].time) > chunkSpan {
		b.waiting = append(b.waiting, pending{time: now})
		b.size += overhead
		last++
	}
	b.waiting[last].data = append(b.waiting[last].data, lines...)
	b.size += len(lines)
	b.dropTo(maxWaiting)
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

func (b *Buffer) nextBatch() []*executorv1.LogChunk {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.assignOffsets(maxBatch)
	return slices.Clone(b.sent)
}

func (b *Buffer) acknowledge(chunks int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.sent = slices.Delete(b.sent, 0, chunks)
}

func (b *Buffer) dropTo(limit int) {
	for b.size > limit && len(b.waiting) > 0 {
		b.offset += int64(len(b.pop().data))
	}
}

// assignOffsets moves about budget bytes from waiting to sent, where they never change again.
func (b *Buffer) assignOffsets(budget int) {
	for budget > 0 && len(b.waiting) > 0 {
		next := b.pop()
		budget -= next.size()
		b.sent = append(b.sent, &executorv1.LogChunk{Offset: b.offset, Time: timestamppb.New(next.time), Data: next.data})
		b.offset += int64(len(next.data))
	}
}

func (b *Buffer) pop() pending {
	oldest := b.waiting[0]
	b.waiting[0] = pending{}
	b.waiting = b.waiting[1:]
	b.size -= oldest.size()
	return oldest
}
