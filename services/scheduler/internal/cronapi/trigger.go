package cronapi

import (
	"cmp"
	"context"
	"errors"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/api/idempotency"
	"github.com/landfall-workflows/landfall/pkg/api/identity"
	"github.com/landfall-workflows/landfall/pkg/language/overrides"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/ledger"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/reconciler"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/store"
)

// TriggerCron implements landfall.v1.CronService.
func (s *Server) TriggerCron(ctx context.Context, request *landfallv1.TriggerCronRequest) (*landfallv1.TriggerCronResponse, error) {
	key, err := idempotency.KeyOf(ctx, request)
	if err != nil {
		return nil, err
	}
	cron, err := s.find(ctx, request)
	if err != nil {
		return nil, err
	}
	uid := string(cron.Manifest.UID)
	if request.Uid != "" && request.Uid != uid {
		return nil, status.Errorf(codes.NotFound, "cron workflow with UID %.80q not found: another has its name", request.Uid)
	}
	request.IdempotencyKey, request.Options = key.Text, cmp.Or(request.Options, &landfallv1.SubmitOptions{})
	request.Options.Labels = identity.AsCreator(ctx, request.Options.Labels)
	problems, err := s.dryRun(ctx, request.Namespace, overrides.Apply(*cron.Manifest.Workflow(), request.Options))
	if err != nil {
		return nil, err
	}
	var instant time.Time
	err = s.Reconciler.Update(ctx, cron, func(t *reconciler.Tx) error {
		slot, err := addSlot(t, request, key, problems)
		instant = slot.GetSlot().GetInstant().AsTime()
		return err
	})
	if err != nil {
		return nil, toStatus(err, request)
	}
	slot, err := s.awaitFate(ctx, uid, instant)
	return &landfallv1.TriggerCronResponse{Slot: slot}, toStatus(err, request)
}

// addSlot adds the request's slot. A repeat gets the slot that it made before, whatever has changed since.
func addSlot(t *reconciler.Tx, request *landfallv1.TriggerCronRequest, key idempotency.Key, problems spec.Problems) (*ledger.Slot, error) {
	switch earlier, err := t.SlotByKey(key.Text); {
	case err == nil && earlier.Slot.RunName != "":
		return earlier, key.Check(earlier.RequestDigest, "workflow", earlier.Slot.RunName)
	case err == nil:
		return earlier, key.Check(earlier.RequestDigest, "slot", earlier.Slot.Instant.AsTime().Format(time.RFC3339))
	case !errors.Is(err, store.ErrNotFound):
		return nil, err
	case request.IfGeneration != 0 && request.IfGeneration != t.Manifest.Generation:
		return nil, status.Errorf(codes.Aborted, "cron workflow %q has changed: the request is for generation %d, but it is at %d",
			request.Name, request.IfGeneration, t.Manifest.Generation)
	case problems.Refuse():
		return nil, apierror.Refusal(problems)
	}
	if err := t.LoadBetween(t.Now.Add(-time.Second), t.Now.Add(time.Second)); err != nil {
		return nil, err
	}
	slot := t.Trigger(request)
	slot.RequestDigest = key.Digest
	return slot, nil
}

// awaitFate polls, since a trigger is rare and the slot may be settled by any replica.
func (s *Server) awaitFate(ctx context.Context, uid string, instant time.Time) (*landfallv1.Slot, error) {
	for pause := time.Millisecond; time.Since(instant) < time.Minute || pause == time.Millisecond; pause = min(2*pause, time.Second) {
		found, err := store.Between(s.DB.Read(ctx), uid, instant, instant)
		switch {
		case err != nil:
			return nil, err
		case len(found) == 0:
			return nil, store.ErrNotFound
		case found[0].Slot.Fate != landfallv1.Fate_FATE_PENDING:
			return found[0].Slot, nil
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, status.FromContextError(ctx.Err()).Err()
		}
	}
	return nil, status.Error(codes.Unavailable, "the orchestrator has not said whether the run started: the ledger will")
}
