package chaos

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// subject is one workflow, as its user saw it.
type subject struct {
	number int
	plan   *plan
	// victim is nil if the workflow is left alone.
	victim *victim
	// reusesPods is never set in the baseline, so that reuse must not change an outcome.
	reusesPods bool

	// name is set once the submission has been acknowledged.
	name string
	// shown holds each node as it was when first shown to have ended.
	shown client.Nodes
	// finished holds the steps that a manual retry must not run again.
	finished client.Nodes
	// run is its last state, which a deleted workflow lacks.
	run *client.Run
}

func (s *subject) String() string {
	if s.victim == nil {
		return s.name + " (left alone)"
	}
	return s.name + " (" + s.victim.name + ")"
}

func (s *subject) wasShutDown() bool { return s.victim != nil && s.victim.shutsDown }
func (s *subject) deleted() bool     { return s.victim != nil && s.victim.deletes }

// drive submits the workflow, disrupts it and follows it to its end.
func (s *subject) drive(ctx context.Context, in *installation) error {
	if err := s.submit(ctx, in); err != nil {
		return fmt.Errorf("submit: %w\n%s", err, s.manifest(in))
	}
	open, ended := context.WithCancel(ctx)
	disrupted := make(chan error, 1)
	go func() {
		if s.victim != nil && s.victim.find(open) {
			disrupted <- s.victim.apply(ctx, in, s)
		}
		close(disrupted)
	}()
	err := whileUnavailable(ctx, func() error { return s.follow(ctx, in) })
	ended()
	if s.deleted() && status.Code(err) == codes.NotFound {
		err = nil
	}
	if err = errors.Join(err, <-disrupted); err != nil || s.victim == nil || s.victim.reopen == nil {
		return err
	}
	if err := s.victim.reopen(ctx, in, s); err != nil {
		return err
	}
	return whileUnavailable(ctx, func() error { return s.follow(ctx, in) })
}

func (s *subject) manifest(in *installation) string {
	return s.plan.manifest(in.dir, s.victim, s.reusesPods)
}

func (s *subject) submit(ctx context.Context, in *installation) error {
	request := &landfallv1.SubmitWorkflowRequest{
		Namespace: namespace, Manifest: s.manifest(in), IdempotencyKey: fmt.Sprint(s.number),
	}
	return whileUnavailable(ctx, func() error {
		response, err := in.client.Submit(ctx, request)
		s.name = response.GetWorkflow().GetName()
		return err
	})
}

func (s *subject) follow(ctx context.Context, in *installation) error {
	for update, err := range in.client.Watch(ctx, namespace, s.name) {
		if err != nil {
			return err
		}
		for _, node := range update.Changed {
			if client.Ended(node.GetPhase()) && s.shown[node.GetId()] == nil {
				s.shown[node.GetId()] = node
			}
		}
	}
	return nil
}

func (in *installation) get(ctx context.Context, name string) (run *client.Run, err error) {
	err = whileUnavailable(ctx, func() error {
		run, err = in.client.Get(ctx, namespace, name)
		return err
	})
	return run, err
}

// whileUnavailable repeats a call for as long as it fails with the one code that tells users to try again.
func whileUnavailable(ctx context.Context, call func() error) (err error) {
	await(ctx, func() bool {
		err = call()
		return status.Code(err) != codes.Unavailable
	})
	return err
}
