package loop

import (
	"encoding/json"
	"fmt"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
)

// errTooLarge comes before the outputs are joined, since a value that all items share would be copied for each.
var errTooLarge = fmt.Errorf("the outputs of a loop take more than %d MiB together", expression.MaxText>>20)

// Outputs gathers the outputs of a loop's successful items into JSON lists, in item order. The templates
// are those that its items call: a parameter that they declare is a list even if no item gave it.
func Outputs(outputs []*landfallv1.Values, templates []*spec.Template) expression.Vars {
	columns := expression.Vars{}
	addColumn := func(name string) {
		if columns[name] == nil {
			columns[name] = expression.Lazy(func() any { return parameterColumn(outputs, name) })
		}
	}
	for _, template := range templates {
		for _, declared := range template.Outputs.Parameters {
			addColumn(declared.Name)
		}
	}
	for _, item := range outputs {
		for _, output := range item.Parameters {
			addColumn(output.Name) // a tag may have named it
		}
	}
	return expression.Vars{
		"result":     expression.Lazy(func() any { return resultColumn(outputs) }),
		"parameters": expression.Printed{Scope: columns, Text: func() (string, error) { return parameterRows(outputs) }},
	}
}

// resultColumn takes a result that is JSON as that JSON, and any other as a string.
func resultColumn(outputs []*landfallv1.Values) any {
	column, size := []json.RawMessage{}, 0
	for _, item := range outputs {
		if size += len(item.GetResult()); size > expression.MaxText {
			return errTooLarge
		}
		if result := item.GetResult(); json.Valid([]byte(result)) {
			column = append(column, json.RawMessage(result))
		} else if item.Result != nil {
			column = append(column, json.RawMessage(values.JSON(result)))
		}
	}
	return values.JSON(column)
}

// parameterColumn keeps values as strings, unless all of them are JSON maps or lists.
func parameterColumn(outputs []*landfallv1.Values, name string) any {
	column, collections, size := []string{}, []json.RawMessage{}, 0
	for _, item := range outputs {
		if value, found := values.ByName(item)[name]; found {
			if size += len(value); size > expression.MaxText {
				return errTooLarge
			}
			column = append(column, value)
			if isCollection(value) {
				collections = append(collections, json.RawMessage(sortKeys(value)))
			}
		}
	}
	if len(collections) == len(column) {
		return values.JSON(collections)
	}
	return values.JSON(column)
}

func parameterRows(outputs []*landfallv1.Values) (string, error) {
	rows, size := []expression.Strings{}, 0
	for _, item := range outputs {
		if len(item.Parameters) > 0 {
			rows = append(rows, values.ByName(item))
		}
		for _, parameter := range item.Parameters {
			if size += len(parameter.Value); size > expression.MaxText {
				return "", errTooLarge
			}
		}
	}
	return expression.JSON(rows)
}
