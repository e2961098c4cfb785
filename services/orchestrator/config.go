package orchestrator

import (
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/archive"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/repository"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/restrict"
)

const defaultMemoAge = 30 * 24 * time.Hour

// Config is the orchestrator's part of the config file.
type Config struct {
	// WorkflowDefaults gives the defaults for fields that neither a workflow nor its stored template sets. See docs/write/templates.md#defaults.
	WorkflowDefaults *spec.Workflow `json:"workflowDefaults,omitempty"`
	// WorkflowRestrictions restricts submissions to stored templates. See docs/operate/template-restrictions.md.
	WorkflowRestrictions restrict.Rules `json:"workflowRestrictions,omitzero"`
	// ArtifactRepository is where artifacts are stored if neither the workflow nor its namespace names a repository. The default is Landfall's own store. See
	// docs/write/artifacts.md#where-they-are-stored.
	ArtifactRepository repository.Repository `json:"artifactRepository,omitzero"`
	// Parallelism is how many workflows may run at once. By default there is no limit. See docs/write/locks.md.
	Parallelism int32 `json:"parallelism,omitempty"`
	// NamespaceParallelism is how many workflows may run at once in each namespace.
	NamespaceParallelism int32 `json:"namespaceParallelism,omitempty"`
	// RetentionPolicy is how many ended workflows of each phase are kept. By default all are kept. See docs/write/clean-up.md.
	RetentionPolicy RetentionPolicy `json:"retentionPolicy,omitzero"`
	// Persistence sets which workflows are archived, and for how long. See docs/operate/archive.md.
	Persistence archive.Config `json:"persistence,omitzero"`
	// MemoAge is how long a memoized result is kept. The default is 720h. See docs/write/memoization.md.
	MemoAge metav1.Duration `json:"memoAge,omitzero"`
}

// RetentionPolicy keeps so many of the newest workflows of each phase.
type RetentionPolicy struct {
	Completed *int `json:"completed,omitempty"`
	Failed    *int `json:"failed,omitempty"`
	Errored   *int `json:"errored,omitempty"`
}

// limits returns how many workflows are kept, by the name of their phase.
func (p RetentionPolicy) limits() map[string]int {
	limits := map[string]int{}
	for phase, keep := range map[string]*int{"Succeeded": p.Completed, "Failed": p.Failed, "Error": p.Errored} {
		if keep != nil {
			limits[phase] = *keep
		}
	}
	return limits
}

// check rejects a config that is not valid, and otherwise returns its archive policy.
func (c Config) check() (archive.Policy, error) {
	negative := c.Parallelism < 0 || c.NamespaceParallelism < 0 || c.MemoAge.Duration < 0
	for _, keep := range c.RetentionPolicy.limits() {
		negative = negative || keep < 0
	}
	if negative {
		return archive.Policy{}, errors.New("parallelism, namespaceParallelism, retentionPolicy and memoAge may not be negative")
	}
	policy, err := archive.NewPolicy(c.Persistence)
	if err != nil {
		return policy, fmt.Errorf("persistence.%w", err)
	}
	if err := c.WorkflowRestrictions.Validate(); err != nil {
		return policy, fmt.Errorf("workflowRestrictions.%w", err)
	}
	return policy, nil
}
