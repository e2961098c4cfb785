package server

import (
	"net/http"
	"testing"
)

func TestArgoClientFindsADeletedWorkflowInTheArchive(t *testing.T) {
	a := startArgoWith(t, "persistence: {archive: true}")
	const workflows = " /api/v1/workflows/team"
	archived := " /api/v1/archived-workflows/" + string(a.create("job", shell("echo first; exit 1")).UID)
	a.awaitEnd("job", "Failed")
	a.ok("DELETE"+workflows+"/job", "")
	a.exactly("GET"+workflows+"?fields=items.metadata.name", `{"items":[]}`)
	a.ok("GET"+workflows+"/job/log", "", "first")
	a.want(http.StatusNotFound, "GET /api/v1/workflow-events/team?listOptions.fieldSelector=metadata.name=job", "", "is archived")

	a.create("job", forever)
	a.exactly("GET /api/v1/archived-workflows?fields=items.status.phase", `{"items":[{"status":{"phase":"Failed"}}]}`)
	a.exactly("GET /api/v1/archived-workflows-label-values?listOptions.labelSelector=app", `{"items":["job"]}`)
	a.ok("GET"+archived, "", "echo first")
	a.ok("PUT"+archived+"/resubmit", "{}", "echo first")
	a.want(http.StatusConflict, "PUT"+archived+"/retry", "{}", "another workflow has its name")
	a.ok("DELETE"+archived, "")
	a.want(http.StatusNotFound, "GET"+archived, "")
	a.ok("GET"+workflows+"/job", "", `"type":"Suspend"`)
}
