package store_test

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/database/databasetest"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/locks"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// The count is made every two seconds. The time to write the queue is the yardstick, which suits a busy machine too.
func TestALongQueueIsReadOnlyOnceToCountThoseWithoutATicket(t *testing.T) {
	db := databasetest.New(t)
	if err := store.Migrate(t.Context(), db); err != nil {
		t.Fatal(err)
	}
	record := &orchestratorv1.RunRecord{Workflow: &landfallv1.Workflow{Namespace: "team"}, Ticket: &orchestratorv1.Ticket{Granted: true}}
	began := time.Now()
	err := db.Write(t.Context(), func(tx *database.Tx) (err error) {
		for i := range 3000 {
			uid := fmt.Sprint("run", i)
			err = cmp.Or(err, tx.Exec(`INSERT INTO orchestrator_runs (uid, namespace, name, created_at, updated_at, revision, audited_revision, record)
				VALUES ($1, 'team', $1, 1, 1, 1, 1, $2)`, uid, record))
			if i > 0 {
				err = cmp.Or(err, tx.Exec(`INSERT INTO orchestrator_tickets VALUES ($1, 1, $2, FALSE, 0, 1, $3)`, uid, locks.Quota("team"), record.Ticket))
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	writing := time.Since(began)
	counts, err := store.RunningWithoutTicket(db.Read(t.Context()), []string{"team"})
	if err != nil || counts["team"] != 1 {
		t.Errorf("got %v (error: %v), want 1", counts, err)
	}
	counting := time.Since(began) - writing
	t.Logf("counting took %s, and writing %s", counting, writing)
	if counting > writing {
		t.Error("counting took longer than writing")
	}
}

func TestAQuotaIsKeptUntilItsLabelGoes(t *testing.T) {
	db := databasetest.New(t)
	if err := store.Migrate(t.Context(), db); err != nil {
		t.Fatal(err)
	}
	err := db.Write(t.Context(), func(tx *database.Tx) error {
		table, err := store.OpenLockTable(tx)
		return cmp.Or(err, table.SetLimit(locks.Quota("a"), 1), table.SetLimit(locks.Quota("b"), 2), table.SetLimit(locks.Database("a", "key"), 3),
			table.UnsetLimit(locks.Quota("a"), locks.Unlimited))
	})
	if err != nil {
		t.Fatal(err)
	}
	if kept, err := store.NamespaceLimits(db.Read(t.Context())); err != nil || len(kept) != 1 || kept["b"] != 2 {
		t.Errorf("got %v (error: %v), want only b, with 2", kept, err)
	}
}
