package lint

import (
	"net/url"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// action checks the bodies whose work Landfall does itself, in place of a user's command.
func (l *linter) action(field string, t *spec.Template, s scope) {
	if t.Resource != nil {
		l.resource(field+".resource", t.Resource, &t.Inputs)
	}
	if t.HTTP != nil {
		l.request(field+".http", t.HTTP, s)
	}
	if t.Data != nil {
		l.data(field+".data", t.Data, s)
	}
	for i := 0; t.Chore != nil && i < len(t.Chore.Delete); i++ {
		l.storedArtifact(index(field+".landfallChore.delete", i), &t.Chore.Delete[i])
	}
}

func (l *linter) resource(field string, r *spec.Resource, inputs *spec.Arguments) {
	l.required(field+".action", r.Action, "use get, create, apply, delete, replace or patch")
	l.oneOf(field+".action", r.Action, "get", "create", "apply", "delete", "replace", "patch")
	l.oneOf(field+".mergeStrategy", r.MergeStrategy, "strategic", "merge", "json")
	l.condition(field+".successCondition", r.SuccessCondition)
	l.condition(field+".failureCondition", r.FailureCondition)
	flagsMayDo := r.Action == "get" || r.Action == "delete" || expression.HasTags(r.Action)
	switch from := r.ManifestFrom; {
	case from != nil && r.Manifest != "":
		l.fail(field, "has both manifest and manifestFrom", "keep one")
	case from != nil && from.Artifact == nil:
		l.fail(field+".manifestFrom.artifact", "is missing", "name an input artifact")
	case from != nil:
		if name := from.Artifact.Name; inputs.Artifact(name) == nil && !expression.HasTags(name) {
			l.fail(field+".manifestFrom.artifact.name", "no input artifact is named "+quoted(name), "declare it under the template's inputs.artifacts")
		}
	case r.Manifest == "" && (!flagsMayDo || len(r.Flags) == 0):
		l.fail(field, "does not say which object to act on", "set manifest or manifestFrom; for get and delete, flags will do")
	case !expression.HasTags(r.Manifest):
		if _, err := yaml.YAMLToJSON([]byte(r.Manifest)); err != nil {
			l.fail(field+".manifest", "is not YAML: "+err.Error(), "")
		}
	}
}

func (l *linter) condition(field, condition string) {
	if expression.HasTags(condition) {
		return
	}
	if _, err := labels.Parse(condition); err != nil {
		l.fail(field, quoted(condition)+" is not a condition", `write it as a label selector over fields, such as "status.succeeded > 0"`)
	}
}

func (l *linter) request(field string, request *spec.HTTP, s scope) {
	l.required(field+".url", request.URL, "give the address to call")
	if request.URL != "" && !expression.HasTags(request.URL) {
		if address, err := url.Parse(request.URL); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
			l.fail(field+".url", "is not an address of HTTP", "write it as in https://example.com/path")
		}
	}
	if request.Body != "" && request.BodyFrom != nil {
		l.warn(field, "has both body and bodyFrom", "keep one")
	}
	if request.TimeoutSeconds != nil && *request.TimeoutSeconds < 0 {
		l.fail(field+".timeoutSeconds", "is negative", "give a number of seconds, or remove it")
	}
	for i, header := range request.Headers {
		at := index(field+".headers", i)
		l.required(at+".name", header.Name, "name the header")
		if from := header.ValueFrom; from != nil && (from.SecretKeyRef == nil || from.SecretKeyRef.Name == "" || from.SecretKeyRef.Key == "") {
			l.fail(at+".valueFrom", "does not say where the value comes from", "set secretKeyRef, with a name and a key")
		}
	}
	l.bareExpression(field+".successCondition", request.SuccessCondition, s.with(httpVariables))
}

func (l *linter) data(field string, data *spec.Data, s scope) {
	if paths := data.Source.ArtifactPaths; paths == nil {
		l.fail(field+".source.artifactPaths", "is missing", "give the location whose keys are to be listed")
	} else {
		l.storedArtifact(field+".source.artifactPaths", paths)
	}
	for i, step := range data.Transformation {
		l.bareExpression(index(field+".transformation", i)+".expression", step.Expression, s.with(dataVariables))
	}
}

func (l *linter) storedArtifact(field string, a *spec.Artifact) {
	l.location(field, &a.ArtifactLocation)
	if len(driversOf(&a.ArtifactLocation)) == 0 {
		l.fail(field, "has no location", "set one, such as s3.key")
	}
}
