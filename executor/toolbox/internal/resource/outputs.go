package resource

import (
	"context"
	"fmt"
	"strings"

	"github.com/itchyny/gojq"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/jsonpath"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// reader takes one output parameter from an object, by a path or else by a filter.
type reader struct {
	name     string
	path     *jsonpath.JSONPath
	filter   *gojq.Code
	fallback string
}

func parseOutputs(outputs []spec.Parameter) (readers []reader, err error) {
	for _, output := range outputs {
		from := output.ValueFrom
		if from == nil || from.JSONPath+from.JQFilter == "" {
			continue
		}
		r := reader{name: output.Name}
		if from.Default != nil {
			r.fallback = string(*from.Default)
		}
		if from.JSONPath != "" {
			r.path = jsonpath.New(output.Name).AllowMissingKeys(true)
			err = r.path.Parse(from.JSONPath)
		} else {
			r.filter, err = compileFilter(from.JQFilter)
		}
		if err != nil {
			return nil, fmt.Errorf("output parameter %q: %w", output.Name, err)
		}
		readers = append(readers, r)
	}
	return readers, nil
}

func compileFilter(source string) (*gojq.Code, error) {
	query, err := gojq.Parse(source)
	if err != nil {
		return nil, err
	}
	return gojq.Compile(query)
}

// readOutputs sees several objects as the List that kubectl would print. With none, each output is its default.
func readOutputs(ctx context.Context, readers []reader, objects []*unstructured.Unstructured) (parameters []startup.Parameter, err error) {
	var items []any
	for _, object := range objects {
		object.SetManagedFields(nil) // kubectl hides them.
		items = append(items, object.Object)
	}
	var subject any = map[string]any{"apiVersion": "v1", "kind": "List", "items": items}
	if len(items) == 1 {
		subject = items[0]
	}
	for _, r := range readers {
		value := r.fallback
		if len(items) > 0 {
			if value, err = r.read(ctx, subject); err != nil {
				return nil, fmt.Errorf("output parameter %q: %w", r.name, err)
			}
		}
		parameters = append(parameters, startup.Parameter{Name: r.name, Value: value})
	}
	return parameters, nil
}

func (r reader) read(ctx context.Context, subject any) (string, error) {
	var text strings.Builder
	if r.path != nil {
		err := r.path.Execute(&text, subject)
		return text.String(), err
	}
	// gojq knows numbers only as the types that this gives.
	document, err := expression.JSON(subject)
	if err == nil {
		subject, err = expression.DecodeJSON(document)
	}
	if err != nil {
		return "", err
	}
	for values := r.filter.RunWithContext(ctx, subject); text.Len() <= expression.MaxText; {
		value, more := values.Next()
		if !more {
			return strings.TrimSpace(text.String()), nil
		}
		switch value := value.(type) {
		case error:
			return "", value
		case string:
			text.WriteString(value)
		default:
			printed, _ := gojq.Marshal(value) // It never fails.
			text.Write(printed)
		}
		text.WriteByte('\n')
	}
	return "", fmt.Errorf("the filter gives more than %d MiB", expression.MaxText>>20)
}
