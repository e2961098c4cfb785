// Package loop expands withItems, withParam and withSequence into items, gives each item its name and
// variables, and gathers the items' outputs. An item is kept as JSON.
package loop

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
)

// Expand works out the items of a step's loop. A step with no loop has none.
func Expand(step *spec.Step, scope expression.Scope) (*orchestratorv1.StepPlan, error) {
	planned := &orchestratorv1.StepPlan{Name: step.Name, Loops: step.Loops()}
	var err error
	switch {
	case step.WithParam != "":
		planned.Items, err = paramItems(step.WithParam, scope)
	case step.WithSequence != nil:
		planned.Items, err = sequenceItems(step.WithSequence, scope)
	default:
		planned.Items, err = literalItems(step.WithItems, scope)
	}
	if err != nil {
		// A loop over the output of a skipped step is no error if it is not to run either.
		if holds, _, whenErr := values.When(step.When, scope); whenErr == nil && !holds && !usesItem(step.When) {
			planned.Items, err = nil, nil
		}
	}
	return planned, err
}

// anyItemOf starts the one item that stands, in a plan, for all those of a list that is known only at run time. No JSON starts so.
const anyItemOf = "?"

// Undecided returns the list of a loop that is known only at run time, as far as it could be worked out. For any other it is empty.
func Undecided(planned *orchestratorv1.StepPlan) string {
	if len(planned.Items) != 1 || !strings.HasPrefix(planned.Items[0], anyItemOf) {
		return ""
	}
	return planned.Items[0][len(anyItemOf):]
}

func usesItem(text string) bool {
	return slices.ContainsFunc(expression.TextReferences(text), func(path []string) bool {
		return len(path) == 0 || path[0] == "item"
	})
}

func checkWidth(field string, width int) error {
	if width > spec.MaxLoopWidth || width < 0 {
		return fmt.Errorf("%s: a loop may have at most %d items", field, spec.MaxLoopWidth)
	}
	return nil
}

func paramItems(param string, scope expression.Scope) ([]string, error) {
	text, err := expression.SubstituteAll(param, "withParam", scope)
	if err != nil {
		return nil, err
	}
	if expression.Undecided(text, scope) {
		return []string{anyItemOf + text}, nil
	}
	var list []spec.Item
	if err := json.Unmarshal([]byte(text), &list); err != nil {
		return nil, fmt.Errorf("withParam: %.200q is not a JSON list", text)
	}
	items := make([]string, len(list))
	for i, item := range list {
		items[i] = string(item)
	}
	return items, checkWidth("withParam", len(items))
}

