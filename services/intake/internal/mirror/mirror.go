// Package mirror owns the status that an object shows, in Argo's shape. It does no I/O.
package mirror

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// maxMessage keeps a long list of errors from filling the object.
const maxMessage = 8 << 10

// Explain gives the errors among some problems as one line, which is what kubectl's columns show.
func Explain(problems spec.Problems) string {
	return oneLine(slices.DeleteFunc(slices.Clone(problems), func(p spec.Problem) bool { return p.Warning }))
}

func oneLine(problems spec.Problems) string {
	return truncate(strings.ReplaceAll(problems.Error(), "\n", "; "))
}

func truncate(message string) string {
	if len(message) <= maxMessage {
		return message
	}
	return strings.ToValidUTF8(message[:maxMessage], "") + "..."
}

func trueCondition(name, message string) argojson.Condition {
	return argojson.Condition{Type: name, Status: metav1.ConditionTrue, Message: message}
}

// setStatus reports whether that changed the status. It compares the two as a Status, so that their encodings do not count.
func setStatus[Status any](object *unstructured.Unstructured, status Status) (changed bool, err error) {
	var old Status
	unreadable := json.Unmarshal(encode(object.Object["status"]), &old) != nil
	wanted := encode(status)
	var content map[string]any
	err = kubejson.Unmarshal(wanted, &content)
	object.Object["status"] = content
	return unreadable || !bytes.Equal(encode(old), wanted), err
}

// encode is for values that came as JSON. One that cannot be encoded gives nothing, which no decoder takes.
func encode(value any) []byte {
	text, _ := json.Marshal(value)
	return text
}
