package launches

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podspec"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

// launch returns nil once the attempt has a pod, or has ended for want of one.
func (m *Manager) launch(ctx context.Context, launch store.Launch) error {
	built, err := podspec.Build(launch.Order, launch.Namespace, m.Defaults)
	if err != nil {
		return m.cancel(ctx, launch, landfallv1.Cause_CAUSE_INVALID_SPEC, err.Error())
	}
	lookUpErr := m.complete(ctx, built.Pod)
	if refusal, ok := errors.AsType[*podruntime.Refusal](lookUpErr); ok {
		return m.cancel(ctx, launch, refusal.Cause, refusal.Message)
	}
	// Even with a command still unknown, only an open attempt can show why it waits, and time out.
	// Opening it again later supplies the command.
	request := openRequest(launch, built.Pod)
	built.Action.Assign(request.GetTasks())
	stage, err := m.stage(launch, built, request, lookUpErr == nil)
	if err != nil {
		return m.cancel(ctx, launch, landfallv1.Cause_CAUSE_INVALID_SPEC, err.Error())
	}
	opened, err := m.open(ctx, request)
	switch {
	case status.Code(err) == codes.InvalidArgument:
		return m.cancel(ctx, launch, landfallv1.Cause_CAUSE_INVALID_SPEC, status.Convert(err).Message())
	case err != nil:
		return fmt.Errorf("open the attempt: %w", err)
	case opened.GetEnded():
		return nil
	case opened.GetInOtherPod():
		measureHandOver(ctx, launch)
		return nil
	case opened.GetCreateIn() != nil:
		return postponedError(opened.GetCreateIn().AsDuration())
	case opened.GetClaimed():
		return m.reunite(ctx, launch)
	case lookUpErr != nil:
		stage, cause := collectorv1.PodStage_POD_STAGE_BLOCKED, landfallv1.Cause_CAUSE_IMAGE
		if errors.Is(lookUpErr, errNotPlaced) {
			stage, cause = collectorv1.PodStage_POD_STAGE_QUEUED, landfallv1.Cause_CAUSE_UNSPECIFIED
		}
		return errors.Join(lookUpErr, m.tellNoPod(ctx, launch, stage, cause, lookUpErr))
	}
	measureHandOver(ctx, launch)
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

var errNotPlaced = errors.New("the pod cannot be created yet")

// complete looks up what a pod leaves unsaid: its kind of node, and then its images' entry points there.
func (m *Manager) complete(ctx context.Context, pod *corev1.Pod) error {
	if placer, ok := m.Runtime.(podruntime.Placer); ok {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		if err := placer.Place(ctx, pod); err != nil {
			return fmt.Errorf("%w: %w", errNotPlaced, err)
		}
	}
	if m.EntryPoints.NeedsRegistry(pod) {
		// A registry that hangs must not use up the slots of launches that need none.
		m.slots.free()
		defer m.slots.take()
	}
	return m.EntryPoints.Fill(ctx, pod)
}

func openRequest(launch store.Launch, pod *corev1.Pod) *collectorv1.OpenAttemptRequest {
	return &collectorv1.OpenAttemptRequest{
		AttemptId:         launch.AttemptID,
		RunUid:            launch.RunUID,
		PodName:           pod.Name,
		PodLabels:         pod.Labels,
		Token:             launch.Token,
		Tasks:             podspec.Tasks(launch.Order, pod),
		Lease:             launch.Order.GetLease(),
		HasPendingTimeout: launch.Order.GetHasPendingTimeout(),
		Traceparent:       launch.Order.GetTraceparent(),
	}
}

func (m *Manager) open(ctx context.Context, request *collectorv1.OpenAttemptRequest) (*collectorv1.OpenAttemptResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return m.Collector.OpenAttempt(ctx, request)
}

// start creates the pod and records it, or tells the collector why it could not.
func (m *Manager) start(ctx context.Context, launch store.Launch, wanted podruntime.Launch) error {
	if err := m.takeTurn(ctx, launch); err != nil {
		return err
	}
	if wanted.NeedsOwner {
		// It is noted first, so that it cannot be forgotten.
		if err := m.Store.RecordOwner(ctx, launch.RunUID, launch.Namespace, launch.Order.GetRetries(), time.Now().Add(2*callTimeout)); err != nil {
			return err
		}
	}
	metav1.SetMetaDataLabel(&wanted.Pod.ObjectMeta, podruntime.LabelRun, launch.RunUID)
	pod, err := m.create(ctx, launch.Renamed, wanted)
	if refusal, ok := errors.AsType[*podruntime.Refusal](err); ok {
		return m.tellNoPod(ctx, launch, collectorv1.PodStage_POD_STAGE_DEAD, refusal.Cause, refusal)
	}
	if errors.As(err, new(podruntime.BlockedError)) {
		return errors.Join(err, m.tellNoPod(ctx, launch, collectorv1.PodStage_POD_STAGE_BLOCKED, landfallv1.Cause_CAUSE_START_BLOCKED, err))
	}
	if err != nil {
		return errors.Join(err, m.tellNoPod(ctx, launch, collectorv1.PodStage_POD_STAGE_QUEUED, landfallv1.Cause_CAUSE_UNSPECIFIED, err))
	}
	_, _, err = m.adopt(ctx, podruntime.Pod{Ref: pod, Labels: wanted.Pod.Labels})
	return err
}

func (m *Manager) create(ctx context.Context, renamed bool, wanted podruntime.Launch) (podruntime.Ref, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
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

// validText makes any message fit for a protobuf string, which could otherwise never be sent.
func validText(message string) string { return strings.ToValidUTF8(message, "\uFFFD") }
