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

// ErrUnknown says that an attempt or pod was never stored, or that its run has been forgotten.
var ErrUnknown = errors.New("no such attempt")

// IgnoreUnknown returns nil in place of ErrUnknown.
func IgnoreUnknown(err error) error {
	if errors.Is(err, ErrUnknown) {
		return nil
	}
	return err
}

func orUnknown(err error) error {
	if errors.Is(err, database.ErrNoRows) {
		return ErrUnknown
	}
	return err
}

//go:embed migrations
var migrations embed.FS

// Store reads and writes the collector's tables.
type Store struct {
	*database.DB

	// Limits are given to each attempt that is loaded.
	Limits attempt.Limits
	// logSize is how many of each container's last bytes are kept.
	logSize int64
}

// Open migrates the tables.
func Open(ctx context.Context, db *database.DB, limits attempt.Limits, logSize int64) (*Store, error) {
	if err := db.Migrate(ctx, "collector", migrations); err != nil {
		return nil, err
	}
	return &Store{db, limits, logSize}, nil
}

// LeaseTopic is notified when an executor of the attempt is to stop, or has lost its lease.
func LeaseTopic(attemptID string) string { return "collector/leases/" + attemptID }

// ContainersTopic is notified when an attempt with several main containers changes.
func ContainersTopic(attemptID string) string { return "collector/turns/" + attemptID }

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
