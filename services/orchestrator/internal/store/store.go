// Package store owns the orchestrator's tables: runs and their nodes, locks, memoized results, cron slots,
// event bindings and references to artifacts. It holds SQL and no decisions.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
)

// The outboxes: orders that the pod-manager has yet to accept, endings that the scheduler has yet to
// record, and lookups that have yet to be answered.
const (
	OrdersTable  = "orchestrator_outbox"
	EndingsTable = "orchestrator_endings"
	LookupsTable = "orchestrator_asks"
)

// Latest is the name that stands for a namespace's newest workflow.
const Latest = "@latest"

var (
	// ErrNotFound means that there is no such run, or none any more.
	ErrNotFound = errors.New("no such workflow")
	// ErrExists means that the run's name or idempotency key is taken.
	ErrExists = errors.New("the workflow exists already")
	// ErrKeyOfDeletedRun means that the idempotency key is that of a run which was deleted a short while ago.
	ErrKeyOfDeletedRun = errors.New("a request with this idempotency key has started a workflow, which has since been deleted")
	// ErrSourceGone means that a run was deleted while it was being resubmitted.
	ErrSourceGone = errors.New("the workflow was deleted while it was being resubmitted")
	// ErrDamaged is wrapped by the error for stored data of a run that cannot be read.
	ErrDamaged = errors.New("what is stored of this workflow is damaged")
	// ErrConflict means that the run has changed since it was read.
	ErrConflict = errors.New("the workflow has changed meanwhile")
)

//go:embed migrations
var migrations embed.FS

// Migrate brings the tables up to date.
func Migrate(ctx context.Context, db *database.DB) error {
	return db.Migrate(ctx, "orchestrator", migrations)
}

// Topic is notified whenever the run changes or is deleted.
func Topic(uid string) string { return "run/" + uid }

func notFound(err error) error {
	if errors.Is(err, database.ErrNoRows) {
		return ErrNotFound
	}
	return err
}

// Micros is how a time is stored, rounded up so that no timer fires early. The zero time is NULL.
func Micros(t time.Time) sql.NullInt64 {
	return sql.NullInt64{Int64: t.Add(time.Microsecond - 1).UnixMicro(), Valid: !t.IsZero()}
}

func stampMicros(t *timestamppb.Timestamp) sql.NullInt64 {
	if t == nil {
		return sql.NullInt64{}
	}
	return Micros(t.AsTime())
}
