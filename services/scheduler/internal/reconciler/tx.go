package reconciler

import (
	"time"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/ledger"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/store"
)

// Tx is a cron workflow inside the transaction that has it locked.
type Tx struct {
	*ledger.Cron

	metrics instruments
	tx      *database.Tx
	uid     string
	// wasDue is when the last reconciliation said that the next was due, or zero.
	wasDue time.Time
}

func (r *Reconciler) begin(tx *database.Tx, evaluator expression.Evaluator, cron store.Cron) (*Tx, error) {
	stored, err := store.Lock(r.db, tx, cron)
	if err != nil {
		return nil, err
	}
	uid := string(stored.Manifest.UID)
	t := &Tx{ledger.Open(stored.Manifest, stored.Record, time.Now()), r.metrics, tx, uid, stored.Due}
	t.Size, t.Evaluator = r.ledgerSize, evaluator
	waiting, err := store.Waiting(tx.Reader, uid)
	t.Load(waiting...)
	return t, err
}

// loadAt loads the slots that are stored at some instants.
func (t *Tx) loadAt(instants ...time.Time) error {
	for _, instant := range instants {
		if t.Has(instant) {
			continue
		}
		if err := t.LoadBetween(instant, instant); err != nil {
			return err
		}
	}
	return nil
}

// LoadBetween loads the slots of a period, ends included.
func (t *Tx) LoadBetween(from, through time.Time) error {
	slots, err := store.Between(t.tx.Reader, t.uid, from, through)
	t.Load(slots...)
	return err
}

// SlotByKey returns the slot of the trigger that had an idempotency key, or store.ErrNotFound.
func (t *Tx) SlotByKey(key string) (*ledger.Slot, error) {
	return store.SlotByKey(t.tx.Reader, t.uid, key)
}

// Delete frees the cron workflow's name at once, and leaves the removal of its runs and rows to the timer.
func (t *Tx) Delete() error {
	t.tx.MakesRoom()
	t.Record.Deleted = true
	return store.FreeName(t.tx, t.uid)
}

// SaveManifest stores a manifest as the next generation, and puts it in force.
func (t *Tx) SaveManifest(manifest *spec.CronWorkflow) error {
	old := t.Manifest
	manifest.UID, manifest.CreationTimestamp, manifest.Generation = old.UID, old.CreationTimestamp, old.Generation+1
	t.Edit(manifest)
	return store.SaveManifest(t.tx, manifest)
}

// saveSlots stores the slots that have changed, and prunes the ledger if it is time to.
func (t *Tx) saveSlots() error {
	for _, slot := range t.Changed() {
		if err := store.SaveSlot(t.tx, t.uid, slot); err != nil {
			return err
		}
	}
	if !t.NeedsPruning() {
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

// end stores the record, and when the next reconciliation is due.
func (t *Tx) end(due time.Time) error {
	if !due.IsZero() && (t.wasDue.IsZero() || due.Before(t.wasDue)) {
		t.tx.Notify(dueTopic)
	}
	t.tx.AfterCommit(func() { t.metrics.record(t.Cron) })
	return store.Save(t.tx, t.uid, t.Record, due)
}
