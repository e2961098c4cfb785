//go:build unix

package postgres_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

// Each way in which the old primary can fail is tried with installations that reach their databases in different ways.
func TestWorkGoesOnAfterAStandbyIsPromoted(t *testing.T) {
	t.Parallel()
	for _, failure := range []struct {
		name string
		fail func(*harness.Postgres, testing.TB)
		ways []string
	}{
		{"read-only", (*harness.Postgres).Demote, []string{"moving_address", "transaction_pool"}},
		{"frozen", (*harness.Postgres).Freeze, nil}, // The next test has one.
		{"dead", (*harness.Postgres).Kill, nil},
	} {
		if *thorough {
			failure.ways = []string{"moving_address", "two_hosts", "session_pool", "transaction_pool"}
		}
		if len(failure.ways) > 0 {
			t.Run(failure.name, func(t *testing.T) {
				t.Parallel()
				failOver(t, failure.name, failure.fail, failure.ways)
			})
		}
	}
}

func failOver(t *testing.T, failure string, fail func(*harness.Postgres, testing.TB), ways []string) {
	primary := harness.StartPostgres(t)
	standby, moving := primary.StartStandby(t), startMovingAddress(t, primary.Address)
	installations, workflows := map[string]*installation{}, map[string]string{}
	for _, way := range ways {
		through := []string{moving.address}
		if mode, pooled := strings.CutSuffix(way, "_pool"); pooled {
			// PgBouncer's default has it wait 15 s for a frozen server, and as long after a failed connection, which would only make the test longer.
			through = []string{primary.StartPgBouncer(t, moving.address, mode, "server_connect_timeout = 3", "server_login_retry = 1")}
		} else if way == "two_hosts" {
			through = []string{primary.Address, standby.Address}
		}
		installations[way] = install(t, newDatabase(t, primary, way, through...))
		workflows[way] = installations[way].begin(t)
	}
	standby.CatchUp(t, primary)
	fail(primary, t)
	var waits sync.WaitGroup
	for way, in := range installations {
		in.open(t, "a", "b", "c") // The first step reports while there is no primary.
		waits.Go(func() {
			if in.submitTogether(t.Context(), 16, time.Second) == nil {
				t.Errorf("%s took writes with no primary", way)
			}
		})
	}
	waits.Wait()
	if failure == "read-only" {
		installations["moving_address"].checkDoctorNamesReadOnlyServer(t)
	}
	standby.Promote(t)
	moving.moveTo(standby.Address)

	promoted := time.Now()
	for way, in := range installations {
		waits.Go(func() {
			if in.awaitWrite(harness.Context(t)) {
				t.Logf("%s took a write %v after the promotion", way, time.Since(promoted).Round(100*time.Millisecond))
			}
		})
	}
	waits.Wait()
	for way, in := range installations {
		harness.Await(t, "all connections of "+way+" to take writes", func() bool { return in.submitTogether(t.Context(), 16, 10*time.Second) == nil })
		in.Wait(t, workflows[way], landfallv1.Phase_PHASE_SUCCEEDED)
		if starts := in.starts(t); starts != "abc" {
			t.Errorf("%s: the steps that started are %q", way, starts)
		}
		in.process.Restart(t) // With two hosts, the first is still of no use.
		if ids := standby.SQL(t, `\connect `+way, `SELECT bool_and(id = (SELECT id FROM landfall_instance)) FROM landfall_installations`); ids != "t" {
			t.Errorf("%s has become a second installation", way)
		}
	}
}

// submitTogether makes so many writes at once, and so uses as many of the server's connections.
func (in *installation) submitTogether(ctx context.Context, count int, limit time.Duration) error {
	const suspended = `{apiVersion: argoproj.io/v1alpha1, kind: Workflow, metadata: {generateName: probe-}, spec: {entrypoint: a, templates: [{name: a, suspend: {}}]}}`
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var submissions errgroup.Group
	for range count {
		submissions.Go(func() error {
			_, err := in.Client.Submit(ctx, &landfallv1.SubmitWorkflowRequest{Namespace: in.Namespace, Manifest: suspended})
			return err
		})
	}
	return submissions.Wait()
}

// awaitWrite reports whether a submission was taken in the end.
func (in *installation) awaitWrite(ctx context.Context) bool {
	for ctx.Err() == nil && in.submitTogether(ctx, 1, time.Second) != nil {
		time.Sleep(50 * time.Millisecond)
	}
	return ctx.Err() == nil
}

// The standby knows of one step that runs, while the server's memory has it ended, and the next one running.
func TestAWorkflowEndsAfterAFailoverThatLostItsLastCommits(t *testing.T) {
	t.Parallel()
	primary := harness.StartPostgres(t)
	standby := primary.StartStandby(t)
	in := install(t, primary.URLThrough(primary.Address+","+standby.Address))
	name := in.begin(t)
	standby.CatchUp(t, primary)
	standby.FallBehind(t)
	in.open(t, "a")
	in.AwaitLine(t, name, "at b")
	primary.Freeze(t)
	standby.Promote(t)
	in.open(t, "b", "c")

	in.awaitWrite(harness.Context(t))
	run := in.Wait(t, name, landfallv1.Phase_PHASE_SUCCEEDED)
	var steps []string
	for _, node := range run.Nodes {
		if node.GetPhase() != landfallv1.Phase_PHASE_SUCCEEDED {
			steps = append(steps, fmt.Sprint(node.GetDisplayName(), " ", node.GetPhase()))
		}
	}
	if got := strings.Join(steps, ", "); got != "a(0) PHASE_ERROR" || in.starts(t) != "ababc" {
		t.Errorf("the steps %q started, and these did not succeed: %s\n%s", in.starts(t), got, in.CLI(t, "get", name))
	}
}
