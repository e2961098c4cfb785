//go:build unix

package server

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const workflows = " /api/v1/workflows/team"

func TestArgoClientRunsAWorkflowAndReadsItsLogsAndArtifacts(t *testing.T) {
	a := startArgo(t)
	out := t.TempDir()
	created := a.create("page", shell(`echo one; echo two; mkdir `+out+`/site; echo '<script>' | tee `+out+`/page > `+out+`/site/index.html`)+
		`, "outputs": {"artifacts": [{"name": "page", "path": "`+out+`/page", "archive": {"none": {}}},
			{"name": "site", "path": "`+out+`/site", "archive": {"none": {}}}]}`)
	a.exactly("GET"+workflows+"/page/log?logOptions.follow=true&grep=two", `{"result":{"content":"two","podName":"page"}}`+"\n")
	a.awaitEnd("@latest", "Succeeded")
	a.exactly("GET"+workflows+"/page/page/log?logOptions.limitBytes=2", `{"result":{"content":"on","podName":"page"}}`+"\n")
	a.want(http.StatusBadRequest, "GET"+workflows+"/page/log?logOptions.follow=true&grep=(", "", `"code":3`)
	a.ok("GET"+workflows+"/page", "", `"s3":{"key":"`)

	uid := string(created.UID)
	for _, path := range []string{
		"/artifacts/team/page/page/page", "/artifacts-by-uid/" + uid + "/page/page",
		"/artifact-files/team/workflows/page/page/outputs/site/index.html", "/artifact-files/team/archived-workflows/" + uid + "/page/outputs/page",
	} {
		header, _, body := a.open("GET "+path, "")
		if content, err := io.ReadAll(body); string(content) != "<script>\n" {
			t.Errorf("%s gave %q, %v", path, content, err)
		}
		if !strings.HasPrefix(header.Get("Content-Disposition"), "attachment") || header.Get("X-Content-Type-Options") != "nosniff" ||
			!strings.HasPrefix(header.Get("Content-Security-Policy"), "sandbox") {
			t.Errorf("a browser might render %s: %v", path, header)
		}
	}
	a.want(http.StatusNotFound, "GET /input-artifacts/team/page/page/page", "")
	a.want(http.StatusNotFound, "GET /artifact-files/team/workflows/page/page/outputs/site/absent", "")
	a.want(http.StatusNotFound, "GET /artifact-files/other/archived-workflows/"+uid+"/page/outputs/page", "")
}

func TestArgoClientActsOnWorkflows(t *testing.T) {
	a := startArgo(t)
	a.create("gate", forever+`, "outputs": {"parameters": [{"name": "answer", "valueFrom": {"supplied": {}}}]}`)
	a.await("gate", `"type":"Suspend"`)
	a.ok("PUT"+workflows+"/gate/suspend", "", `"suspend":true`)
	a.ok("PUT"+workflows+"/gate/set", `{"nodeFieldSelector": "templateName=main", "outputParameters": "{\"answer\": \"yes\"}"}`)
	a.ok("PUT"+workflows+"/gate/resume", "{}")
	a.await("gate", `"status":{"phase":"Succeeded"`, `"name":"answer","value":"yes"`)

	a.create("halt", forever)
	a.await("halt", `"type":"Suspend"`)
	a.ok("PUT"+workflows+"/halt/stop", `{"nodeFieldSelector": "templateName=main", "message": "not today"}`)
	a.await("halt", `"status":{"phase":"Failed"`, "not today")
	a.ok("PUT"+workflows+"/halt/retry", "{}", `"status":{"phase":"Running"`)
	a.ok("PUT"+workflows+"/halt/stop", "{}", `"shutdown":"Stop"`)
	a.awaitEnd("halt", "Failed")
	again := a.workflow("PUT"+workflows+"/halt/resubmit", `{"parameters": ["p=a=b"]}`)
	a.ok("PUT"+workflows+"/"+again.Name+"/terminate", "{}", `"shutdown":"Terminate"`, `{"name":"p","value":"a=b"}`)
	a.exactly("DELETE"+workflows+"/halt", "{}")
	a.want(http.StatusNotFound, "GET"+workflows+"/halt", "", `{"code":5,"message":`)
}

