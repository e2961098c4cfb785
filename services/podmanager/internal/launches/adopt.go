package launches

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

// unknownReminder is how often a pod that the database does not know is logged.
const unknownReminder = 24 * time.Hour

// adopt returns a pod's launch, having recorded the pod in it if it had none. A second pod of a
// launch is removed.
func (m *Manager) adopt(ctx context.Context, pod podruntime.Pod) (launch store.Launch, own bool, err error) {
	launch, err = m.Store.Launch(ctx, pod.AttemptID)
	if err == nil && launch.UID == "" && madeBy(launch, pod) {
		launch, err = m.Store.RecordPod(ctx, pod.Ref, time.Now())
	}
	switch {
	case err != nil && !errors.Is(err, store.ErrNoLaunch):
		return launch, false, fmt.Errorf("record pod %s: %w", pod.Name, err)
	case launch.UID == pod.UID:
		return launch, true, nil
	case err == nil && madeBy(launch, pod):
		m.strays.Ensure(pod.Ref)
		return launch, false, nil
	}
	return launch, false, m.disown(ctx, pod)
}

// madeBy tells a launch's pod from one that another copy of the database made for the same attempt.
func madeBy(launch store.Launch, pod podruntime.Pod) bool {
	return pod.AttemptID == launch.AttemptID && (pod.Token == "" || pod.Token == launch.Token)
}

// disown removes a pod that no launch made only if its run is known to be deleted. Any other was made
// after the backup that this database was restored from, and may be someone's work.
func (m *Manager) disown(ctx context.Context, pod podruntime.Pod) error {
	_, deleted, err := m.Store.Run(ctx, runOf(pod))
	_, logged := m.unknownPods.Get(pod.UID)
	switch {
	case err != nil:
		return err
	case deleted:
		m.strays.Ensure(pod.Ref)
	case !logged && pod.State.GetCause() != landfallv1.Cause_CAUSE_POD_DELETED:
		m.unknownPods.Set(pod.UID, nil, unknownReminder)
		slog.WarnContext(ctx, "a pod is left alone, since this database does not know it: it may be newer than a backup",
			"namespace", pod.Namespace, "pod", pod.Name)
	}
	return nil
}

// runOf returns the UID of a pod's run. The first release's pods lack the label, and so may one that
// is going, but an attempt's ID is that UID followed by two numbers.
func runOf(pod podruntime.Pod) string {
	if uid, labelled := pod.Labels[podruntime.LabelRun]; labelled {
		return uid
	}
	parts := strings.Split(pod.AttemptID, "-")
	return strings.Join(parts[:max(len(parts)-2, 0)], "-")
}
