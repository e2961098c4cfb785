package chaos

import (
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/test/harness"
)

// Each outage is longer than the step's lease, and too brief for the default config to count as one.
func TestStepWithAShortLeaseRidesOutBriefOutages(t *testing.T) {
	t.Parallel()
	const lease = 2 * time.Second
	outlastLease := func() { time.Sleep(2 * lease) } // The length of the outage is the point.
	for name, outage := range map[string]func(*testing.T, *installation){
		"the database stalls": func(t *testing.T, in *installation) {
			harness.Check(t, in.db.Write(t.Context(), func(tx *database.Tx) error {
				defer outlastLease()
				return tx.Exec(`UPDATE collector_leases SET stop = stop`)
			}))
		},
		"the collector freezes": func(t *testing.T, in *installation) {
			process := in.servers[0].current.Process
			harness.Check(t, process.Signal(syscall.SIGSTOP))
			outlastLease()
			harness.Check(t, process.Signal(syscall.SIGCONT))
		},
		"the connection breaks, and the address leads nowhere for a while": func(t *testing.T, in *installation) {
			defer in.proxies[0].refuse()()
			in.proxies[0].cut()
			outlastLease()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in := installWith(t, false, "", *seed, "")
			const script = `echo before; until [ -e "$1/open" ]; do sleep 0.2; done; echo later`
			name := in.submit(t, fmt.Sprintf(gatedStep, in.dir, spec.AnnotationLease, lease, container(script, in.dir)))
			in.awaitRenewal(t)
			outage(t, in)
			in.awaitRenewal(t)
			harness.Check(t, os.WriteFile(in.path("open"), nil, 0o600))
			in.wantOneWholeRun(t, name)
		})
	}
}

// awaitRenewal returns once the only lease has been renewed twice, or has gone.
func (in *installation) awaitRenewal(t *testing.T) {
	t.Helper()
	expiries := map[int64]bool{}
	harness.Await(t, "a lease to be renewed", func() bool {
		var expiry, ended int64
		harness.Check(t, in.db.Read(t.Context()).Get(`SELECT COALESCE(MAX(expires_at), 0),
			(SELECT COUNT(*) FROM podmanager_launches WHERE released_at IS NOT NULL) FROM collector_leases`).Scan(&expiry, &ended))
		expiries[expiry] = true
		delete(expiries, 0)
		return len(expiries) > 2 || ended > 0
	})
}
