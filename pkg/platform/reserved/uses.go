package reserved

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// use is a reference to an object, or else a set of labels.
type use struct {
	path       string
	kind, name string
	labels     map[string]any
}

// referringFields hold a name, or objects that have one. They are in lower case, since some CSI drivers take any.
// imagePullSecrets is not among them: a step never sees those, and needs Landfall's to pull the executor.
var referringFields = map[string]string{
	"secret": Secret, "secretname": Secret, "secretref": Secret, "secretkeyref": Secret, "nodepublishsecretref": Secret,
	"configmap": ConfigMap, "configmapref": ConfigMap, "configmapkeyref": ConfigMap,
	"claimname":      Claim,
	"serviceaccount": ServiceAccount, "serviceaccountname": ServiceAccount,
	// These annotations mark a Secret that holds an account's token.
	"kubernetes.io/service-account.name":                        ServiceAccount,
	"openshift.io/internal-registry-auth-token.service-account": ServiceAccount,
}

func usesIn(object any) []use { return appendUses(nil, "", "", object) }

// appendUses looks at the value of a field, or at one item of it.
func appendUses(uses []use, path, field string, value any) []use {
	kind := referringFields[strings.ToLower(field)]
	switch value := value.(type) {
	case string:
		if kind != "" {
			uses = append(uses, use{path: path, kind: kind, name: value})
		}
	case []any:
		for i, item := range value {
			uses = appendUses(uses, fmt.Sprintf("%s[%d]", path, i), field, item)
		}
	case map[string]any:
		if field == "labels" {
			return append(uses, use{path: path, labels: value})
		}
		if kind == "" {
			kind, _ = value["kind"].(string) // As in a claim's dataSource, or a binding's subject.
		}
		if name, ok := value["name"].(string); ok && kind != "" {
			uses = append(uses, use{path: path, kind: kind, name: name})
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			uses = appendUses(uses, strings.TrimPrefix(path+"."+key, "."), key, value[key])
		}
	}
	return uses
}
