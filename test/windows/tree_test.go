package windows

import (
	"errors"
	"net"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/collector"
	"github.com/landfall-workflows/landfall/test/harness"
)

const treeDepth = 3

// tree follows a command, its child and its grandchild. All but the command ignore Ctrl-C.
type tree struct {
	listener *net.TCPListener
	members  []net.Conn
}

func newTree(t *testing.T) *tree { return &tree{listener: listen(t)} }

// command starts the tree. On Ctrl-C an "obedient" one exits, and a "stubborn" one does not.
func (tr *tree) command(manner string) []string {
	return probe("tree", tr.listener.Addr().String(), manner, strconv.Itoa(treeDepth))
}

func (tr *tree) awaitGrown(t *testing.T) {
	t.Helper()
	for range treeDepth {
		tr.members = append(tr.members, accept(t, tr.listener))
	}
}

func accept(t *testing.T, listener *net.TCPListener) net.Conn {
	t.Helper()
	harness.Check(t, listener.SetDeadline(time.Now().Add(harness.Timeout)))
	conn, err := listener.Accept()
	harness.Check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func (tr *tree) awaitDead(t *testing.T) {
	t.Helper()
	for depth, member := range tr.members {
		harness.Check(t, member.SetDeadline(time.Now().Add(harness.Timeout)))
		if _, err := member.Read(make([]byte, 1)); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatalf("the process at depth %d lives on", depth)
		}
	}
}

func (r *rig) startTree(t *testing.T, manner string, grace time.Duration) (*attempt, *tree) {
	t.Helper()
	tr := newTree(t)
	task := command(tr.command(manner)...)
	task.GracePeriod = durationpb.New(grace)
	a := r.start(t, task)
	tr.awaitGrown(t)
	return a, tr
}

func TestChildThatOutlivesTheCommandIsKilledAndHoldsNothingUp(t *testing.T) {
	a, tr := newRig(t, collector.Config{}).startTree(t, "stubborn", time.Hour)
	_, err := tr.members[0].Write([]byte{0})
	harness.Check(t, err)
	a.wait(t, landfallv1.Cause_CAUSE_UNSPECIFIED)
	tr.awaitDead(t)
}

func TestCancelLetsTheCommandCleanUpAndEndsTheTree(t *testing.T) {
	a, tr := newRig(t, collector.Config{}).startTree(t, "obedient", time.Hour)
	a.cancel(t, landfallv1.Cause_CAUSE_CANCELLED)
	if ending := a.wait(t, landfallv1.Cause_CAUSE_CANCELLED); ending.GetOutputs().GetExitCode() != 7 || !slices.Contains(a.log(t), "cleaned up") {
		t.Errorf("got %v, and the log is %q", ending, a.log(t))
	}
	tr.awaitDead(t)
}

func TestTreeThatIgnoresCtrlCIsKilledAfterTheGracePeriod(t *testing.T) {
	const grace = time.Second
	a, tr := newRig(t, collector.Config{}).startTree(t, "stubborn", grace)
	asked := time.Now()
	a.cancel(t, landfallv1.Cause_CAUSE_DEADLINE)
	tr.awaitDead(t)
	if took := time.Since(asked); took < grace {
		t.Errorf("it was killed after only %v", took)
	}
	if ending := a.wait(t, landfallv1.Cause_CAUSE_DEADLINE); ending.GetOutputs().GetExitCode() != 137 {
		t.Errorf("got %v", ending)
	}
}

func TestExecutorKilledWithNoWarningLosesItsLeaseAndTakesTheTreeAlong(t *testing.T) {
	t.Parallel()
	a, tr := newRig(t, collector.Config{Lease: metav1.Duration{Duration: 15 * time.Second}}).startTree(t, "stubborn", time.Hour)
	harness.Check(t, a.executor.Process.Kill())
	tr.awaitDead(t)
	a.wait(t, landfallv1.Cause_CAUSE_NODE_LOST)
}
