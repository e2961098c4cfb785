package server

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
)

func TestACronWorkflowIsUpdatedOverHTTPAsItsManifestSays(t *testing.T) {
	a := startArgo(t)
	const argos, own = " /api/v1/cron-workflows/team", " /v1/namespaces/team/cron-workflows/nightly"
	cron := func(version, fields string) string {
		return `{"apiVersion": "argoproj.io/v1alpha1", "kind": "CronWorkflow", "metadata": {"name": "nightly", "resourceVersion": "` + version + `"},
			"spec": {` + fields + `, "workflowSpec": {"entrypoint": "main", "templates": [{"name": "main", "suspend": {}}]}}}`
	}
	body := func(version, fields string) string { return `{"cronWorkflow": ` + cron(version, fields) + `}` }
	const older = `"schedule":"@yearly"`
	for _, request := range []string{"POST" + argos + "/lint", "POST" + argos, "PUT" + argos + "/nightly/suspend", "GET" + argos} {
		if reply := a.ok(request, body("", older), older); strings.Contains(reply, "schedules") {
			t.Errorf("%s gave %s", request, reply)
		}
	}
	a.want(http.StatusConflict, "PUT"+argos+"/nightly", body("1", older))
	a.want(http.StatusConflict, "PUT"+own, `{"manifest": `+strconv.Quote(cron("1", older))+`}`)
	a.ok("PUT"+argos+"/nightly", body("2", older+`, "schedules": ["@monthly"]`), older, `"schedules":["@monthly"]`, `"suspend":true`)
	if reply := a.ok("PUT"+argos+"/nightly", body("3", `"schedules": ["@yearly"], "suspend": false`)); strings.Contains(reply, `"suspend":true`) || strings.Contains(reply, older) {
		t.Errorf("got %s", reply)
	}
}
