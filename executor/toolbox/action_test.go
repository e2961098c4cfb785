package toolbox

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/artifact/bucket"
	"github.com/landfall-workflows/landfall/pkg/artifact/bucket/buckettest"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// expect carries out a template. The failure must hold wantFailure, and be absent if that is empty.
func expect(t *testing.T, template, wantResult, wantFailure string) {
	t.Helper()
	document, err := yaml.YAMLToJSON([]byte(template))
	if err != nil {
		t.Fatal(err)
	}
	outcome, err := execute(t.Context(), document)
	var result string
	if outcome.Result != nil {
		result = *outcome.Result
	}
	if result != wantResult || (err == nil) != (wantFailure == "") || err != nil && !strings.Contains(err.Error(), wantFailure) {
		t.Errorf("%s\ngave %.100q (%v), want %q (%s)", template, result, err, wantResult, wantFailure)
	}
}

func site(w http.ResponseWriter, r *http.Request) {
	switch body, _ := io.ReadAll(r.Body); r.URL.Path {
	case "/echo":
		fmt.Fprintf(w, "%s %s %s %q\n", r.Method, r.Host, r.Header.Get("Authorization"), body)
	case "/teapot":
		w.Header().Set("Brew", "assam")
		http.Error(w, "short and stout", http.StatusTeapot)
	case "/huge":
		fmt.Fprint(w, strings.Repeat("x", maxBody+1))
	case "/trickle":
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}
}

func TestAnHTTPTemplateMakesItsRequest(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(site))
	defer server.Close()
	t.Setenv(startup.SecretVariable(0), "Bearer hush\n")
	const stout = "short and stout\n"
	for _, c := range []struct{ template, result, failure string }{
		{
			`/echo", method: PUT, body: cargo, headers: [{name: host, value: quay}, {name: Authorization, valueFrom: {secretKeyRef: {name: a, key: b}}}]`,
			"PUT quay Bearer hush \"cargo\"\n", "",
		},
		{`/echo", bodyFrom: {bytes: AP8=}, headers: [{name: Host, value: quay}]`, "GET quay  \"\\x00\\xff\"\n", ""},
		{`/teapot"`, stout, "received non-2xx response code: 418"},
		{`/teapot", successCondition: 'response.statusCode == 418 && response.headers["Brew"][0] == "assam" && request.method == "GET"'`, stout, ""},
		{`/teapot", successCondition: response.body contains "tall"`, stout, `successCondition 'response.body contains "tall"' evaluated false`},
		{`/teapot", successCondition: response.body`, stout, "http.successCondition"},
		{`/huge"`, "", "fetch it as an http artifact"},
		{`/trickle?key=hush", timeoutSeconds: 1`, "", "/trickle: no whole response within timeoutSeconds (1s)"},
	} {
		expect(t, `http: {url: "`+server.URL+c.template+`}`, c.result, c.failure)
	}
}

func TestAnHTTPTemplateChecksCertificatesUnlessToldNotTo(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(site))
	defer server.Close()
	expect(t, `http: {url: "`+server.URL+`"}`, "", "certificate")
	expect(t, `http: {url: "`+server.URL+`", insecureSkipVerify: true}`, "", "")
}

func fill(t *testing.T, keys ...string) {
	b, err := bucket.Open(&spec.ArtifactLocation{GCS: buckettest.GCS(t)}, nil)
	for i := 0; err == nil && i < len(keys); i++ {
		err = b.Put(t.Context(), keys[i], strings.NewReader(""), 0)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestADataTemplateTransformsTheKeys(t *testing.T) {
	fill(t, "logs/a.log", "logs/b.txt", "logs/deep/c&d.log", "other.log")
	const source = `data: {source: {artifactPaths: {name: in, gcs: {bucket: test, key: logs}}}, transformation: `
	expect(t, source+`[{expression: 'filter(data, {# endsWith ".log"})'}, {expression: 'map(data, {# + ".gz"})'}]}`, `["logs/a.log.gz","logs/deep/c&d.log.gz"]`, "")
	expect(t, source+`[{expression: 'filter(data, {false})'}]}`, `[]`, "")
	expect(t, source+`[{expression: data}, {expression: dta}]}`, "", "data.transformation[1]")
}

func TestAChoreDeletesWhatItCanAndNamesTheRest(t *testing.T) {
	fill(t, "a", "b")
	expect(t, `landfallChore: {}`, "", "")
	expect(t, `landfallChore: {delete: [{name: keyless, gcs: {bucket: test}}, {name: own, landfall: {key: b}}, {name: a, gcs: {bucket: test, key: a}}]}`, "", `"keyless"`)
	expect(t, `data: {source: {artifactPaths: {gcs: {bucket: test}}}}`, `["b"]`, "")
}
