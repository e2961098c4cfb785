//go:build unix

package server

import (
	"fmt"
	"net/http"
	"strconv"
	"testing"
)

func TestAnOutdatedTemplateIsAConflictOverHTTP(t *testing.T) {
	a := startArgo(t)
	for _, c := range []struct{ kind, argo, own string }{
		{"WorkflowTemplate", " /api/v1/workflow-templates/team", " /v1/namespaces/team/templates"},
		{"ClusterWorkflowTemplate", " /api/v1/cluster-workflow-templates", " /v1/cluster-templates"},
	} {
		madeFrom := func(version, image string) string {
			return fmt.Sprintf(`{"apiVersion": "argoproj.io/v1alpha1", "kind": %q, "metadata": {"name": "build", "resourceVersion": %q},
				"spec": {"templates": [{"name": "main", "container": {"image": %q}}]}}`, c.kind, version, image)
		}
		a.ok("POST"+c.argo, `{"template": `+madeFrom("48213", "first")+`}`, `"resourceVersion":"1"`)
		a.ok("PUT"+c.argo+"/build", `{"template": `+madeFrom("1", "second")+`}`, `"resourceVersion":"2"`)
		a.want(http.StatusConflict, "PUT"+c.argo+"/build", `{"template": `+madeFrom("1", "third")+`}`)
		a.want(http.StatusConflict, "POST"+c.own, `{"manifest": `+strconv.Quote(madeFrom("1", "third"))+`}`)
		a.ok("GET"+c.argo+"/build", "", `"resourceVersion":"2"`)
		a.ok("POST"+c.own, `{"manifest": `+strconv.Quote(madeFrom("2", "third"))+`}`)
	}
}
