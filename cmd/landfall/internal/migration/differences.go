package migration

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// differences lists the fields in which two manifests do not mean the same.
func differences(stored, wanted crd.Manifest) []string {
	return appendDifferences(nil, "", normalized(stored), normalized(wanted))
}

// normalized is a manifest as a tree, in the form in which the server would store it.
func normalized(m crd.Manifest) (tree any) {
	m.Metadata.Labels = portable(crd.WithoutBookkeeping(m.Metadata.Labels))
	m.Metadata.Annotations = crd.WithoutBookkeeping(m.Metadata.Annotations)
	text := []byte(m.String())
	// One that cannot be read is compared as it is, and so differs where it is at fault.
	if documents, problems := spec.Load("", text); !problems.Refuse() && m.Kind == spec.KindCronWorkflow {
		text, _ = json.Marshal(documents[0].CronWorkflow)
	} else if !problems.Refuse() {
		text, _ = json.Marshal(documents[0].Workflow)
	}
	_ = json.Unmarshal(text, &tree)
	return tree
}

func appendDifferences(fields []string, path string, a, b any) []string {
	aFields, aIsMapping := a.(map[string]any)
	bFields, bIsMapping := b.(map[string]any)
	aItems, _ := a.([]any)
	bItems, _ := b.([]any)
	switch {
	case reflect.DeepEqual(a, b):
	case aIsMapping && bIsMapping:
		keys := slices.AppendSeq(slices.Collect(maps.Keys(aFields)), maps.Keys(bFields))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			fields = appendDifferences(fields, path+"."+key, aFields[key], bFields[key])
		}
	case len(aItems) > 0 && len(aItems) == len(bItems):
		for i := range aItems {
			fields = appendDifferences(fields, fmt.Sprintf("%s[%d]", path, i), aItems[i], bItems[i])
		}
	default:
		fields = append(fields, strings.TrimPrefix(path, "."))
	}
	return fields
}
