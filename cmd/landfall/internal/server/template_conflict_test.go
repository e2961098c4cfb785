//go:build unix

package server

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
)

func TestAnOutdatedTemplateIsAConflictOverHTTP(t *testing.T) {
	a := startArgo(t)
	for _, c := range []struct{ kind, argo, own string }{
		{"WorkflowTemplate", " /api/v1/workflow-templates/team", " /v1/namespaces/team/templates"},
		{"ClusterWorkflowTemplate", " /api/v1/cluster-workflow-templates", " /v1/cluster-templates"},
	} {
		madeFrom := func(version, template string) string {
			head := `"apiVersion": "argoproj.io/v1alpha1", "kind": "` + c.kind + `", "metadata": {"resourceVersion": "` + version + `", `
			return strings.Replace(object("build", specOf(template)), `"metadata": {`, head, 1)
		}
		a.ok("POST"+c.argo, `{"template": `+madeFrom("48213", forever)+`}`, `"resourceVersion":"1"`)
		a.ok("PUT"+c.argo+"/build", `{"template": `+madeFrom("1", atOnce)+`}`, `"resourceVersion":"2"`)
		a.want(http.StatusConflict, "PUT"+c.argo+"/build", `{"template": `+madeFrom("1", forever)+`}`)
		a.want(http.StatusConflict, "POST"+c.own, `{"manifest": `+strconv.Quote(madeFrom("1", forever))+`}`)
		a.ok("GET"+c.argo+"/build", "", `"resourceVersion":"2"`)
		a.ok("POST"+c.own, `{"manifest": `+strconv.Quote(madeFrom("2", forever))+`}`)
	}
}
