package scheduler

import (
	"context"
	"time"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/ledger"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/store"
)

// dueTopic is notified when a cron workflow needs a turn sooner than it did.
const dueTopic = "scheduler"

// turn is a cron workflow inside the transaction that has it locked.
type turn struct {
	*ledger.Cron

	service *Service
	tx      *database.Tx
	uid     string
	now     time.Time
	// wasDue is when the last turn said that the next was due, or zero.
	wasDue time.Time
}

func (s *Service) begin(tx *database.Tx, evaluator expression.Evaluator, cron store.Cron) (*turn, error) {
	stored, err := store.Lock(s.db, tx, cron)
	if err != nil {
		return nil, err
	}
	uid, now := string(stored.Manifest.UID), time.Now()
	t := &turn{ledger.Open(stored.Manifest, stored.Record, s.ledgerSize, now), s, tx, uid, now, stored.Due}
	t.Evaluator = evaluator
	waiting, err := store.Waiting(tx.Reader, uid)
	t.Load(waiting...)
	return t, err
}

// change gives a cron workflow a turn in which the slots up to now are recorded before anything else
// happens. What follows from it is left to the timer.
func (s *Service) change(ctx context.Context, cron store.Cron, change func(*turn) error) error {
	return s.write(ctx, func(tx *database.Tx, evaluator expression.Evaluator) error {
		t, err := s.begin(tx, evaluator, cron)
		if err != nil {
			return err
		}
		if t.Record.Deleted {
			return store.ErrNotFound
		}
		t.Tick()
		if err := change(t); err != nil {
			return err
		}
		t.Tick()
		if err := t.saveSlots(); err != nil {
			return err
		}
		due := t.Due()
		if work, err := t.chores(); err != nil {
			return err
		} else if !work.isEmpty() {
			due = t.now
		}
		return t.end(due)
	})
}

// fetch loads the slots that are stored at some instants.
func (t *turn) fetch(instants ...time.Time) error {
	for _, instant := range instants {
		if t.Has(instant) {
			continue
		}
		if err := t.fetchBetween(instant, instant); err != nil {
			return err
		}
	}
	return nil
}

func (t *turn) fetchBetween(from, through time.Time) error {
	slots, err := store.Between(t.tx.Reader, t.uid, from, through)
	t.Load(slots...)
	return err
}

func (t *turn) edit(manifest *spec.CronWorkflow) error {
	old := t.Manifest
	manifest.UID, manifest.CreationTimestamp, manifest.Generation = old.UID, old.CreationTimestamp, old.Generation+1
	t.Edit(manifest)
	return store.SaveManifest(t.tx, manifest)
}

// saveSlots stores the slots that have changed, and prunes the ledger if it is time to.
func (t *turn) saveSlots() error {
	for _, slot := range t.Changed() {
		if err := store.SaveSlot(t.tx, t.uid, slot); err != nil {
			return err
		}
	}
	if !t.Overgrown() {
		return nil
	}
	t.Record.Added = 0
	from, through, err := store.Oldest(t.tx.Reader, t.uid, t.Size)
	if err != nil || through.IsZero() {
		return err
	}
	t.Prune(from, through)
	return store.Prune(t.tx, t.uid, t.Record.Pruned)
}

func (t *turn) end(due time.Time) error {
	if !due.IsZero() && (t.wasDue.IsZero() || due.Before(t.wasDue)) {
		t.tx.Notify(dueTopic)
	}
	t.tx.AfterCommit(func() { t.service.metrics.measure(t.Cron) })
	return store.Save(t.tx, t.uid, t.Record, due)
}
