// Package cleanup says what is deleted, and when, under a workflow's podGC, volumeClaimGC and ttlStrategy.
// An error in those is no reason to fail the workflow, so each result is valid beside its error.
package cleanup

import (
	"cmp"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
)

// Occasion is what has ended. It is the start of the names of two strategies.
type Occasion string

// The occasions on which pods are deleted: each on its own, or all of a workflow's.
const (
	OnPod      Occasion = "OnPod"
	OnWorkflow Occasion = "OnWorkflow"
)

// PodDeletion is what podGC asks for on an occasion, or nil.
func PodDeletion(declared *spec.PodGC, on Occasion, succeeded bool, global expression.Scope) (*podmanagerv1.PodDeletion, error) {
	gc, err := expression.SubstituteAll(declared, "spec.podGC", global)
	if err != nil || gc == nil || (gc.Strategy != string(on)+"Completion" && (gc.Strategy != string(on)+"Success" || !succeeded)) {
		return nil, err
	}
	deletion := &podmanagerv1.PodDeletion{}
	if gc.LabelSelector != nil {
		selector, err := metav1.LabelSelectorAsSelector(gc.LabelSelector)
		if err != nil {
			return nil, fmt.Errorf("spec.podGC.labelSelector: %w", err)
		}
		deletion.Selector = selector.String()
	}
	if gc.DeleteDelayDuration == "" {
		return deletion, nil
	}
	delay, err := values.Duration("spec.podGC.deleteDelayDuration", gc.DeleteDelayDuration)
	deletion.Delay = durationpb.New(delay)
	return deletion, err
}

// DeletesClaims reports whether the volume claims of a workflow that has ended are deleted.
func DeletesClaims(declared *spec.VolumeClaimGC, succeeded bool, global expression.Scope) (bool, error) {
	gc, err := expression.SubstituteAll(declared, "spec.volumeClaimGC", global)
	return succeeded || (gc != nil && gc.Strategy == spec.OnWorkflowCompletion), err
}

// Expiry is when an ended workflow is to be deleted or archived; zero for never.
func Expiry(ttl *spec.TTLStrategy, workflow *landfallv1.Workflow) time.Time {
	if ttl == nil || !status.Ended(workflow.Phase) || workflow.ArchivedAt != nil {
		return time.Time{}
	}
	seconds := cmp.Or(ttl.SecondsAfterFailure, ttl.SecondsAfterCompletion)
	if workflow.Phase == status.Succeeded {
		seconds = cmp.Or(ttl.SecondsAfterSuccess, ttl.SecondsAfterCompletion)
	}
	if seconds == nil {
		return time.Time{}
	}
	return workflow.FinishedAt.AsTime().Add(spec.Seconds(int64(*seconds)))
}