func TestArgoClientListsAndWatchesFromThere(t *testing.T) {
	a := startArgo(t)
	a.create("a-open", forever)
	ended := a.create("b-ended", atOnce)
	open := a.create("c-open", forever)
	a.awaitEnd("b-ended", "Succeeded")
	const names = "fields=items.metadata.name,metadata.continue,metadata.remainingItemCount&"
	for query, want := range map[string]string{
		"listOptions.limit=1&listOptions.continue=1&listOptions.fieldSelector=ext.showRemainingItemCount=true": `[{"metadata":{"name":"b-ended"}}],"metadata":{"continue":"2","remainingItemCount":1}`,

		"listOptions.limit=1&listOptions.fieldSelector=metadata.name!=c-open": `[{"metadata":{"name":"b-ended"}}],"metadata":{"continue":"2"}`,
		"nameFilter=Contains&listOptions.fieldSelector=metadata.name=end":     `[{"metadata":{"name":"b-ended"}}],"metadata":{}`,
		"listOptions.fieldSelector=metadata.name=a":                           `[],"metadata":{}`,
		"listOptions.labelSelector=app=a-open":                                `[{"metadata":{"name":"a-open"}}],"metadata":{}`,
	} {
		a.exactly("GET /api/v1/workflows/?"+names+query, `{"items":`+want+`}`)
	}
	a.ok("GET"+workflows+"?fields=items.status.nodes", "", `"type":"Suspend"`)

	a.exactly("GET /api/v1/archived-workflows?fields=items.metadata.name", `{"items":[{"metadata":{"name":"b-ended"}}]}`)
	a.exactly("GET /api/v1/archived-workflows-label-values?listOptions.labelSelector=app", `{"items":["b-ended"]}`)
	a.ok("GET /api/v1/archived-workflows-label-keys", "", `"app"`)
	a.ok("GET /api/v1/archived-workflows/"+string(ended.UID), "", `"name":"b-ended"`)
	a.want(http.StatusNotFound, "DELETE /api/v1/archived-workflows/"+string(open.UID), "", "has not ended")

	var listed struct {
		Metadata struct{ ResourceVersion string }
	}
	check(t, json.Unmarshal([]byte(a.ok("GET"+workflows, "", `"entrypoint":"main"`)), &listed))
	a.ok("DELETE /api/v1/archived-workflows/"+string(ended.UID), "")
	_, _, stream := a.open("GET /api/v1/workflow-events/?fields=result.type,result.object.metadata.name&listOptions.resourceVersion="+
		listed.Metadata.ResourceVersion, "")
	if line := a.until(stream, "DELETED"); line != `{"result":{"type":"DELETED","object":{"metadata":{"name":"b-ended"}}}}`+"\n" {
		t.Errorf("got %s", line)
	}
}

func TestArgoClientsLintIsStricterThanASaveAndLeavesParametersOpen(t *testing.T) {
	a := startArgo(t)
	const templates = " /api/v1/workflow-templates/team"
	faulty := `{"template": ` + object("faulty", `{"templates": [{"name": "empty"}]}`) + `}`
	a.want(http.StatusBadRequest, "POST"+templates+"/lint", faulty, "has nothing to do")
	a.ok("POST"+templates, faulty)
	open := `{"workflow": ` + object("open", `{"entrypoint": "main", "arguments": {"parameters": [{"name": "day"}]},
		"templates": [{"name": "main", "suspend": {}}]}`) + `}`
	a.ok("POST"+workflows+"/lint", open)
	a.want(http.StatusBadRequest, "POST"+workflows, open, "has no value")
}

