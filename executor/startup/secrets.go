package startup

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// SecretRef is a key of a Secret in the workflow's namespace.
type SecretRef struct {
	Name     string `json:"name"`
	Key      string `json:"key"`
	Optional bool   `json:"optional,omitempty"`
}

// String gives the reference's key in Secrets. Neither part can hold a slash.
func (r SecretRef) String() string {
	return r.Name + "/" + r.Key
}

// Secrets holds values by their SecretRef's String.
type Secrets map[string][]byte

// SecretsIn lists, in order and once each, the secrets that an artifact's definition or an action
// refers to. It goes by the names of fields, so that the executor need not link Kubernetes' types.
func SecretsIn(document []byte) ([]SecretRef, error) {
	var tree any
	if err := json.Unmarshal(document, &tree); err != nil {
		return nil, fmt.Errorf("look for secrets: %w", err)
	}
	refs := appendSecrets(nil, "", tree)
	// Of two references to one key, the one that requires it comes first and is kept.
	slices.SortFunc(refs, func(a, b SecretRef) int {
		return cmp.Or(cmp.Compare(a.String(), b.String()), cmp.Compare(fmt.Sprint(a.Optional), fmt.Sprint(b.Optional)))
	})
	return slices.CompactFunc(refs, func(a, b SecretRef) bool { return a.String() == b.String() }), nil
}

func appendSecrets(refs []SecretRef, field string, node any) []SecretRef {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			refs = appendSecrets(refs, field, item)
		}
	case map[string]any:
		if name, _ := node["name"].(string); name != "" && (strings.HasSuffix(field, "Secret") || field == "secretKeyRef") {
			key, _ := node["key"].(string)
			return append(refs, SecretRef{Name: name, Key: key, Optional: node["optional"] == true})
		}
		for field, child := range node {
			refs = appendSecrets(refs, field, child)
		}
	}
	return refs
}
