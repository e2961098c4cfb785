package launches

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podspec"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

// launch returns nil once the attempt has a pod, or has ended because it cannot get one.
func (m *Manager) launch(ctx context.Context, launch store.Launch) error {
	built, err := podspec.Build(launch.Order, launch.Namespace, m.Defaults)
	if err != nil {
		return m.cancel(ctx, launch, landfallv1.Cause_CAUSE_INVALID_SPEC, err.Error())
	}
	lookUpErr := m.resolveEntrypoints(ctx, launch, built)
	if refusal, ok := errors.AsType[*podruntime.Refusal](lookUpErr); ok {
		return m.cancel(ctx, launch, refusal.Cause, refusal.Message)
	}
	// Even with a command still unknown, only an open attempt can show why it waits, and time out.
	// Opening it again later supplies the command.
	request := openRequest(launch, built.Pod)
	built.Action.Assign(request.GetTasks())
	stage, err := m.planStaging(launch, built, request, lookUpErr == nil)
	if err != nil {
		return m.cancel(ctx, launch, landfallv1.Cause_CAUSE_INVALID_SPEC, err.Error())
	}
	callCtx, cancel := context.WithTimeout(ctx, podruntime.CallTimeout)
	opened, err := m.Collector.OpenAttempt(callCtx, request)
	cancel()
	switch {
	case status.Code(err) == codes.InvalidArgument:
		return m.cancel(ctx, launch, landfallv1.Cause_CAUSE_INVALID_SPEC, status.Convert(err).Message())
	case err != nil:
		return fmt.Errorf("open the attempt: %w", err)
	case opened.GetEnded():
		return nil
	case opened.GetInOtherPod():
		recordLaunchLatency(ctx, launch)
		return nil
	case opened.GetCreateIn() != nil:
		return postponedError(opened.GetCreateIn().AsDuration())
	case opened.GetClaimed():
		return m.observer.Recover(ctx, launch)
	case lookUpErr != nil:
		return m.reportLookUp(ctx, launch, lookUpErr)
	}
	recordLaunchLatency(ctx, launch)
	return m.start(ctx, launch, podruntime.Launch{
		AttemptID:        launch.AttemptID,
		RunUID:           launch.RunUID,
		NeedsOwner:       built.Action != nil && built.Action.NeedsOwner,
		Shared:           request.GetPool() != "",
		Token:            launch.Token,
		CollectorAddress: opened.GetCollectorAddress(),
		CollectorReplica: opened.GetCollectorReplica(),
		CollectorCA:      base64.StdEncoding.EncodeToString(opened.GetCollectorCa()),
		Pod:              built.Pod,
		Init:             built.Init,
		Tasks:            request.GetTasks(),
		Stage:            stage,
	})
}

// start creates the pod and records it, or tells the collector why it could not.
func (m *Manager) start(ctx context.Context, launch store.Launch, wanted podruntime.Launch) error {
	if err := m.checkRateLimit(ctx, launch); err != nil {
		return err
	}
	if wanted.NeedsOwner {
		// It is recorded first, so that it cannot be forgotten.
		if err := m.Store.RecordOwner(ctx, launch.RunUID, launch.Namespace, launch.Order.GetRetries(), time.Now().Add(2*podruntime.CallTimeout)); err != nil {
			return err
		}
	}
	metav1.SetMetaDataLabel(&wanted.Pod.ObjectMeta, podruntime.LabelRun, launch.RunUID)
	pod, err := m.create(ctx, launch.Renamed, wanted)
	if refusal, ok := errors.AsType[*podruntime.Refusal](err); ok {
		return m.observer.SendNoPod(ctx, launch.AttemptID, collectorv1.PodStage_POD_STAGE_DEAD, refusal.Cause, refusal)
	}
	if errors.As(err, new(podruntime.BlockedError)) {
		return errors.Join(err, m.observer.SendNoPod(ctx, launch.AttemptID, collectorv1.PodStage_POD_STAGE_BLOCKED, landfallv1.Cause_CAUSE_START_BLOCKED, err))
	}
	if err != nil {
		return errors.Join(err, m.observer.SendNoPod(ctx, launch.AttemptID, collectorv1.PodStage_POD_STAGE_QUEUED, landfallv1.Cause_CAUSE_UNSPECIFIED, err))
	}
	return m.observer.Adopt(ctx, podruntime.Pod{Ref: pod, Labels: wanted.Pod.Labels})
}

func (m *Manager) create(ctx context.Context, renamed bool, wanted podruntime.Launch) (podruntime.Ref, error) {
	ctx, cancel := context.WithTimeout(ctx, podruntime.CallTimeout)
	defer cancel()
	if !renamed {
		pod, err := m.Runtime.Create(ctx, wanted)
		if !errors.Is(err, podruntime.ErrNameTaken) {
			return pod, err
		}
		if err := m.Store.Rename(ctx, wanted.AttemptID); err != nil {
			return podruntime.Ref{}, err
		}
	}
	wanted.Pod.Name = podspec.SecondName(wanted.Pod.Name, wanted.Token)
	return m.Runtime.Create(ctx, wanted)
}
