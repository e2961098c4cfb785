package chaos

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/executor/startup"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// disruption is something that is done to a workflow while one of its steps, the victim, runs.
type disruption struct {
	name  string
	apply func(context.Context, *installation, *subject) error
	// reopen, if set, opens the workflow again once it has ended.
	reopen func(context.Context, *installation, *subject) error
	// lease is the victim's. A long one leaves it to some other safeguard to end the attempt.
	lease string
	// cause is how the victim's first try must end.
	cause landfallv1.Cause
	// shutsDown says that the rest of the workflow is cut short, and deletes that nothing of it is left.
	shutsDown, deletes bool
}

var (
	killed   = &disruption{name: "killed", apply: killExecutor, lease: "1h", cause: landfallv1.Cause_CAUSE_EXECUTOR_LOST}
	frozen   = &disruption{name: "frozen", apply: freezeExecutor, lease: "5s", cause: landfallv1.Cause_CAUSE_NODE_LOST}
	vanished = &disruption{name: "vanished", apply: removePodUnwatched, lease: "1h", cause: landfallv1.Cause_CAUSE_POD_DELETED}
	doubled  = &disruption{name: "doubled", apply: startSecondExecutor, lease: "1h"}

	disruptions = []*disruption{
		killed, frozen, vanished, doubled,
		{name: "stopped", apply: stop, lease: "1h", cause: landfallv1.Cause_CAUSE_CANCELLED, shutsDown: true},
		{name: "terminated", apply: terminate, lease: "1h", cause: landfallv1.Cause_CAUSE_CANCELLED, shutsDown: true},
		{name: "deleted", apply: remove, lease: "1h", shutsDown: true, deletes: true},
	}
)

// lock is the victim's. If its end did not free that, the next victim of the same disruption would never run.
func (d *disruption) lock() string {
	return "synchronization: {mutexes: [{name: " + strings.ReplaceAll(d.name, " ", "-") + "}]}"
}

func killExecutor(_ context.Context, in *installation, s *subject) error {
	in.signal(s.victim.executor, syscall.SIGKILL)
	return nil
}

// freezeExecutor is a node that falls silent while its pod still seems to run.
func freezeExecutor(_ context.Context, in *installation, s *subject) error {
	in.signal(s.victim.executor, syscall.SIGSTOP)
	return nil
}

// removePodUnwatched is a forced deletion while no pod-manager watches.
func removePodUnwatched(ctx context.Context, in *installation, s *subject) error {
	victim, err := in.victimsLaunch(ctx, s)
	if err != nil {
		return err
	}
	for _, manager := range in.podManagers {
		defer manager.keepDown()()
	}
	in.signal(s.victim.executor, syscall.SIGSTOP) // It would report its supervisor's death.
	for _, pid := range []int{s.victim.supervisor, s.victim.executor, s.victim.command} {
		in.signal(pid, syscall.SIGKILL)
	}
	return os.RemoveAll(in.podDir(victim.attempt))
}

// startSecondExecutor is a container that is started again while its first start still runs.
func startSecondExecutor(ctx context.Context, in *installation, s *subject) error {
	first, err := in.victimsLaunch(ctx, s)
	if err != nil {
		return err
	}
	second := exec.CommandContext(ctx, in.path("landfall"), "executor", startup.RunCommand)
	second.Env = append(os.Environ(), "ARGO_WORKFLOW_NAME="+s.name, "ARGO_NODE_ID="+s.victim.nodeID,
		startup.EnvCollector+"="+in.executors, startup.EnvAttempt+"="+first.attempt, startup.EnvToken+"="+first.token,
		startup.EnvContainer+"=main", startup.EnvScratch+"="+in.dir)
	if first.shared {
		second.Env = append(second.Env, startup.EnvSharedPod+"=true")
	}
	if err := second.Start(); err != nil {
		return err
	}
	running, exited := context.WithCancel(ctx)
	go func() {
		defer exited()
		_ = second.Wait() // startsFile shows whether it was refused.
	}()
	await(running, func() bool { return strings.Count(s.victim.starts(), "\n") > 1 })
	_, err = s.victim.gate.WriteString("\n\n")
	return err
}

func stop(ctx context.Context, in *installation, s *subject) error {
	return whileUnavailable(ctx, func() error {
		_, err := in.client.Workflows.StopWorkflow(ctx, &landfallv1.StopWorkflowRequest{Namespace: namespace, Name: s.name, IfRetries: new(int32(0))})
		return err
	})
}

func terminate(ctx context.Context, in *installation, s *subject) error {
	return whileUnavailable(ctx, func() error {
		_, err := in.client.Workflows.TerminateWorkflow(ctx, &landfallv1.TerminateWorkflowRequest{Namespace: namespace, Name: s.name})
		return err
	})
}

func remove(ctx context.Context, in *installation, s *subject) error {
	return whileUnavailable(ctx, func() error {
		_, err := in.client.Workflows.DeleteWorkflow(ctx, &landfallv1.DeleteWorkflowRequest{Namespace: namespace, Name: s.name})
		if status.Code(err) == codes.NotFound {
			return nil // An earlier try has done it.
		}
		return err
	})
}

// launch is what an executor was started with.
type launch struct {
	attempt, token string
	shared         bool
}

func (in *installation) victimsLaunch(ctx context.Context, s *subject) (launch, error) {
	run, err := in.get(ctx, s.name)
	if err != nil {
		return launch{}, err
	}
	attempts := run.Nodes[s.victim.nodeID].GetAttempts()
	if len(attempts) == 0 {
		return launch{}, errors.New("a command runs, and its node has no attempt")
	}
	last := attempts[len(attempts)-1].GetId()
	host, err := in.hostOf(ctx, last)
	if err != nil {
		return launch{}, err
	}
	found := launch{attempt: cmp.Or(host, last), shared: host != ""}
	await(ctx, func() bool {
		err = in.db.Read(ctx).Get(`SELECT token FROM podmanager_launches WHERE attempt_id = $1`, found.attempt).Scan(&found.token)
		return err == nil
	})
	return found, err
}

func (in *installation) podDir(attempt string) string {
	return in.path("data", "pods", "attempt-"+url.QueryEscape(attempt))
}
