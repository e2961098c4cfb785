package database_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/database/databasetest"
)

func migrations(count int) fstest.MapFS {
	files := fstest.MapFS{"migrations/001_a.sql": {Data: []byte("-- +goose Up\nCREATE TABLE things (id BIGINT PRIMARY KEY, body BYTEA);")}}
	if count > 1 {
		files["migrations/002_b.sql"] = &fstest.MapFile{Data: []byte("-- +goose Up\nALTER TABLE things ADD note TEXT;")}
	}
	return files
}

func withThings(t *testing.T, url string) *database.DB {
	t.Helper()
	db := databasetest.Open(t, url)
	must(t, db.Migrate(t.Context(), "test", migrations(1)))
	return db
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func ids(t *testing.T, db *database.DB) []int {
	t.Helper()
	all, err := database.All(db.Read(t.Context()), database.Column[int], `SELECT id FROM things ORDER BY id`)
	must(t, err)
	return all
}

func TestAFailedWriteLeavesNothingAndHarmsNoOther(t *testing.T) {
	db := withThings(t, databasetest.URL(t))
	var writers sync.WaitGroup
	var announced atomic.Int32
	var want []int
	for id := range 90 {
		if id%3 == 0 {
			want = append(want, id)
		}
		writers.Go(func() {
			err := db.Write(t.Context(), func(tx *database.Tx) error {
				tx.AfterCommit(func() { announced.Add(1) })
				err := tx.Exec(`INSERT INTO things (id) VALUES ($1)`, id)
				switch id % 3 {
				case 1:
					return tx.Exec(`INSERT INTO things (id) VALUES ($1)`, id)
				case 2:
					panic("a fault in one caller")
				}
				return err
			})
			if (err == nil) != (id%3 == 0) {
				t.Errorf("write %d: %v", id, err)
			}
		})
	}
	writers.Wait()
	if got := ids(t, db); !slices.Equal(got, want) || announced.Load() != 30 {
		t.Errorf("stored %v, announced %d", got, announced.Load())
	}
}

func TestMessagesAndTheIDOutliveTheProcess(t *testing.T) {
	url := databasetest.URL(t)
	first := withThings(t, url)
	must(t, first.Write(t.Context(), func(tx *database.Tx) error {
		return tx.Exec(`INSERT INTO things VALUES (1, $1), (2, $2)`, wrapperspb.String("a\x00'b"), wrapperspb.String(""))
	}))
	must(t, first.Close())
	second := withThings(t, url)
	got, err := database.All(second.Read(t.Context()), database.Message[wrapperspb.StringValue], `SELECT body FROM things WHERE body IS NOT NULL ORDER BY id`)
	if err != nil || len(got) != 2 || got[0].Value != "a\x00'b" {
		t.Errorf("got %v, %v", got, err)
	}
	if other := databasetest.New(t); first.ID() != second.ID() || first.ID() == other.ID() {
		t.Errorf("IDs: %s, then %s; another database has %s", first.ID(), second.ID(), other.ID())
	}
	if err := second.Read(t.Context()).Get(`SELECT id FROM things WHERE id = 3`).Scan(new(int)); !errors.Is(err, database.ErrNoRows) {
		t.Errorf("a missing row gives %v", err)
	}
}

func TestTablesOfANewerReleaseAreRefused(t *testing.T) {
	db := withThings(t, databasetest.URL(t))
	must(t, db.Migrate(t.Context(), "test", migrations(2)))
	if err := db.Migrate(t.Context(), "test", migrations(1)); err == nil || !strings.Contains(err.Error(), "run a newer landfall") {
		t.Errorf("got %v", err)
	}
}

func TestProcessesMayStartTogether(t *testing.T) {
	url := databasetest.URL(t)
	var starts errgroup.Group
	for range 4 {
		starts.Go(func() error {
			db, err := database.Open(t.Context(), database.Options{URL: url})
			if err != nil {
				return err
			}
			return errors.Join(db.Migrate(t.Context(), "test", migrations(2)), db.Close())
		})
	}
	must(t, starts.Wait())
}

func TestOnlyASharedDatabaseTakesASecondReplica(t *testing.T) {
	url := databasetest.URL(t)
	first, second := databasetest.Open(t, url), databasetest.Open(t, url)
	must(t, errors.Join(first.Exclusive("collector"), second.Exclusive("orchestrator")))
	if err := second.Exclusive("collector"); (err == nil) != second.Shared() {
		t.Errorf("shared %v, and a second collector gives %v", second.Shared(), err)
	}
	must(t, first.Close())
	must(t, second.Exclusive("collector"))
}

// replicas returns two replicas where the database allows them, and else one twice.
func replicas(t *testing.T) (*database.DB, *database.DB) {
	t.Helper()
	url := databasetest.URL(t)
	first := withThings(t, url)
	if !first.Shared() {
		return first, first
	}
	return first, withThings(t, url)
}

func TestACommitWakesSubscribersInEveryReplica(t *testing.T) {
	writer, listener := replicas(t)
	for id := range 3 { // at most one signal can come from the listener connecting
		signals, unsubscribe := listener.Subscribe("things")
		must(t, writer.Write(t.Context(), func(tx *database.Tx) error {
			tx.Notify("things")
			return tx.Exec(`INSERT INTO things (id) VALUES ($1)`, id)
		}))
		select {
		case <-signals:
		case <-time.After(time.Minute):
			t.Fatal("no signal")
		}
		unsubscribe()
	}
}

func TestManyTopicsArriveFromAReplicaThatThenCloses(t *testing.T) {
	url := databasetest.URL(t)
	listener := databasetest.Open(t, url)
	topic := func(i int) string { return fmt.Sprintf("topic/%040d", i) }
	for range 3 { // at most one round of signals can come from the listener connecting
		writer, signals := listener, make([]<-chan struct{}, 1000)
		if listener.Shared() {
			writer = databasetest.Open(t, url)
		}
		for i := range signals {
			signals[i], _ = listener.Subscribe(topic(i))
		}
		for i := 0; i < len(signals); i += 500 { // the second comes while the sender pauses
			must(t, writer.Write(t.Context(), func(tx *database.Tx) error {
				for j := range 500 {
					tx.Notify(topic(i + j))
				}
				return nil
			}))
		}
		if writer != listener {
			must(t, writer.Close())
		}
		for i, signal := range signals {
			select {
			case <-signal:
			case <-time.After(time.Minute):
				t.Fatal("no signal for", topic(i))
			}
		}
	}
}

func TestPostgresGivesUpOnASilentClient(t *testing.T) {
	db := databasetest.New(t)
	if !db.Shared() {
		t.Skip("SQLite has no server; make test-postgres runs this")
	}
	must(t, db.Write(t.Context(), func(tx *database.Tx) error {
		limit, err := database.Column[string](tx.Get(`SELECT current_setting('idle_in_transaction_session_timeout')`))
		if limit != "30s" {
			t.Errorf("a frozen replica keeps its locks for %s", limit)
		}
		return err
	}))
	if db.Pooled() {
		return // The next test has what takes the place of keepalives.
	}
	seconds, err := database.Column[int](db.Read(t.Context()).Get(`SELECT current_setting('tcp_keepalives_idle')::int +
		current_setting('tcp_keepalives_interval')::int * current_setting('tcp_keepalives_count')::int`))
	if seconds != 30 {
		t.Errorf("a lost machine keeps its locks for %d s (error: %v)", seconds, err)
	}
}

func TestAnAbandonedTransactionIsEndedBehindAPooler(t *testing.T) {
	url := databasetest.URL(t)
	db := withThings(t, url)
	if !db.Pooled() {
		t.Skip("there is no pooler; make test-postgres runs this")
	}
	stranger, err := pgx.Connect(t.Context(), url)
	must(t, err)
	defer stranger.Close(t.Context())
	_, err = stranger.Exec(t.Context(), `BEGIN`)
	must(t, err)
	write := func(id int, abandonedAfter time.Duration) error {
		return db.Write(t.Context(), func(tx *database.Tx) error {
			_, err := tx.Count(`INSERT INTO things (id) VALUES ($1)`, id)
			must(t, errors.Join(err, db.EndAbandoned(t.Context(), abandonedAfter)))
			return tx.Exec(`SELECT pg_sleep($1)`, map[int]int{1: 0, 2: 20}[id]) // The signal needs time to arrive.
		})
	}
	must(t, write(1, time.Hour))
	if err := write(2, 0); err == nil || !slices.Equal(ids(t, db), []int{1}) {
		t.Errorf("got %v, and %v are stored", err, ids(t, db))
	}
	if _, err := stranger.Exec(t.Context(), `COMMIT`); err != nil {
		t.Errorf("another program's transaction was ended: %v", err)
	}
}

func TestALongTransactionReadsItsOwnWritesAndIsUndoneWhole(t *testing.T) {
	db, regret := withThings(t, databasetest.URL(t)), errors.New("changed its mind")
	err := db.Write(t.Context(), func(tx *database.Tx) (err error) {
		for id := 0; id < 2500 && err == nil; id++ {
			err = tx.Exec(`INSERT INTO things (id) VALUES ($1)`, id)
		}
		deleted, countErr := tx.Count(`DELETE FROM things WHERE id >= 2400`)
		left, getErr := database.Column[int](tx.Get(`SELECT count(*) FROM things`))
		if err := errors.Join(err, countErr, getErr); err != nil || deleted != 100 || left != 2400 {
			t.Errorf("deleted %d, and %d are left (error: %v)", deleted, left, err)
		}
		return regret
	})
	if got := ids(t, db); !errors.Is(err, regret) || len(got) > 0 {
		t.Errorf("got %v, and %d rows are stored", err, len(got))
	}
}

func TestAWriteThatIgnoresAFailureIsStillWholeOrNothing(t *testing.T) {
	db := withThings(t, databasetest.URL(t))
	err := db.Write(t.Context(), func(tx *database.Tx) error {
		first := tx.Exec(`INSERT INTO things (id) VALUES (1)`)
		_ = tx.Get(`SELECT id FROM no_such_table`).Scan(new(int))
		return errors.Join(first, tx.Exec(`INSERT INTO things (id) VALUES (2)`))
	})
	if got := ids(t, db); err == nil && len(got) != 2 || err != nil && len(got) != 0 {
		t.Errorf("got %v, and %v are stored", err, got)
	}
}

func TestUpdatesOfOneKeyAreSerializedAcrossReplicas(t *testing.T) {
	first, second := replicas(t)
	var updaters errgroup.Group
	for _, db := range slices.Compact([]*database.DB{first, second}) {
		updaters.Go(func() (err error) {
			for i := 0; i < 50 && err == nil; i++ {
				err = db.Update(t.Context(), "key", func(r database.Reader) (func(*database.Tx) error, error) {
					count, err := database.Column[int](r.Get(`SELECT count(*) FROM things`))
					return func(tx *database.Tx) error { return tx.Exec(`INSERT INTO things (id) VALUES ($1)`, count) }, err
				})
			}
			return err
		})
	}
	must(t, updaters.Wait()) // two that read the same count would insert the same key
}

func TestAnUnknownKindOfDatabaseIsRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, url := range []string{"mysql://user:secret@db", "host=db password=secret"} {
		if _, err := database.Open(t.Context(), database.Options{URL: url}); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", url, err)
		}
	}
}

func TestGetFailsOnceItsContextHasEnded(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	reader := databasetest.New(t).Read(ctx)
	must(t, reader.Get(`SELECT 1`).Scan(new(int)))
	cancel()
	if err := reader.Get(`SELECT 1`).Scan(new(int)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
