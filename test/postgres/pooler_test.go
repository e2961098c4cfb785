//go:build unix

package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/database/databasetest"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

func TestBehindPgBouncer(t *testing.T) {
	t.Parallel()
	server := harness.StartPostgres(t)
	for _, mode := range []string{"session", "transaction"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			pooler := server.StartPgBouncer(t, server.Address, mode)
			t.Run("a workflow runs", func(t *testing.T) {
				if mode == "transaction" && !*thorough {
					t.Skip("the failover test runs one; -postgres.thorough runs this too")
				}
				in := install(t, newDatabase(t, server, mode, pooler))
				name := in.begin(t)
				in.open(t, "a", "b", "c")
				in.Wait(t, name, landfallv1.Phase_PHASE_SUCCEEDED)
				in.checkDoctorNamesPooler(t, mode)
			})
			t.Run("its mode is known", func(t *testing.T) {
				db := databasetest.Open(t, newDatabase(t, server, mode+"_known", pooler))
				if !db.Pooled() || db.SessionPooled() != (mode == "session") {
					t.Errorf("pooled: %v, in session mode: %v", db.Pooled(), db.SessionPooled())
				}
			})
			if mode == "session" && !*thorough {
				return
			}
			t.Run("the store's suite passes", func(t *testing.T) { runSuite(t, server.URLThrough(pooler)) })
			t.Run("it is asked to cancel nothing", func(t *testing.T) {
				checkNothingIsCancelled(t, server, newDatabase(t, server, mode+"_patient", pooler))
			})
			t.Run("more replicas than it has connections start together", func(t *testing.T) {
				startTogether(t, newDatabase(t, server, mode+"_crowd", pooler), 24)
			})
		})
	}
	t.Run("statement", func(t *testing.T) {
		t.Parallel()
		url := server.URLThrough(server.StartPgBouncer(t, server.Address, "statement"))
		_, err := database.Open(t.Context(), database.Options{URL: url, StartTimeout: time.Hour})
		if err == nil || !strings.Contains(err.Error(), "set its pool_mode to transaction") {
			t.Errorf("got %v", err)
		}
	})
	t.Run("the next user inherits nothing", func(t *testing.T) {
		t.Parallel()
		pooler := server.StartPgBouncer(t, server.Address, "transaction", "default_pool_size = 2")
		checkNothingIsLeft(t, server, newDatabase(t, server, "shared", pooler))
	})
}

func runSuite(t *testing.T, url string) {
	tests := "Pooler|SilentClient"
	if *thorough {
		tests = "."
	}
	suite := exec.CommandContext(t.Context(), "go", "test", "-count=1", "-v", "-run", tests, "./pkg/platform/database")
	suite.Dir, suite.Env = "../..", append(suite.Environ(), databasetest.PostgresVariable+"="+url)
	if output := harness.Output(t, suite); !strings.Contains(output, "--- PASS: TestAnAbandonedTransactionIsEndedBehindAPooler") {
		t.Errorf("the suite saw no pooler:\n%s", output)
	}
}

// checkNothingIsCancelled gives up on a statement, which must then run to its end.
func checkNothingIsCancelled(t *testing.T, server *harness.Postgres, url string) {
	db := databasetest.Open(t, url)
	server.SQL(t, `\connect `+url, `CREATE SEQUENCE progress`) // Its changes show at once, and are never undone.
	reach := func(value int) {
		harness.Await(t, fmt.Sprint("the statement to reach ", value), func() bool {
			now, err := database.Column[int](db.Read(t.Context()).Get(`SELECT last_value FROM progress`))
			return err == nil && now >= value
		})
	}
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	go db.Read(ctx).Get(`DO $$ BEGIN PERFORM setval('progress', 2); PERFORM pg_sleep(0.5); PERFORM setval('progress', 3); END $$`).Scan() //nolint:errcheck // it is given up on
	reach(2)
	giveUp()
	reach(3)
}

