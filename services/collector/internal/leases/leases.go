// Package leases answers executors' heartbeats. It commits their renewals in batches, holds each call
// until there is a reason to stop or the next one is due, and enforces leases shorter than the config's.
package leases

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	"github.com/landfall-workflows/landfall/services/collector/internal/attempt"
	"github.com/landfall-workflows/landfall/services/collector/internal/lifecycle"
	"github.com/landfall-workflows/landfall/services/collector/internal/rpcerror"
	"github.com/landfall-workflows/landfall/services/collector/internal/store"
)

const (
	// heartbeatsPerLease leaves an executor two thirds of its lease to find another replica.
	heartbeatsPerLease = 3
	// batchPause lets heartbeats gather, so that a replica commits renewals at most twenty times a second.
	batchPause = 50 * time.Millisecond
)

// Renewer renews the leases of the executors that call this replica.
type Renewer struct {
	store   *store.Store
	writer  *lifecycle.Writer
	stopped <-chan struct{}
	// expected maps the key hash of each short lease to the *context.CancelFunc of the wait for its next heartbeat.
	expected sync.Map

	mu sync.Mutex
	// keyHashes are the next batch, and results where the outcome of each goes. added says that there are some.
	keyHashes [][]byte
	results   []chan<- renewal
	added     chan struct{}
}

// renewal is the result for one heartbeat. It is zero if there is no such lease.
type renewal struct {
	store.Renewal

	err error
}

// NewRenewer returns a renewer, which needs Run. Closing stopped ends the heartbeats that it holds.
func NewRenewer(tables *store.Store, writer *lifecycle.Writer, stopped <-chan struct{}) *Renewer {
	return &Renewer{store: tables, writer: writer, stopped: stopped, added: make(chan struct{}, 1)}
}

// Heartbeat renews a lease, and reports whether the command is to stop. It reads the attempt only when
// notified, or when it finds no lease. If a notification is lost, the next renewal gives the same answer.
func (r *Renewer) Heartbeat(ctx context.Context, req *executorv1.HeartbeatRequest) (stop bool, err error) {
	session := req.GetSession()
	changed, unsubscribe := r.store.Subscribe(store.LeaseTopic(session.GetAttemptId()))
	defer unsubscribe()
	began, keyHash := time.Now(), attempt.Hash(session.GetKey())
	r.stopExpecting(keyHash)
	renewed := r.enqueue(keyHash)
	var nextIsDue <-chan time.Time
	var last store.Renewal
	for !stop || req.GetStopping() {
		var lease store.Renewal
		select {
		case result := <-renewed:
			if lease, err = result.Renewal, result.err; err == nil && lease.ExpiresAt.IsZero() {
				lease, err = r.readAttempt(ctx, session)
			}
			last = lease
			nextIsDue = time.After(attempt.HeartbeatLease(lease.Duration)/heartbeatsPerLease - time.Since(began))
		case <-changed:
			lease, err = r.readAttempt(ctx, session)
		case <-nextIsDue:
			r.expectHeartbeat(ctx, session.GetAttemptId(), keyHash, last, began)
			return stop, nil
		case <-r.stopped:
			err = rpcerror.ErrStopped
		case <-ctx.Done():
			err = ctx.Err()
		}
		if err != nil {
			return false, err
		}
		stop = stop || lease.Stop
	}
	return true, nil
}

func (r *Renewer) readAttempt(ctx context.Context, session *executorv1.Session) (store.Renewal, error) {
	state, err := r.store.Attempt(r.store.Read(ctx), session.GetAttemptId())
	if err != nil {
		return store.Renewal{}, err
	}
	stop, err := state.ShouldStop(session)
	return store.Renewal{Duration: state.Lease.AsDuration(), Stop: stop}, err
}

func (r *Renewer) enqueue(keyHash []byte) <-chan renewal {
	result := make(chan renewal, 1)
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.keyHashes) == 0 {
		r.added <- struct{}{} // It has room: Run takes the batch only after it has received.
	}
	r.keyHashes, r.results = append(r.keyHashes, keyHash), append(r.results, result)
	return result
}

// Run commits the renewals of many heartbeats at a time, until ctx ends.
func (r *Renewer) Run(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		select {
		case <-ctx.Done():
		case <-r.added:
			r.renewBatch(ctx)
		}
	}, batchPause)
}

func (r *Renewer) renewBatch(ctx context.Context) {
	r.mu.Lock()
	keyHashes, results := r.keyHashes, r.results
	r.keyHashes, r.results = nil, nil
	r.mu.Unlock()
	var renewed map[string]store.Renewal
	err := r.writer.Write(ctx, func(tx lifecycle.Tx) (err error) {
		renewed, err = r.store.Renew(tx.Tx, keyHashes, tx.Now)
		return err
	})
	if ctx.Err() != nil {
		err = rpcerror.ErrStopped
	}
	for i, result := range results {
		result <- renewal{renewed[string(keyHashes[i])], err}
	}
}
