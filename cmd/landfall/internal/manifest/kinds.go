package manifest

import (
	"strings"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// StoredKind gives the kind that a spelling of KIND in KIND/NAME stands for, or "".
func StoredKind(word string) string { return storedKinds[strings.ToLower(word)] }

var storedKinds = map[string]string{
	"workflowtemplate": spec.KindWorkflowTemplate, "workflowtemplates": spec.KindWorkflowTemplate, "wftmpl": spec.KindWorkflowTemplate,
	"clusterworkflowtemplate": spec.KindClusterWorkflowTemplate, "clusterworkflowtemplates": spec.KindClusterWorkflowTemplate,
	"cwftmpl": spec.KindClusterWorkflowTemplate, "cwft": spec.KindClusterWorkflowTemplate,
	"cronworkflow": spec.KindCronWorkflow, "cronworkflows": spec.KindCronWorkflow, "cronwf": spec.KindCronWorkflow, "cwf": spec.KindCronWorkflow,
}
