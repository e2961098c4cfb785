package collector

import (
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/collector/internal/attempt"
	"github.com/landfall-workflows/landfall/services/collector/internal/lifecycle"
)

// answered returns once an attempt with its own lease has had the answer to a heartbeat.
func (f *fixture) answered(id string, lease time.Duration) *executorv1.Session {
	req := openRequest(id)
	req.Lease = durationpb.New(lease)
	_, err := f.peers.OpenAttempt(f.ctx(), req)
	f.check(err)
	session := f.claim(id, "main")
	_, err = f.executors.Heartbeat(f.ctx(), &executorv1.HeartbeatRequest{Session: session})
	f.check(err)
	return session
}

func TestAShortLeaseRunsOutOnlyOnAReplicaThatWaitedForItsHeartbeat(t *testing.T) {
	t.Parallel()
	const lease = 2 * time.Second
	f := newFixture(t, endless)
	restarted := f.answered("restarted", lease)
	f.stop()
	f.start()
	moved := f.answered("moved", lease)
	f.check(f.service.executors.Writer.Write(f.ctx(), func(tx lifecycle.Tx) error { // as another replica would
		return f.service.executors.Store.RenewOne(tx.Tx, attempt.Hash(moved.GetKey()), tx.Now)
	}))
	f.answered("silent", lease)
	f.wantEnding("silent", landfallv1.Cause_CAUSE_NODE_LOST)
	f.check(f.complete(restarted, ""))
	f.check(f.complete(moved, ""))
}
