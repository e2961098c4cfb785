// Package prepare works out what a workflow needs before its first node: its parameters from ConfigMaps,
// its artifact repository, its workflowMetadata, and its volume claims. A function that makes a
// lookup may stop with [lookup.ErrPending], and is then called again.
package prepare

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/library"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/lookup"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/repository"
)

const (
	repositoriesConfigMap = "artifact-repositories"
	defaultRepositoryKey  = "workflows.argoproj.io/default-artifact-repository"
)

// Resolve fills in a run's parameters, repository, labels and annotations. The global scope reads that
// record, so each may refer to those before it.
func Resolve(run *orchestratorv1.RunRecord, templates *library.Library, configured repository.Repository, global expression.Scope, lookUp lookup.Func) error {
	all := templates.Spec
	run.Parameters = &landfallv1.Values{}
	for _, parameter := range all.Arguments.Parameters {
		if parameter.Value != nil || parameter.ValueFrom == nil {
			continue
		}
		value, _, err := values.Parameter(parameter, global, lookUp)
		if err != nil {
			return fmt.Errorf("spec.arguments.parameters.%s: %w", parameter.Name, err)
		}
		run.Parameters.Parameters = append(run.Parameters.Parameters, &landfallv1.Parameter{Name: parameter.Name, Value: value})
	}
	// A workflow that has nothing to do with artifacts is spared the lookup.
	if all.ArtifactRepositoryRef != nil || ptr.Deref(configured.ArchiveLogs, false) || templates.MayUseArtifacts() {
		if err := setRepository(run, all.ArtifactRepositoryRef, configured, global, lookUp); err != nil {
			return err
		}
	}
	if all.WorkflowMetadata == nil {
		return nil
	}
	return setMetadata(run.Workflow, all.WorkflowMetadata, global)
}

// setRepository takes the one that the workflow names, or else its namespace's, or else the configured one.
func setRepository(run *orchestratorv1.RunRecord, ref *spec.ArtifactRepositoryRef, repo repository.Repository, global expression.Scope, lookUp lookup.Func) error {
	named, err := expression.SubstituteAll(cmp.Or(ref, &spec.ArtifactRepositoryRef{}), "spec.artifactRepositoryRef", global)
	if err != nil {
		return err
	}
	key := &podmanagerv1.ConfigMapKey{Name: cmp.Or(named.ConfigMap, repositoriesConfigMap), Key: named.Key, KeyAnnotation: defaultRepositoryKey}
	text, err := lookUp(lookup.ConfigMap(key))
	var source *podmanagerv1.ConfigMapKey
	if err == nil {
		source = key
		repo, err = repository.Parse(text)
	}
	if err != nil && (ref != nil || !errors.Is(err, lookup.ErrAbsent)) {
		return fmt.Errorf("the artifact repository in the ConfigMap %s: %w", key.Name, err)
	}
	run.Repository, run.RepositorySource = values.JSON(repo), source
	return nil
}

func setMetadata(workflow *landfallv1.Workflow, declared *spec.WorkflowMetadata, global expression.Scope) error {
	metadata, err := expression.SubstituteAll(declared, "spec.workflowMetadata", global)
	if err != nil {
		return err
	}
	workflow.Annotations = labels.Merge(workflow.Annotations, metadata.Annotations)
	for _, key := range slices.Sorted(maps.Keys(metadata.Labels)) {
		err = cmp.Or(err, setLabel(workflow, "labels", key, metadata.Labels[key], global))
	}
	for _, key := range slices.Sorted(maps.Keys(metadata.LabelsFrom)) {
		value, evalErr := expression.EvalText(metadata.LabelsFrom[key].Expression, global)
		if evalErr != nil {
			return fmt.Errorf("spec.workflowMetadata.labelsFrom.%s: %w", key, evalErr)
		}
		err = cmp.Or(err, setLabel(workflow, "labelsFrom", key, value, global))
	}
	return err
}

func setLabel(workflow *landfallv1.Workflow, field, key, value string, global expression.Scope) error {
	if problems := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)...); len(problems) > 0 && !expression.Undecided(key+value, global) {
		return fmt.Errorf("spec.workflowMetadata.%s.%.100s: %.100q cannot be set: %s", field, key, value, problems[0])
	}
	if !spec.IsIdentityLabel(key) {
		workflow.Labels = labels.Merge(workflow.Labels, map[string]string{key: value})
	}
	return nil
}

// Provisions reports whether a workflow has volume claims or a disruption budget, which must exist before its pods.
func Provisions(all *spec.WorkflowSpec) bool {
	return len(all.VolumeClaimTemplates) > 0 || all.PodDisruptionBudget != nil
}

// Provision has a run's volume claims and disruption budget made.
func Provision(run *orchestratorv1.RunRecord, all *spec.WorkflowSpec, global expression.Scope, lookUp lookup.Func) error {
	if !Provisions(all) {
		return nil
	}
	// The question is kept, since tags such as {{workflow.duration}} would make it a new one each time.
	for _, asked := range run.LookupList.GetLookups() {
		if asked.Question.GetCluster().GetProvision() != nil {
			_, err := lookUp(asked.Question)
			return err
		}
	}
	wanted, err := describeProvision(run.Workflow, all, global)
	if err == nil {
		_, err = lookUp(&orchestratorv1.Question{Kind: &orchestratorv1.Question_Cluster{
			Cluster: &podmanagerv1.Question{Kind: &podmanagerv1.Question_Provision{Provision: wanted}},
		}})
	}
	return err
}

func describeProvision(workflow *landfallv1.Workflow, all *spec.WorkflowSpec, global expression.Scope) (*podmanagerv1.Provision, error) {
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
