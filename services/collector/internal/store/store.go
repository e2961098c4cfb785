// Package store owns the collector's tables. It decides nothing about attempts.
//
// On PostgreSQL rows are locked in one order: the run, then the attempt, then leases by their key.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/services/collector/internal/attempt"
)

// The outboxes: the snapshots and the uploads that the orchestrator has yet to acknowledge, and the
// endings that wait for their logs to be archived.
const (
	UnarchivedTable = "collector_unarchived"
	OutboxTable     = "collector_outbox"
	UploadsTable    = "collector_uploads"
)

// ErrUnknown says that an attempt was never opened, or has been forgotten.
var ErrUnknown = errors.New("no such attempt")

//go:embed migrations
var migrations embed.FS

// Store reads and writes the collector's tables.
type Store struct {
	db     *database.DB
	limits attempt.Limits
}

// Open migrates the tables. The attempts that it loads run under the limits.
func Open(ctx context.Context, db *database.DB, limits attempt.Limits) (*Store, error) {
	if err := db.Migrate(ctx, "collector", migrations); err != nil {
		return nil, err
	}
	return &Store{db, limits}, nil
}

// LeaseTopic is notified when an executor of the attempt is to stop, or has lost its lease.
func LeaseTopic(attemptID string) string { return "collector/leases/" + attemptID }

// TurnTopic is notified when an attempt with several main containers changes.
func TurnTopic(attemptID string) string { return "collector/turns/" + attemptID }

// LogTopic is notified when the run's logs grow.
func LogTopic(runUID string) string { return "collector/logs/" + runUID }

func nullTime(t time.Time) sql.NullInt64 {
	return sql.NullInt64{Int64: t.UnixMicro(), Valid: !t.IsZero()}
}

// listSize is the length of every IN list, so that each such statement is prepared only once.
const listSize = 64

// list is the placeholders of an IN list that follows one other argument.
var list = func() string {
	placeholders := make([]string, listSize)
	for i := range placeholders {
		placeholders[i] = fmt.Sprintf("$%d", i+2)
	}
	return "(" + strings.Join(placeholders, ", ") + ")"
}()

// withList gives the arguments of a statement that uses list, repeating values to fill it.
func withList[F, T any](first F, values []T) []any {
	args := append(make([]any, 0, 1+listSize), first)
	for i := range listSize {
		args = append(args, values[i%len(values)])
	}
	return args
}
