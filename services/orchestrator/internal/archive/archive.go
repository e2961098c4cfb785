// Package archive decides which runs go to the archive, and what changes as one goes in or comes
// out. It does no I/O.
//
// An archived run is still a stored run, with its nodes, its logs and its artifacts in Landfall's own
// store. It has left the lists, given up its name, and lost all that it had in the cluster.
package archive

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
)

// Policy is a Config that has been checked. Its zero value archives nothing.
type Policy struct {
	selector labels.Selector
	ttl      time.Duration
}

// NewPolicy checks a config.
func NewPolicy(c Config) (Policy, error) {
	selector := labels.Everything()
	if c.ArchiveLabelSelector != nil {
		var err error
		if selector, err = metav1.LabelSelectorAsSelector(c.ArchiveLabelSelector); err != nil {
			return Policy{}, fmt.Errorf("archiveLabelSelector: %w", err)
		}
	}
	if !c.Archive {
		return Policy{}, nil
	}
	return Policy{selector, time.Duration(c.ArchiveTTL)}, nil
}

// Keeps reports whether a run that is removed now belongs in the archive.
func (p Policy) Keeps(record *orchestratorv1.RunRecord, now time.Time) bool {
	workflow := record.Workflow
	if p.selector == nil || workflow.GetFinishedAt() == nil || isHelper(record) {
		return false
	}
	return p.selector.Matches(labels.Set(workflow.Labels)) && !workflow.FinishedAt.AsTime().Before(p.Cutoff(now))
}

// Eligible reports whether a run has ended, and is not in the archive yet.
func Eligible(workflow *landfallv1.Workflow) bool {
	return engine.Ended(workflow.Phase) && workflow.ArchivedAt == nil
}

// Expects reports whether a run is in the archive, or may go there.
// A cron workflow's run may go there under any policy, because of the default history limits.
func (p Policy) Expects(record *orchestratorv1.RunRecord, now time.Time) bool {
	return record.Workflow.GetArchivedAt() != nil || record.Slot != nil || p.Keeps(record, now)
}

// Cutoff is the earliest end of a run that the archive still keeps, or zero if it keeps them for ever.
func (p Policy) Cutoff(now time.Time) time.Time {
	if p.ttl == 0 {
		return time.Time{}
	}
	return now.Add(-p.ttl)
}

// isHelper recognizes Landfall's own workflows, which are never archived.
func isHelper(record *orchestratorv1.RunRecord) bool {
	_, _, copies := spec.CopyChoreOf(&spec.Workflow{ObjectMeta: metav1.ObjectMeta{Name: record.Workflow.Name, Annotations: record.Workflow.Annotations}})
	return record.Chore || copies
}

// attemptsPerOrder keeps an order small.
const attemptsPerOrder = 1000

// Orders returns the orders that remove all that a run has in the cluster.
func Orders(workflow *landfallv1.Workflow, attemptIDs []string) (orders []*podmanagerv1.Order) {
	batches := slices.Collect(slices.Chunk(attemptIDs, attemptsPerOrder))
	if len(batches) == 0 {
		batches = [][]string{nil} // It may have volume claims all the same.
	}
	for _, batch := range batches {
		end := &podmanagerv1.EndRun{
			Archived: true, Retries: workflow.Retries, DeleteVolumeClaims: true,
			AttemptIds: batch, Deletion: &podmanagerv1.PodDeletion{Delay: durationpb.New(0)},
		}
		orders = append(orders, &podmanagerv1.Order{RunUid: workflow.Uid, Namespace: workflow.Namespace, Kind: &podmanagerv1.Order_EndRun{EndRun: end}})
	}
	return orders
}

// ErrVolumesGone refuses a retry that would build on files which are not there.
var ErrVolumesGone = errors.New("its volume claims were deleted when it was archived, with whatever its successful steps wrote there: " +
	"resubmit it, or retry it with the successful steps that are to run again")

// Reopen makes the record of an archived run that of a listed one, for a retry. restarts says that
// the user has chosen which successful steps run again.
func Reopen(record *orchestratorv1.RunRecord, restarts bool) error {
	workflow := record.Workflow
	if len(record.VolumeClaims) > 0 && workflow.Progress.GetDone() > 0 && !restarts {
		return ErrVolumesGone
	}
	workflow.ArchivedAt = nil
	// The intake has deleted the object that it was made from, and would delete the run because that is missing.
	delete(workflow.Labels, spec.LabelObjectUID)
	delete(workflow.Annotations, spec.AnnotationObject)
	return nil
}