func TestArgoClientKeepsTemplatesAndStartsThem(t *testing.T) {
	a := startArgo(t)
	for kind, path := range map[string]string{"WorkflowTemplate": " /api/v1/workflow-templates/team", "cwft": " /api/v1/cluster-workflow-templates"} {
		body := `{"template": ` + object("build", specOf(forever)) + `}`
		a.ok("POST"+path+"/lint", body)
		a.ok("POST"+path, body, `"resourceVersion":"1"`)
		a.want(http.StatusConflict, "POST"+path, body)
		a.want(http.StatusBadRequest, "PUT"+path+"/another", body)
		a.ok("PUT"+path+"/", `{"template": `+object("build", specOf(atOnce))+`}`, `"resourceVersion":"2"`)
		a.ok("GET"+path+"?namePattern=uil", "", `"duration":"0"`)
		started := a.workflow("POST"+workflows+"/submit", `{"resourceKind": "`+kind+`", "resourceName": "build", "submitOptions": {"labels": "a=1,b=2"}}`)
		a.await(started.Name, `"status":{"phase":"Succeeded"`, `"b":"2"`)
	}
	_, err := a.api.Events().SaveEventBinding(t.Context(), &landfallv1.SaveEventBindingRequest{Namespace: "team", Manifest: `{
		apiVersion: argoproj.io/v1alpha1, kind: WorkflowEventBinding, metadata: {name: hook}, spec: {event: {selector: 'keys(metadata) == ["x-kind"]'},
		submit: {workflowTemplateRef: {name: build}, metadata: {name: payload.name + discriminator}}}}`})
	check(t, err)
	a.ok("GET /api/v1/workflow-event-bindings/team", "", `"name":"hook"`)
	for _, want := range []int{http.StatusOK, http.StatusInternalServerError} { // The second time, the name is taken.
		if _, code, _ := a.open("POST /api/v1/events/team/-x", `{"name": "hooked"}`, "X-Kind", "push", "Cookie", "secret"); code != want {
			t.Errorf("an event gave %d, want %d", code, want)
		}
	}
	a.awaitEnd("hooked-x", "Succeeded")
	a.ok("DELETE /api/v1/workflow-templates/team/build", "")
	a.exactly("GET /api/v1/workflow-templates/", `{"metadata":{},"items":[]}`)
	a.ok("GET /api/v1/cluster-workflow-templates/build", "")
}

func TestArgoClientKeepsCronWorkflowsAndBackfillsThem(t *testing.T) {
	a := startArgo(t)
	const crons = " /api/v1/cron-workflows/team"
	body := `{"cronWorkflow": ` + object("yearly", `{"schedules": ["@yearly"], "timezone": "UTC", "workflowSpec": `+specOf(atOnce)+`}`) + `}`
	a.ok("POST"+crons+"/lint", body)
	a.ok("POST"+crons, body, `"phase":"Active"`)
	a.ok("PUT"+crons+"/", strings.Replace(body, "UTC", "Etc/UTC", 1), "Etc/UTC")
	a.ok("PUT"+crons+"/yearly/suspend", "{}", `"suspend":true`)
	a.ok("GET"+crons+"?listOptions.labelSelector=app=yearly", "", `"suspend":true`)
	a.ok("PUT"+crons+"/yearly/resume", "{}")
	a.awaitEnd(a.workflow("POST"+workflows+"/submit", `{"resourceKind": "cronwf", "resourceName": "yearly"}`).Name, "Succeeded")

	a.ok("POST"+workflows, `{"workflow": {"metadata": {"generateName": "backfill-", "labels": {"workflows.argoproj.io/backfill": "yearly"}},
		"spec": {"entrypoint": "main", "templates": [
			{"name": "main", "steps": [[{"name": "each", "template": "create-workflow", "withParam": "[\"2020-01-01 00:00:00 +0000 UTC\"]"}]]},
			{"name": "create-workflow", "resource": {"action": "create", "manifest":
				"apiVersion: argoproj.io/v1alpha1\napiVersion: argoproj.io/v1alpha1\nkind: Workflow\nspec: {arguments: {parameters: [{name: day}]}}"}}]}}}`)
	_, _, stream := a.open("GET /api/v1/workflow-events/team", "")
	a.until(stream, `"name":"yearly-1577836800"`, `{"name":"day","value":"2020-01-01`)
	a.ok("DELETE"+crons+"/yearly", "")
	a.want(http.StatusNotFound, "GET"+crons+"/yearly", "")
}

