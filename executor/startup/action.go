package startup

import (
	"strconv"
	"strings"
)

// ActionCommand is the toolbox's subcommand that carries out a template such as `http`. It takes the
// path of the template as JSON, and leaves an Outcome as JSON at that path plus OutcomeSuffix.
const (
	ActionCommand = "act"
	OutcomeSuffix = ".outcome"
)

// SecretVariable names the variable that gives ActionCommand the i-th of SecretsIn(template).
func SecretVariable(i int) string {
	return "LANDFALL_SECRET_" + strconv.Itoa(i)
}

// Outcome is the result of an action. It may have outputs even though it failed.
type Outcome struct {
	// Failure is a message for the user.
	Failure    string      `json:"failure,omitempty"`
	Result     *string     `json:"result,omitempty"`
	Parameters []Parameter `json:"parameters,omitempty"`
}

// Parameter is an output parameter of an action.
type Parameter struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// EnvOwner gives ActionCommand the Owner for a template with setOwnerReference.
const EnvOwner = "LANDFALL_OWNER"

// Owner is a ConfigMap that lives as long as its workflow, and stands in for it in ownerReferences,
// since the workflow is not an object in the cluster.
type Owner struct {
	Namespace, Name, UID string
}

func (o Owner) String() string {
	return o.Namespace + "/" + o.Name + "/" + o.UID
}

// ParseOwner reads what Owner.String wrote.
func ParseOwner(text string) (Owner, bool) {
	parts := strings.Split(text, "/")
	if len(parts) != 3 {
		return Owner{}, false
	}
	return Owner{Namespace: parts[0], Name: parts[1], UID: parts[2]}, true
}
