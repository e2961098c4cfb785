// Package artifactgc decides which artifacts are to be deleted, and builds the helper workflows that
// delete them. It also builds the one that archives the log of a step that was killed. It does no I/O.
//
// A helper workflow is an ordinary workflow. So it runs where the artifacts' credentials are, outlasts an
// outage of their store, can be seen and retried, and delays nothing else.
package artifactgc

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
)

// Item is an artifact that will have to be deleted.
type Item struct {
	// ID is the same whenever the item is found again, and differs if another attempt stores the same key.
	ID string
	// Early says that it goes when its workflow ends, and does not wait for that to be deleted.
	Early      bool
	Definition string
}

// InOwnStore reports whether the artifact is in Landfall's own store.
func (i Item) InOwnStore() bool {
	var a spec.Artifact
	return json.Unmarshal([]byte(i.Definition), &a) == nil && a.Stored != nil
}

// Find returns what the nodes' own attempts have stored under a strategy. Artifacts that a node
// passes on, or has from a cache or from an earlier workflow, are left to the nodes that stored them.
func Find(records []*orchestratorv1.NodeRecord) (items []Item) {
	for _, record := range records {
		attempts := record.GetNode().GetAttempts()
		if len(attempts) == 0 || record.GetInherited() {
			continue
		}
		for _, output := range record.GetNode().GetOutputs().GetArtifacts() {
			if strategy := strategyOf(output.GetDefinition()); strategy == spec.OnWorkflowCompletion || strategy == spec.OnWorkflowDeletion {
				id := sha256.Sum256([]byte(attempts[len(attempts)-1].GetId() + output.GetDefinition()))
				items = append(items, Item{ID: hex.EncodeToString(id[:16]), Early: strategy == spec.OnWorkflowCompletion, Definition: withoutCopy(output.GetDefinition())})
			}
		}
	}
	return items
}

// strategyOf returns none for an artifact whose driver cannot delete.
func strategyOf(definition string) string {
	var a spec.Artifact
	if !strings.Contains(definition, `"artifactGC"`) || json.Unmarshal([]byte(definition), &a) != nil {
		return ""
	}
	if a.ArtifactGC == nil || a.Stored == nil && a.S3 == nil && a.GCS == nil && a.Azure == nil {
		return ""
	}
	return a.ArtifactGC.Strategy
}

// withoutCopy reduces a log that has two locations to the one in the workflow's repository. The other goes when nothing refers to it.
func withoutCopy(definition string) string {
	var a spec.Artifact
	if json.Unmarshal([]byte(definition), &a) != nil || a.Stored == nil || a.S3 == nil && a.GCS == nil && a.Azure == nil {
		return definition
	}
	a.Stored = nil
	text, _ := json.Marshal(a) // It has just been read.
	return string(text)
}
