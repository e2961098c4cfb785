package engine

import (
	"cmp"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// The strategies by which pods and volume claims are deleted.
const (
	onPodCompletion      = "OnPodCompletion"
	onPodSuccess         = "OnPodSuccess"
	onWorkflowCompletion = "OnWorkflowCompletion"
	onWorkflowSuccess    = "OnWorkflowSuccess"
)

// attemptsPerOrder keeps an EndRun small.
const attemptsPerOrder = 5000

func (r *Run) provisions() bool {
	return len(r.plan.spec.VolumeClaimTemplates) > 0 || r.plan.spec.PodDisruptionBudget != nil
}

// provision has the workflow's volume claims and disruption budget made.
func (r *Run) provision(ask oracle) error {
	if !r.provisions() {
		return nil
	}
	// The question is kept, since tags such as {{workflow.duration}} would make it a new one each time.
	for _, lookup := range r.record.LookupList.GetLookups() {
		if lookup.Question.GetCluster().GetProvision() != nil {
			_, err := ask(lookup.Question)
			return err
		}
	}
	wanted, err := r.describeProvision()
	if err == nil {
		_, err = ask(&orchestratorv1.Question{Kind: &orchestratorv1.Question_Cluster{
			Cluster: &podmanagerv1.Question{Kind: &podmanagerv1.Question_Provision{Provision: wanted}},
		}})
	}
	return err
}

func (r *Run) describeProvision() (*podmanagerv1.Provision, error) {
	claims, err := expression.SubstituteAll(r.plan.spec.VolumeClaimTemplates, "spec.volumeClaimTemplates", r.globalScope())
	if err != nil {
		return nil, err
	}
	own := map[string]string{spec.LabelWorkflow: r.workflow.Name}
	wanted := &podmanagerv1.Provision{Retries: r.workflow.Retries}
	for _, claim := range claims {
		claim.Name, claim.Namespace, claim.Labels = r.claimName(claim.Name), r.workflow.Namespace, labels.Merge(claim.Labels, own)
		wanted.VolumeClaims = append(wanted.VolumeClaims, []byte(toJSON(claim)))
	}
	if declared := r.plan.spec.PodDisruptionBudget; declared != nil {
		budget := policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Name: r.workflow.Name, Namespace: r.workflow.Namespace, Labels: own}}
		if budget.Spec, err = expression.SubstituteAll(*declared, "spec.podDisruptionBudget", r.globalScope()); err != nil {
			return nil, err
		}
		budget.Spec.Selector = cmp.Or(budget.Spec.Selector, &metav1.LabelSelector{MatchLabels: own})
		wanted.DisruptionBudget = []byte(toJSON(budget))
	}
	return wanted, nil
}

func (r *Run) claimName(template string) string { return r.workflow.Name + "-" + template }

func (r *Run) volumeClaims() (claims []*landfallv1.VolumeClaim) {
	for _, claim := range r.plan.spec.VolumeClaimTemplates {
		name, _ := expression.SubstituteKnown(claim.Name, r.globalScope())
		claims = append(claims, &landfallv1.VolumeClaim{Volume: name, Claim: r.claimName(name)})
	}
	return claims
}

func (r *Run) claimVolumes() (volumes []corev1.Volume) {
	for _, claim := range r.volumeClaims() {
		source := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Claim}
		volumes = append(volumes, corev1.Volume{Name: claim.Volume, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: source}})
	}
	return volumes
}

// podDeletion is what podGC asks for if its strategy is the first, or is the second and all went well.
func (r *Run) podDeletion(always, onSuccess string, succeeded bool) *podmanagerv1.PodDeletion {
	gc, err := expression.SubstituteAll(r.plan.spec.PodGC, "spec.podGC", r.globalScope())
	if err != nil || gc == nil || (gc.Strategy != always && (gc.Strategy != onSuccess || !succeeded)) {
		r.warn(err)
		return nil
	}
	deletion := &podmanagerv1.PodDeletion{}
	if gc.LabelSelector != nil {
		selector, err := metav1.LabelSelectorAsSelector(gc.LabelSelector)
		if err != nil {
			r.warn(fmt.Errorf("spec.podGC.labelSelector: %w", err))
			return nil
		}
		deletion.Selector = selector.String()
	}
	if gc.DeleteDelayDuration != "" {
		delay, err := optionalDuration("spec.podGC.deleteDelayDuration", gc.DeleteDelayDuration)
		r.warn(err)
		deletion.Delay = durationpb.New(delay)
	}
	return deletion
}

// orderEndRun has what the workflow no longer needs removed.
func (r *Run) orderEndRun() {
	well := r.workflow.Phase == succeeded
	claimGC, err := expression.SubstituteAll(r.plan.spec.VolumeClaimGC, "spec.volumeClaimGC", r.globalScope())
	r.warn(err)
	deleteClaims := well || (claimGC != nil && claimGC.Strategy == onWorkflowCompletion)
	if deleteClaims {
		r.record.VolumeClaims = nil
	}
	deletion := r.podDeletion(onWorkflowCompletion, onWorkflowSuccess, well)
	var ids []string
	if deletion != nil {
		for _, n := range r.inOrder() {
			for _, attempt := range n.Attempts {
				ids = append(ids, attempt.Id)
			}
		}
	}
	for first := r.provisions(); first || len(ids) > 0; first = false {
		end := &podmanagerv1.EndRun{
			Retries: r.workflow.Retries, Deletion: deletion, AttemptIds: ids[:min(len(ids), attemptsPerOrder)],
			DeleteVolumeClaims: deleteClaims,
		}
		ids = ids[len(end.AttemptIds):]
		r.order(&podmanagerv1.Order{Kind: &podmanagerv1.Order_EndRun{EndRun: end}})
	}
}

// expiry is when an ended workflow is to be deleted or archived; zero for never.
func (r *Run) expiry() time.Time {
	ttl := r.plan.spec.TTLStrategy
	if ttl == nil || !Ended(r.workflow.Phase) || r.workflow.ArchivedAt != nil {
		return time.Time{}
	}
	seconds := cmp.Or(ttl.SecondsAfterFailure, ttl.SecondsAfterCompletion)
	if r.workflow.Phase == succeeded {
		seconds = cmp.Or(ttl.SecondsAfterSuccess, ttl.SecondsAfterCompletion)
	}
	if seconds == nil {
		return time.Time{}
	}
	return r.workflow.FinishedAt.AsTime().Add(spec.Seconds(int64(*seconds)))
}