func literalItems(list []spec.Item, scope expression.Scope) ([]string, error) {
	items, size := make([]string, len(list)), 0
	for i, item := range list {
		var err error
		if items[i], err = substituteInJSON(string(item), scope); err != nil {
			return nil, fmt.Errorf("withItems[%d]: %w", i, err)
		}
		if size += len(items[i]); size > expression.MaxText {
			return nil, fmt.Errorf("withItems[%d]: the items take more than %d MiB", i, expression.MaxText>>20)
		}
	}
	return items, checkWidth("withItems", len(items))
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// substituteInJSON decodes each string before it replaces the tags in it, so that values stay data.
func substituteInJSON(document string, scope expression.Scope) (string, error) {
	if !strings.Contains(document, "{{") {
		return document, nil
	}
	var failure error
	var size values.Size
	document = jsonString.ReplaceAllStringFunc(document, func(literal string) string {
		if failure != nil {
			return literal
		}
		text, err := expression.Substitute(jsonText(literal), scope)
		failure = cmp.Or(err, size.Add(text))
		return values.JSON(text)
	})
	return document, failure
}

func sequenceItems(declared *spec.Sequence, scope expression.Scope) ([]string, error) {
	sequence, err := expression.SubstituteAll(declared, "withSequence", scope)
	if err != nil {
		return nil, err
	}
	if text := values.JSON(sequence); expression.Undecided(text, scope) {
		return []string{anyItemOf + "the sequence " + text}, nil
	}
	start, step, width, err := sequenceRange(sequence)
	if err != nil {
		return nil, fmt.Errorf("withSequence: %w", err)
	}
	if err := checkWidth("withSequence", width); err != nil {
		return nil, err
	}
	format := cmp.Or(sequence.Format, "%d")
	if sample := fmt.Sprintf(format, start); len(sample)*width > expression.MaxText {
		return nil, fmt.Errorf("withSequence.format: the items would take more than %d MiB", expression.MaxText>>20)
	}
	items := make([]string, width)
	for i := range items {
		items[i] = values.JSON(fmt.Sprintf(format, start+i*step))
	}
	return items, nil
}

func sequenceRange(sequence *spec.Sequence) (start, step, width int, err error) {
	if sequence.Start != nil {
		if start, err = spec.ParseCount(sequence.Start); err != nil {
			return 0, 0, 0, fmt.Errorf("start: %w", err)
		}
	}
	switch {
	case sequence.End != nil:
		end, err := spec.ParseCount(sequence.End)
		if err != nil {
			return 0, 0, 0, fmt.Errorf("end: %w", err)
		}
		// Floats, so that a span too wide for an int is refused rather than wrapped around.
		span := min(math.Abs(float64(end)-float64(start)), spec.MaxLoopWidth)
		return start, cmp.Compare(end, start), int(span) + 1, nil
	case sequence.Count != nil:
		count, err := spec.ParseCount(sequence.Count)
		if err == nil && count < 0 {
			err = fmt.Errorf("%d is negative", count)
		}
		if err != nil {
			return 0, 0, 0, fmt.Errorf("count: %w", err)
		}
		return start, 1, count, nil
	}
	return 0, 0, 0, errors.New("give count or end")
}

// maxLabel bounds how much of an item goes into its node's name, which every descendant repeats.
const maxLabel = 1024

// Item is one element of a loop.
type Item struct {
	// text is what {{item}} gives: a string as it is, and anything else as JSON.
	text string
	// fields are a map's entries, each in the same form.
	fields expression.Strings
	// label is how the item shows in its node's name.
	label string
	// unknown is set for the item of an Undecided loop.
	unknown bool
}

// ParseItem reads one of the items that Expand gave.
func ParseItem(document string) Item {
	if strings.HasPrefix(document, anyItemOf) {
		return Item{unknown: true}
	}
	parsed := Item{text: jsonText(document)}
	parsed.label = parsed.text
	switch document[0] {
	case '{':
		var entries map[string]json.RawMessage
		_ = json.Unmarshal([]byte(document), &entries)
		parsed.fields = expression.Strings{}
		var pairs []string
		for key, value := range entries {
			parsed.fields[key] = jsonText(sortKeys(string(value)))
			pairs = append(pairs, key+":"+parsed.fields[key])
		}
		slices.Sort(pairs)
		parsed.text, parsed.label = sortKeys(document), strings.Join(pairs, ",")
	case '[':
		var elements []json.RawMessage
		_ = json.Unmarshal([]byte(document), &elements)
		words := make([]string, len(elements))
		for i, element := range elements {
			words[i] = jsonText(sortKeys(string(element)))
		}
		parsed.text, parsed.label = sortKeys(document), "["+strings.Join(words, " ")+"]"
	}
	return parsed
}

var dropParentheses = strings.NewReplacer("(", "", ")", "")

// Suffix is what the item adds to its step's name.
func (i Item) Suffix(index int) string {
	if i.unknown {
		return "(" + expression.Unknown("item") + ")"
	}
	label := dropParentheses.Replace(i.label)
	if len(label) > maxLabel {
		label = strings.ToValidUTF8(label[:maxLabel], "") + "…"
	}
	return "(" + strconv.Itoa(index) + ":" + label + ")"
}

// Over adds `item` to a scope.
func (i Item) Over(scope expression.Scope) expression.Scope {
	vars := expression.Vars{"item": i.text}
	if i.unknown {
		vars["item"] = expression.UnknownGroup("item", nil)
	} else if i.fields != nil {
		vars["item"] = expression.Printed{Scope: i.fields, Text: func() (string, error) { return i.text, nil }}
	}
	return expression.Layers{vars, scope}
}

// jsonText gives a JSON string's content, and any other JSON value as it is.
func jsonText(document string) string {
	var text string
	if strings.HasPrefix(document, `"`) && json.Unmarshal([]byte(document), &text) == nil {
		return text
	}
	return document
}

// sortKeys prints a JSON map or list as Argo does, with sorted keys. Numbers keep their digits.
func sortKeys(document string) string {
	if !isCollection(document) {
		return document
	}
	decoder := json.NewDecoder(strings.NewReader(document))
	decoder.UseNumber()
	var value any
	_ = decoder.Decode(&value)
	return values.JSON(value)
}

// isCollection reports whether a text is a JSON map or list.
func isCollection(text string) bool {
	text = strings.TrimSpace(text)
	return text != "" && (text[0] == '{' || text[0] == '[') && json.Valid([]byte(text))
}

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
