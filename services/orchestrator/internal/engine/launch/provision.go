package launch

import (
	"cmp"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
)

// Provisions reports whether a workflow has volume claims or a disruption budget, which must exist before its pods.
func Provisions(all *spec.WorkflowSpec) bool {
	return len(all.VolumeClaimTemplates) > 0 || all.PodDisruptionBudget != nil
}

// Provision describes them.
func Provision(workflow *landfallv1.Workflow, all *spec.WorkflowSpec, global expression.Scope) (*podmanagerv1.Provision, error) {
	claims, err := expression.SubstituteAll(all.VolumeClaimTemplates, "spec.volumeClaimTemplates", global)
	if err != nil {
		return nil, err
	}
	own := map[string]string{spec.LabelWorkflow: workflow.Name}
	wanted := &podmanagerv1.Provision{Retries: workflow.Retries}
	for _, claim := range claims {
		claim.Name, claim.Namespace, claim.Labels = claimName(workflow, claim.Name), workflow.Namespace, labels.Merge(claim.Labels, own)
		wanted.VolumeClaims = append(wanted.VolumeClaims, []byte(values.JSON(claim)))
	}
	if declared := all.PodDisruptionBudget; declared != nil {
		budget := policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Name: workflow.Name, Namespace: workflow.Namespace, Labels: own}}
		if budget.Spec, err = expression.SubstituteAll(*declared, "spec.podDisruptionBudget", global); err != nil {
			return nil, err
		}
		budget.Spec.Selector = cmp.Or(budget.Spec.Selector, &metav1.LabelSelector{MatchLabels: own})
		wanted.DisruptionBudget = []byte(values.JSON(budget))
	}
	return wanted, nil
}

// VolumeClaims names the volume and the claim of each of a workflow's volumeClaimTemplates.
func VolumeClaims(workflow *landfallv1.Workflow, all *spec.WorkflowSpec, global expression.Scope) (claims []*landfallv1.VolumeClaim) {
	for _, claim := range all.VolumeClaimTemplates {
		name, _ := expression.SubstituteKnown(claim.Name, global)
		claims = append(claims, &landfallv1.VolumeClaim{Volume: name, Claim: claimName(workflow, name)})
	}
	return claims
}

func claimName(workflow *landfallv1.Workflow, volume string) string {
	return workflow.Name + "-" + volume
}
