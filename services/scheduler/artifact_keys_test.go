package scheduler_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/artifact/storekey"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	schedulerv1 "github.com/landfall-workflows/landfall/proto/landfall/scheduler/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/store"
)

func TestCronWorkflowsAndTheirPendingSlotsMentionUploads(t *testing.T) {
	f := onRealClock(t, 0)
	inManifest, inSlot := storekey.NewUpload(namespace, "a"), storekey.NewUpload(namespace, "b")
	document := strings.Replace(manifest("name: "+name, `schedules: ["0 0 30 2 *"], timezone: UTC`),
		"entrypoint:", "arguments: {parameters: [{name: key, value: "+inManifest+"}]}, entrypoint:", 1)
	created, err := f.CreateCron(t.Context(), &landfallv1.CreateCronRequest{Namespace: namespace, Manifest: document})
	f.check(err)
	// As a trigger leaves it while the orchestrator is down.
	f.check(f.db.Write(t.Context(), func(tx *database.Tx) error {
		return store.SaveSlot(tx, created.Cron.Uid, &schedulerv1.SlotRecord{
			Slot:    &landfallv1.Slot{Instant: timestamppb.Now(), Fate: landfallv1.Fate_FATE_PENDING},
			Blocked: &schedulerv1.Blocked{Until: timestamppb.New(time.Now().Add(time.Hour))},
			Options: &landfallv1.SubmitOptions{Parameters: []*landfallv1.Parameter{{Name: "key", Value: inSlot}}},
		})
	}))
	listed, err := schedulerv1.NewSchedulerServiceClient(f.conn).ListArtifactKeys(t.Context(), &schedulerv1.ListArtifactKeysRequest{})
	if f.check(err); !slices.Equal(listed.Keys, slices.Sorted(slices.Values([]string{inManifest, inSlot}))) {
		t.Errorf("got %q", listed.Keys)
	}
}
