package cluster_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/test/harness"
)

func TestACopyOfTheDatabaseInASecondInstallationHarmsNothingOfTheFirst(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*testing.T) (original, copied string, copyNow func()){
		"a PostgreSQL dump":           postgresDump,
		"a file of the first release": releasedFile,
	} {
		t.Run(name, func(t *testing.T) {
			original, copied, copyNow := prepare(t)
			first := start(t, harness.Setup{OneProcess: true, Flags: []string{"--database", original}})
			shared := first.Submit(t, withClaim("podDisruptionBudget: {minAvailable: 1}", "echo kept >/work/file; echo begun; gate 8000", "cat /work/file"))
			first.Bind(t, "flow-work")
			first.AwaitLine(t, shared, "begun")
			copyNow()
			later := first.Submit(t, oneStep(script("echo begun; gate 8000")))
			first.AwaitLine(t, later, "begun")

			second := first.Start(t, harness.Setup{OneProcess: true, Flags: []string{"--database", copied}})
			second.Wait(t, shared, failed)
			second.CLI(t, "delete", shared)
			// By the time that it has cleaned up after a workflow of its own, it has done so for that one.
			own := second.Submit(t, oneStep(script("true")))
			second.Wait(t, own, succeeded)
			second.CLI(t, "delete", own)
			awaitNoPods(t, second, own)

			if claims := first.Claims(t); len(claims) != 1 || claims[0].DeletionTimestamp != nil || len(first.Budgets(t)) != 1 {
				t.Errorf("the claims are %v, and the budgets %v", claims, first.Budgets(t))
			}
			for _, name := range []string{shared, later} {
				openGate(t, first, onlyPod(t, first, name), 8000)
				first.Wait(t, name, succeeded)
			}
			wantLines(t, first.Logs(t, shared), "begun", "kept")
			awaitNoClaims(t, first)
		})
	}
}

func TestARestoredInstallationLeavesLaterPodsAloneAndStillRemovesItsOwn(t *testing.T) {
	original, copied := filepath.Join(t.TempDir(), "landfall.db"), filepath.Join(t.TempDir(), "backup")
	l := start(t, harness.Setup{OneProcess: true, Flags: []string{"--database", original}})
	earlier := l.Submit(t, oneStep(script("echo begun; gate 8000")))
	l.AwaitLine(t, earlier, "begun")
	state := []string{copied, "--database", original, "--data-dir", t.TempDir()}
	l.CLI(t, append([]string{"backup"}, state...)...)
	later := l.Submit(t, oneStep(script("true")))
	l.Wait(t, later, succeeded)

	server := l.Process("pod-manager")
	server.Stop(t)
	l.CLI(t, append([]string{"restore"}, state...)...)
	server.Start(t)

	harness.Await(t, "the later pod to be seen", func() bool { return strings.Contains(server.Log(t), "does not know it") })
	openGate(t, l, onlyPod(t, l, earlier), 8000)
	l.Wait(t, earlier, succeeded)
	l.CLI(t, "delete", earlier)
	awaitNoPods(t, l, earlier)
	if pods := l.Pods(t, later); len(pods) != 1 || pods[0].DeletionTimestamp != nil {
		t.Errorf("the later workflow's pods are %v", pods)
	}
}

func postgresDump(t *testing.T) (original, copied string, copyNow func()) {
	from, to, dump := harness.StartPostgres(t), harness.StartPostgres(t), filepath.Join(t.TempDir(), "dump")
	return from.URL(), to.URL(), func() {
		harness.Output(t, from.Tool(t, "pg_dump", "--format=custom", "--file", dump))
		harness.Output(t, to.Tool(t, "pg_restore", "--exit-on-error", dump))
	}
}

// releasedFile goes round `landfall restore`, as a volume's snapshot does. That release recorded no installation.
func releasedFile(t *testing.T) (original, copied string, copyNow func()) {
	original, copied = filepath.Join(t.TempDir(), "landfall.db"), filepath.Join(t.TempDir(), "landfall.db")
	return original, copied, func() {
		harness.Check(t, database.Backup(t.Context(), original, copied))
		db, err := database.Open(t.Context(), database.Options{URL: copied})
		harness.Check(t, err)
		defer db.Close()
		harness.Check(t, db.Write(t.Context(), func(tx *database.Tx) error { return tx.Exec(`DELETE FROM landfall_installations`) }))
	}
}
