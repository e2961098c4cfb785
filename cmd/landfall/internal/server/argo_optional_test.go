//go:build unix

package server

import (
	"net/http"
	"path/filepath"
	"testing"
)

func TestAnAbsentOptionalInputIsListedAndCannotBeFetched(t *testing.T) {
	a := startArgoWith(t, "")
	in := filepath.ToSlash(filepath.Join(t.TempDir(), "in"))
	a.ok("POST"+workflows, `{"workflow": `+object("run", `{"entrypoint": "main", "templates": [
		{"name": "main", "inputs": {"artifacts": [{"name": "extra", "path": "`+in+`", "optional": true}]}, `+shell(`test ! -e `+in)+`}]}`)+`}`)
	a.awaitEnd("run", "Succeeded")
	a.ok("GET"+workflows+"/run?fields=status.nodes", "", `"name":"extra"`)
	a.want(http.StatusNotFound, "GET /input-artifacts/team/run/run/extra", "", "no artifact")
}
