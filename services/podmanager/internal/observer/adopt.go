package observer

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

// unknownReminder is how often a pod that the database does not know is logged.
const unknownReminder = 24 * time.Hour

// Adopt records a pod in its launch, unless that has another.
func (o *Observer) Adopt(ctx context.Context, pod podruntime.Pod) error {
	_, _, err := o.adopt(ctx, pod)
	return err
}

// Recover finds the pod of a claimed attempt, which a crash kept from being recorded. It existed
// before the claim, so if a list made now lacks it, it has been deleted.
func (o *Observer) Recover(ctx context.Context, launch store.Launch) error {
	listCtx, cancel := context.WithTimeout(ctx, podruntime.CallTimeout)
	defer cancel()
	pods, err := o.Runtime.List(listCtx, false)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(pods, func(pod podruntime.Pod) bool { return madeBy(launch, pod) }); i >= 0 {
		return o.Adopt(ctx, pods[i])
	}
	return o.SendNoPod(ctx, launch.AttemptID, collectorv1.PodStage_POD_STAGE_DEAD, landfallv1.Cause_CAUSE_POD_DELETED, errors.New(podruntime.DeletedMessage))
}

// adopt also returns the pod's launch, and whether that has this pod as its own.
func (o *Observer) adopt(ctx context.Context, pod podruntime.Pod) (launch store.Launch, own bool, err error) {
	launch, err = o.Store.Launch(ctx, pod.AttemptID)
	if err == nil && launch.UID == "" && madeBy(launch, pod) {
		launch, err = o.Store.RecordPod(ctx, pod.Ref, time.Now())
	}
	switch {
	case err != nil && !errors.Is(err, store.ErrNoLaunch):
		return launch, false, fmt.Errorf("record pod %s: %w", pod.Name, err)
	case launch.UID == pod.UID:
		return launch, true, nil
	case err == nil && madeBy(launch, pod):
		o.DeleteOrphan(pod.Ref)
		return launch, false, nil
	}
	return launch, false, o.checkUnknown(ctx, pod)
}

// madeBy tells a launch's pod from one that another copy of the database made for the same attempt.
func madeBy(launch store.Launch, pod podruntime.Pod) bool {
	return pod.AttemptID == launch.AttemptID && (pod.Token == "" || pod.Token == launch.Token)
}

// checkUnknown deletes a pod that no launch made, but only if its run is known to be deleted. Any other was made
// after the backup that this database was restored from, and may be someone's work.
func (o *Observer) checkUnknown(ctx context.Context, pod podruntime.Pod) error {
	_, deleted, err := o.Store.Run(ctx, runOf(pod))
	_, logged := o.unknownPods.Get(pod.UID)
	switch {
	case err != nil:
		return err
	case deleted:
		o.DeleteOrphan(pod.Ref)
	case !logged && pod.State.GetCause() != landfallv1.Cause_CAUSE_POD_DELETED:
		o.unknownPods.Set(pod.UID, nil, unknownReminder)
		slog.WarnContext(ctx, "a pod is left alone, since this database does not know it: it may be newer than a backup",
			"namespace", pod.Namespace, "pod", pod.Name)
	}
	return nil
}

// runOf returns the UID of a pod's run. The first release's pods lack the label, and so may one that
// is being deleted, but an attempt's ID is that UID followed by two numbers.
func runOf(pod podruntime.Pod) string {
	if uid, labelled := pod.Labels[podruntime.LabelRun]; labelled {
		return uid
	}
	parts := strings.Split(pod.AttemptID, "-")
	return strings.Join(parts[:max(len(parts)-2, 0)], "-")
}
