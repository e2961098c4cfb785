package argoapi

import (
	"encoding/json"
	"strconv"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// object is a manifest as Argo's clients send it. Its values stay text, so numbers keep their digits.
type object map[string]json.RawMessage

// load gives the object as a manifest of that kind, less the unknown fields, which Argo's server
// ignores. If it is invalid in other ways the document is nil, and the API will say why.
func (o object) load(kind string) (manifest string, document *spec.Document) {
	if o == nil {
		return "", nil
	}
	o["apiVersion"], o["kind"] = []byte(strconv.Quote(spec.APIVersion)), []byte(strconv.Quote(kind))
	text, _ := json.Marshal(o) //nolint:errchkjson // It was decoded from JSON.
	documents, problems := spec.LoadLenient("", text)
	if problems.Refuse() {
		return string(text), nil
	}
	known, err := documents[0].VersionedJSON()
	if err != nil {
		return string(text), nil
	}
	return string(known), documents[0]
}

// createOptions are Kubernetes' options, of which one matters.
type createOptions struct {
	DryRun []string `json:"dryRun"`
}

func (o createOptions) dry() bool { return len(o.DryRun) > 0 }