func TestArgoClientSetsLimitsAndIsToldWhatIsWrong(t *testing.T) {
	a := startArgo(t)
	a.ok("POST /api/v1/sync/team", `{"type": 1, "key": "gpu", "limit": 2}`)
	a.ok("PUT /api/v1/sync/team/gpu", `{"type": "DATABASE", "limit": 3}`)
	a.exactly("GET /api/v1/sync/team/gpu?type=1", `{"type":1,"namespace":"team","key":"gpu","limit":3}`)
	a.want(http.StatusConflict, "POST /api/v1/sync/team", `{"type": 1, "key": "gpu", "limit": 2}`)
	a.want(http.StatusNotImplemented, "DELETE /api/v1/sync/team/gpu?cmName=limits", "", "kubectl")
	a.ok("DELETE /api/v1/sync/team/gpu?type=1", "")
	a.want(http.StatusNotFound, "PUT /api/v1/sync/team/gpu", `{"type": 1, "limit": 3}`)

	a.ok("GET /api/v1/version", "", `"version":"v4.`)
	a.want(http.StatusNotImplemented, "GET /api/v1/sensors/team", "", "does not serve")
	a.want(http.StatusBadRequest, "POST"+workflows, `{"workflow": `, "body")
	a.want(http.StatusBadRequest, "POST"+workflows, `{}`, "one document")
	a.want(http.StatusBadRequest, "POST"+workflows+"/lint", `{"workflow": `+object("bad", `{"entrypoint": "absent"}`)+`}`, "absent")
	a.want(http.StatusBadRequest, "GET"+workflows+"?listOptions.limit=-1", "", "listOptions.limit")
	a.want(http.StatusBadRequest, "GET"+workflows+"?listOptions.fieldSelector=status.phase=Failed", "", "fieldSelector")
	a.ok("POST"+workflows, `{"serverDryRun": true, "workflow": `+object("dry", specOf(forever))+`}`, `"name":"dry"`)
	a.want(http.StatusNotFound, "GET /api/v1/workflow-events/team?listOptions.fieldSelector=metadata.name=dry", "")
}

func TestArgoClientSeesWhatLocksAWorkflowHoldsAndAwaits(t *testing.T) {
	a := startArgo(t)
	a.ok("POST /api/v1/sync/team", `{"type": "DATABASE", "key": "s", "limit": 1}`)
	for _, name := range []string{"first", "second"} {
		a.ok("POST"+workflows, `{"workflow": `+object(name, `{"entrypoint": "main", "synchronization": {"mutexes": [{"name": "`+name+`"}]},
			"templates": [{"name": "main", "synchronization": {"semaphores": [{"database": {"key": "s"}}]}, `+forever+`}]}`)+`}`)
		a.await(name, `"mutex":{"holding":[{"mutex":"team/Mutex/`+name+`","holder":"team/`+name+`"}]}`, `"semaphore":{`)
	}
	a.await("first", `"semaphore":{"holding":[{"semaphore":"team/Database/s","holders":["team/first/first"]}]}`)
	a.await("second", `"semaphore":{"waiting":[{"semaphore":"team/Database/s"}]}`)
	a.ok("GET"+workflows+"?fields=items.status.synchronization", "", `"holder":"team/first"`)
	a.ok("PUT"+workflows+"/first/terminate", "")
	a.await("second", `"holders":["team/second/second"]`)
	if reply := a.ok("GET"+workflows+"/first?fields=status", ""); strings.Contains(reply, `"holding"`) {
		t.Errorf("an ended workflow holds a lock: %s", reply)
	}
}

func TestArgoClientHasTheRightsOfItsOwnToken(t *testing.T) {
	nobody := startArgoWith(t, fmt.Sprintf(`auth: {tokens: [
  {name: ada, sha256: "%x", grants: [{role: admin, namespaces: [team]}]},
  {name: eve, sha256: "%x", grants: [{role: admin, namespaces: [other]}]}]}`, sha256.Sum256([]byte("a")), sha256.Sum256([]byte("e"))))
	ada, eve := nobody, nobody
	ada.token, eve.token = "Bearer a", "Bearer e"
	uid := string(ada.create("mine", atOnce).UID)
	ada.await("mine", `"status":{"phase":"Succeeded"`, `"workflows.argoproj.io/creator":"ada"`)
	ada.exactly("GET /api/v1/userinfo", `{"subject":"ada"}`)
	ada.ok("GET /api/v1/archived-workflows/"+uid, "")
	for _, request := range []string{
		"GET /api/v1/archived-workflows/" + uid, "PUT /api/v1/archived-workflows/" + uid + "/resubmit", "GET /artifacts-by-uid/" + uid + "/mine/out",
		"GET /api/v1/workflows/?listOptions.fieldSelector=metadata.namespace=team", "GET /api/v1/workflow-events/",
	} {
		nobody.want(http.StatusUnauthorized, request, "")
		eve.want(http.StatusForbidden, request, "")
	}
	eve.want(http.StatusNotFound, "GET /api/v1/workflows/other/mine?uid="+uid, "")
	nobody.want(http.StatusUnauthorized, "GET /api/v1/version", "")
}