// startTogether also has each replica hear of another's write, while all stay connected.
func startTogether(t *testing.T, url string, count int) {
	replicas := make([]*database.DB, count)
	var starts errgroup.Group
	for i := range replicas {
		starts.Go(func() (err error) {
			replicas[i], err = database.Open(harness.Context(t), database.Options{URL: url, StartTimeout: harness.Timeout})
			if err == nil {
				t.Cleanup(func() { replicas[i].Close() })
			}
			return err
		})
	}
	harness.Check(t, starts.Wait())
	var hearers errgroup.Group
	for i, replica := range replicas {
		hearers.Go(func() error {
			_, err := timeNotification(harness.Context(t), replicas[(i+1)%count], replica, fmt.Sprint("topic ", i))
			return err
		})
	}
	harness.Check(t, hearers.Wait())
}

// timeNotification returns how long after its commit a write is heard of.
func timeNotification(ctx context.Context, writer, listener *database.DB, topic string) (time.Duration, error) {
	signals, unsubscribe := listener.Subscribe(topic)
	defer unsubscribe()
	err := writer.Write(ctx, func(tx *database.Tx) error {
		tx.Notify(topic)
		return nil
	})
	committed := time.Now()
	select {
	case <-signals:
	case <-ctx.Done():
	}
	return time.Since(committed), errors.Join(err, ctx.Err())
}

func checkNothingIsLeft(t *testing.T, server *harness.Postgres, url string) {
	const state = `SELECT (SELECT count(*) FROM pg_prepared_statements) + (SELECT count(*) FROM pg_listening_channels()) +
		(SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()) +
		(SELECT count(*) FROM pg_settings WHERE source = 'session' AND name NOT IN ('application_name', 'client_encoding'))`
	writer, listener := databasetest.Open(t, url), databasetest.Open(t, url)
	_, err := timeNotification(harness.Context(t), writer, listener, "topic")
	harness.Check(t, err)

	// This one does leave something: an empty search_path.
	harness.Output(t, server.Tool(t, "pg_dump", "--dbname", url, "--schema-only"))
	harness.Await(t, "the tables to be found again", func() bool {
		_, err := writer.InstallationAt(t.Context(), "collector")
		return err == nil
	})
	harness.Check(t, errors.Join(writer.Close(), listener.Close()))

	db := databasetest.Open(t, url)
	// One inside the other, to have both of the pooler's connections.
	harness.Check(t, db.Write(t.Context(), func(tx *database.Tx) error {
		harness.Check(t, tx.Get(`SELECT 1`).Scan(new(int)))
		if left := harness.Output(t, server.Tool(t, "psql", "--dbname", url, "-XAtc", state)); left != "0\n" {
			t.Errorf("so many things are left on a connection: %s", left)
		}
		return nil
	}))
	harness.Check(t, db.Close())
	if left := harness.Output(t, server.Tool(t, "psql", "--dbname", url, "-XAtc", state)); left != "0\n" {
		t.Errorf("so many things are left on the other connection: %s", left)
	}
}

// BenchmarkRoutes measures a transaction that reads and writes, and how soon another replica hears of one.
func BenchmarkRoutes(b *testing.B) {
	server := harness.StartPostgres(b)
	server.SQL(b, `CREATE UNLOGGED TABLE counter AS SELECT 0 AS n`)
	for _, route := range []string{"direct", "transaction", "session"} {
		url := server.URL()
		if route != "direct" {
			url = server.URLThrough(server.StartPgBouncer(b, server.Address, route))
		}
		writer, listener := databasetest.Open(b, url), databasetest.Open(b, url)
		b.Run(route+"/update", func(b *testing.B) {
			for b.Loop() {
				harness.Check(b, writer.Update(b.Context(), "counter", func(r database.Reader) (func(*database.Tx) error, error) {
					n, err := database.Column[int](r.Get(`SELECT n FROM counter`))
					return func(tx *database.Tx) error { return tx.Exec(`UPDATE counter SET n = $1`, n+1) }, err
				}))
			}
		})
		b.Run(route+"/notification", func(b *testing.B) {
			var delays []time.Duration
			for b.Loop() {
				time.Sleep(time.Duration(20+len(delays)*7%50) * time.Millisecond) // Out of step with the polls.
				delay, err := timeNotification(b.Context(), writer, listener, "topic")
				harness.Check(b, err)
				delays = append(delays, delay)
			}
			slices.Sort(delays)
			b.ReportMetric(delays[len(delays)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(delays[len(delays)*95/100].Seconds()*1000, "p95-ms")
		})
		harness.Check(b, errors.Join(writer.Close(), listener.Close()))
	}
}
