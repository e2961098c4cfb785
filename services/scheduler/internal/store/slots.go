package store

import (
	"database/sql"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	schedulerv1 "github.com/landfall-workflows/landfall/proto/landfall/scheduler/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Stage classifies the slots that still need work, so that an index can find them.
type Stage string

// A pending slot is in one of the first two stages. One that has started follows its run, until that is deleted.
const (
	Pending    Stage = "pending"
	Backfilled Stage = "backfilled"
	Running    Stage = "running"
	Succeeded  Stage = "succeeded"
	Failed     Stage = "failed"
)

func stageOf(record *schedulerv1.SlotRecord) Stage {
	switch slot := record.Slot; {
	case slot.Fate == landfallv1.Fate_FATE_PENDING && slot.Origin == landfallv1.SlotOrigin_SLOT_ORIGIN_BACKFILL:
		return Backfilled
	case slot.Fate == landfallv1.Fate_FATE_PENDING:
		return Pending
	case slot.Fate != landfallv1.Fate_FATE_STARTED || record.RunGone:
		return ""
	case slot.RunEndedAt == nil:
		return Running
	case slot.RunPhase == landfallv1.Phase_PHASE_SUCCEEDED:
		return Succeeded
	}
	return Failed
}

const selectSlots = `SELECT record FROM scheduler_slots WHERE cron_uid = $1 `

func slots(r database.Reader, query string, args ...any) ([]*schedulerv1.SlotRecord, error) {
	return database.All(r, database.Message[schedulerv1.SlotRecord], query, args...)
}

// SaveSlot stores a slot.
func SaveSlot(tx *database.Tx, uid string, record *schedulerv1.SlotRecord) error {
	ended := sql.NullInt64{Int64: record.Slot.RunEndedAt.AsTime().UnixMicro(), Valid: record.Slot.RunEndedAt != nil}
	return tx.Exec(`INSERT INTO scheduler_slots VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (cron_uid, instant) DO UPDATE SET stage = $3, ended_at = $4, record = $6`,
		uid, record.Slot.Instant.AsTime().UnixMicro(), orNull(string(stageOf(record))), ended, orNull(record.Key), record)
}

// Waiting returns the pending slots that one reconciliation can get to. Of a backfill, which may be long,
// those are one to settle and the one after it.
func Waiting(r database.Reader, uid string) ([]*schedulerv1.SlotRecord, error) {
	return slots(r, selectSlots+`AND stage = $2 UNION ALL SELECT record FROM (`+
		selectSlots+`AND stage = $3 ORDER BY instant LIMIT 2) AS head`, uid, string(Pending), string(Backfilled))
}

// Between returns the slots of a period, ends included.
func Between(r database.Reader, uid string, from, through time.Time) ([]*schedulerv1.SlotRecord, error) {
	return slots(r, selectSlots+`AND instant BETWEEN $2 AND $3`, uid, from.UnixMicro(), through.UnixMicro())
}

// SlotByKey returns the slot of the trigger that had an idempotency key.
func SlotByKey(r database.Reader, uid, key string) (*schedulerv1.SlotRecord, error) {
	return database.Message[schedulerv1.SlotRecord](r.Get(selectSlots+`AND request_key = $2`, uid, key))
}

// Active returns the oldest slots whose runs have not ended.
func Active(r database.Reader, uid string, limit int) ([]*schedulerv1.SlotRecord, error) {
	return slots(r, selectSlots+`AND stage = $2 ORDER BY instant LIMIT $3`, uid, string(Running), limit)
}

// Before returns the slots that precede an instant in microseconds, newest first.
func Before(r database.Reader, uid string, instant int64, limit int) ([]*schedulerv1.SlotRecord, error) {
	return slots(r, selectSlots+`AND instant < $2 ORDER BY instant DESC LIMIT $3`, uid, instant, limit)
}

// Surplus returns the slots of a stage that are over a history limit, which keeps the runs that ended last.
func Surplus(r database.Reader, uid string, stage Stage, keep, limit int) ([]*schedulerv1.SlotRecord, error) {
	return slots(r, selectSlots+`AND stage = $2 ORDER BY ended_at DESC, instant DESC LIMIT $3 OFFSET $4`, uid, string(stage), limit, keep)
}

// Oldest returns the period of the slots that are not among the newest keep, or zeroes if there are none.
func Oldest(r database.Reader, uid string, keep int) (from, through time.Time, err error) {
	var first, last sql.NullInt64
	err = r.Get(`SELECT (SELECT MIN(instant) FROM scheduler_slots WHERE cron_uid = $1),
		(SELECT instant FROM scheduler_slots WHERE cron_uid = $1 ORDER BY instant DESC LIMIT 1 OFFSET $2)`, uid, keep).Scan(&first, &last)
	return timeOf(first), timeOf(last), err
}

// Prune removes the slots of a period, except those that have a stage.
func Prune(tx *database.Tx, uid string, period *landfallv1.Period) error {
	return tx.Exec(`DELETE FROM scheduler_slots WHERE cron_uid = $1 AND instant BETWEEN $2 AND $3 AND stage IS NULL`,
		uid, period.From.AsTime().UnixMicro(), period.Through.AsTime().UnixMicro())
}

// AnyPending reports whether a slot of a period has no fate yet.
func AnyPending(r database.Reader, uid string, period *landfallv1.Period) (bool, error) {
	return database.Column[bool](r.Get(`SELECT EXISTS (SELECT 1 FROM scheduler_slots
		WHERE cron_uid = $1 AND stage IN ($2, $3) AND instant BETWEEN $4 AND $5)`,
		uid, string(Pending), string(Backfilled), period.From.AsTime().UnixMicro(), period.Through.AsTime().UnixMicro()))
}

// EachRunInput visits the texts from which later runs will be made: each cron workflow's manifest,
// and the values of the parameters that pending triggers set.
func EachRunInput(r database.Reader, visit func(cronUID, text string)) error {
	err := r.Each(func(row database.Row) error {
		var uid string
		var manifest []byte
		err := row.Scan(&uid, &manifest)
		visit(uid, string(manifest))
		return err
	}, `SELECT cron_uid, manifest FROM scheduler_manifests`)
	if err != nil {
		return err
	}
	return r.Each(func(row database.Row) error {
		var uid string
		record := &schedulerv1.SlotRecord{}
		err := row.Scan(&uid, record)
		for _, parameter := range record.GetOptions().GetParameters() {
			visit(uid, parameter.Value)
		}
		return err
	}, `SELECT cron_uid, record FROM scheduler_slots WHERE stage = $1 AND cron_uid IN (SELECT uid FROM scheduler_crons)`, string(Pending))
}
