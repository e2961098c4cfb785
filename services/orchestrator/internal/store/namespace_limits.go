package store

import (
	"fmt"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/locks"
)

// KeptQuotas returns, by namespace, the places under those limits on parallel workflows that Keep has made.
func KeptQuotas(r database.Reader) (map[string]int32, error) {
	prefix := locks.Quota("")
	kept, err := database.All(r, func(row database.Row) (lock Lock, err error) {
		err = row.Scan(&lock.Name, &lock.Limit)
		return lock, err
	}, `SELECT name, capacity FROM orchestrator_locks WHERE kept AND name LIKE $1`, prefix+"%")
	places := make(map[string]int32, len(kept))
	for _, lock := range kept {
		places[strings.TrimPrefix(lock.Name, prefix)] = lock.Limit
	}
	return places, err
}

// RunningWithoutPlace counts, in some namespaces, the workflows that started before their namespace had a limit.
func RunningWithoutPlace(r database.Reader, namespaces []string) (map[string]int32, error) {
	if len(namespaces) == 0 {
		return nil, nil
	}
	args, marks := []any{locks.Quota("")}, []string{}
	for _, namespace := range namespaces {
		args = append(args, namespace)
		marks = append(marks, fmt.Sprintf("$%d", len(args)))
	}
	// Adding '' rules out two indexes. That of namespaces has all the ended runs too, and by that of
	// tickets' names SQLite would read the whole queue for each run.
	records, err := database.All(r, func(row database.Row) (*orchestratorv1.RunRecord, error) {
		record := &orchestratorv1.RunRecord{}
		return record, row.Scan(record)
	}, `SELECT record FROM orchestrator_runs AS r WHERE finished_at IS NULL AND namespace || '' IN (`+strings.Join(marks, ", ")+`)
		AND NOT EXISTS (SELECT 1 FROM orchestrator_tickets WHERE run_uid = r.uid AND name || '' = CAST($1 AS TEXT) || r.namespace)`, args...)
	counts := map[string]int32{}
	for _, record := range records {
		if record.Ticket.GetGranted() && !record.Chore {
			counts[record.Workflow.Namespace]++
		}
	}
	return counts, err
}

// Unkeep undoes Keep, and leaves a lock that has tickets with another limit.
func (b *Board) Unkeep(name string, limit int32) error {
	if err := b.tx.Exec(`UPDATE orchestrator_locks SET kept = FALSE, capacity = $2 WHERE name = $1`, name, limit); err != nil {
		return err
	}
	return b.tx.Exec(`DELETE FROM orchestrator_locks WHERE name = $1 AND NOT EXISTS (SELECT 1 FROM orchestrator_tickets WHERE name = $1)`, name)
}
