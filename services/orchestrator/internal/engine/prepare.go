package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/repository"
)

const (
	repositoriesConfigMap = "artifact-repositories"
	defaultRepositoryKey  = "workflows.argoproj.io/default-artifact-repository"
)

// prepare does what comes before a workflow's first node, and reports whether all of it is done.
func (r *Run) prepare() (bool, error) {
	ask := r.oracle(nil)
	if !r.record.Resolved {
		for _, resolve := range []func(oracle) error{r.resolveParameters, r.resolveRepository, r.resolveMetadata} {
			if err := resolve(ask); err != nil {
				return false, err
			}
		}
		r.record.Resolved, r.workflow.Templates, r.changed = true, r.plan.revisions, true
	}
	if admitted, err := r.admit(ask); err != nil || !admitted {
		return false, err
	}
	if r.workflow.Phase != running {
		r.workflow.Phase, r.workflow.StartedAt, r.workflow.Message, r.changed = running, r.stamp(), "", true
		r.measureStart(nil)
	}
	if err := r.provision(ask); err != nil {
		return false, err
	}
	r.record.VolumeClaims = r.volumeClaims()
	return true, nil
}

func (r *Run) resolveParameters(ask oracle) error {
	r.record.Parameters = &landfallv1.Values{}
	for _, parameter := range r.plan.spec.Arguments.Parameters {
		if parameter.Value != nil || parameter.ValueFrom == nil {
			continue
		}
		value, err := resolveValueFrom(parameter.ValueFrom, r.globalScope(), ask)
		if err != nil {
			return fmt.Errorf("spec.arguments.parameters.%s: %w", parameter.Name, err)
		}
		r.record.Parameters.Parameters = append(r.record.Parameters.Parameters, &landfallv1.Parameter{Name: parameter.Name, Value: value})
	}
	return nil
}

// resolveRepository takes the one that the workflow names, or else its namespace's, or else the
// configured one. A workflow that has nothing to do with artifacts is spared the question.
func (r *Run) resolveRepository(ask oracle) error {
	ref := r.plan.spec.ArtifactRepositoryRef
	if ref == nil && !isTrue(r.settings.Repository.ArchiveLogs) && !r.plan.mayUseArtifacts() {
		return nil
	}
	named, err := expression.SubstituteAll(cmp.Or(ref, &spec.ArtifactRepositoryRef{}), "spec.artifactRepositoryRef", r.globalScope())
	if err != nil {
		return err
	}
	key := &podmanagerv1.ConfigMapKey{Name: cmp.Or(named.ConfigMap, repositoriesConfigMap), Key: named.Key, KeyAnnotation: defaultRepositoryKey}
	text, err := ask(configMapQuestion(key))
	repo := r.settings.Repository
	var source *podmanagerv1.ConfigMapKey
	if err == nil {
		source = key
		repo, err = repository.Parse(text)
	}
	if err != nil && (ref != nil || !errors.Is(err, errAbsent)) {
		return fmt.Errorf("the artifact repository in the ConfigMap %s: %w", key.Name, err)
	}
	r.record.Repository, r.record.RepositorySource = toJSON(repo), source
	return nil
}

func (r *Run) resolveMetadata(oracle) error {
	declared := r.plan.spec.WorkflowMetadata
	if declared == nil {
		return nil
	}
	metadata, err := expression.SubstituteAll(declared, "spec.workflowMetadata", r.globalScope())
	if err != nil {
		return err
	}
	r.workflow.Annotations = labels.Merge(r.workflow.Annotations, metadata.Annotations)
	for _, key := range slices.Sorted(maps.Keys(metadata.Labels)) {
		err = cmp.Or(err, r.setLabel("labels", key, metadata.Labels[key]))
	}
	for _, key := range slices.Sorted(maps.Keys(metadata.LabelsFrom)) {
		value, evalErr := expression.EvalText(metadata.LabelsFrom[key].Expression, r.globalScope())
		if evalErr != nil {
			return fmt.Errorf("spec.workflowMetadata.labelsFrom.%s: %w", key, evalErr)
		}
		err = cmp.Or(err, r.setLabel("labelsFrom", key, value))
	}
	return err
}

func (r *Run) setLabel(field, key, value string) error {
	if faults := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)...); len(faults) > 0 {
		return fmt.Errorf("spec.workflowMetadata.%s.%.100s: %.100q cannot be set: %s", field, key, value, faults[0])
	}
	if !spec.IsIdentityLabel(key) {
		r.workflow.Labels = labels.Merge(r.workflow.Labels, map[string]string{key: value})
	}
	return nil
}

// admit reports whether the workflow holds its locks and its place among those that may run at once.
// They are on one ticket, so that waiting for a lock uses up no place.
func (r *Run) admit(ask oracle) (bool, error) {
	if r.record.Ticket == nil {
		wanted, err := r.resolveLocks(r.plan.spec.Synchronization, r.globalScope(), ask)
		if err != nil {
			return false, fmt.Errorf("spec.%w", err)
		}
		r.record.Ticket, r.changed = r.drawTicket(0, "", r.withQuotas(wanted)), true
	}
	if !r.record.Ticket.Granted {
		wait := r.admissionWait()
		r.workflow.Message = wait.Message
		r.waitAsWorkflow(wait)
	}
	return r.record.Ticket.Granted, nil
}
