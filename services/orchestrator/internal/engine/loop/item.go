package loop

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
)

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
}

// ParseItem reads one of the items that Expand gave.
func ParseItem(document string) Item {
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
	label := dropParentheses.Replace(i.label)
	if len(label) > maxLabel {
		label = strings.ToValidUTF8(label[:maxLabel], "") + "…"
	}
	return "(" + strconv.Itoa(index) + ":" + label + ")"
}

// Over adds `item` to a scope.
func (i Item) Over(scope expression.Scope) expression.Scope {
	vars := expression.Vars{"item": i.text}
	if i.fields != nil {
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
