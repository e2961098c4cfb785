package testfile

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// Match says what some text must be like. A value alone is short for one that it equals.
type Match struct {
	// Equals is the whole text. For a list or a mapping, the text must be JSON with that content.
	Equals spec.Item `json:"equals,omitempty"`
	// Contains is a part of the text.
	Contains *Value `json:"contains,omitempty"`
	// Matches is a regular expression, in Go's syntax, that matches a part of the text.
	Matches string `json:"matches,omitempty"`
}

// Short implements [spec.ShortForm].
func (m *Match) Short() any { return &m.Equals }

// Exactly matches only that text.
func Exactly(text string) Match {
	quoted, _ := json.Marshal(text) //nolint:errchkjson // text always encodes
	return Match{Equals: quoted}
}

// MarshalJSON uses the short form for text.
func (m Match) MarshalJSON() ([]byte, error) {
	type long Match
	if m.Contains == nil && m.Matches == "" && !isStructure(m.Equals) {
		return m.Equals.MarshalJSON()
	}
	return json.Marshal(long(m))
}

func isStructure(value []byte) bool { return len(value) > 0 && (value[0] == '[' || value[0] == '{') }

// WantsJSON reports whether the text must be a JSON list or object.
func (m Match) WantsJSON() bool { return isStructure(m.Equals) }

// WantsList reports whether the text must be a JSON list.
func (m Match) WantsList() bool { return len(m.Equals) > 0 && m.Equals[0] == '[' }

// Words gives each element of that list as text.
func (m Match) Words() []Value {
	words := []Value{}
	_ = json.Unmarshal(m.Equals, &words) // Every element is a Value.
	return words
}

// Holds reports whether some text meets all that the match says. The match must have been checked.
func (m Match) Holds(text string) bool {
	return (m.Equals == nil || equal(m.Equals, text)) &&
		(m.Contains == nil || strings.Contains(text, string(*m.Contains))) &&
		(m.Matches == "" || regexp.MustCompile(m.Matches).MatchString(text))
}

func equal(want spec.Item, text string) bool {
	if !isStructure(want) {
		return textOf(want) == text
	}
	wanted, _ := expression.DecodeJSON(string(want)) // The decoder wrote it.
	got, err := expression.DecodeJSON(text)
	return err == nil && reflect.DeepEqual(wanted, got)
}

func (m Match) String() string {
	var parts []string
	if isStructure(m.Equals) {
		parts = append(parts, string(m.Equals))
	} else if m.Equals != nil {
		parts = append(parts, strconv.Quote(textOf(m.Equals)))
	}
	if m.Contains != nil {
		parts = append(parts, fmt.Sprintf("text that contains %q", *m.Contains))
	}
	if m.Matches != "" {
		parts = append(parts, fmt.Sprintf("text that matches %#q", m.Matches))
	}
	return strings.Join(parts, ", and ")
}

// HasItem reports whether a loop's item, as JSON, is the one that the selector asks for.
func (s Selector) HasItem(item string) bool {
	var wanted, fields map[string]json.RawMessage
	if json.Unmarshal(s.Item, &wanted) != nil || wanted == nil {
		return equal(s.Item, textOf([]byte(item)))
	}
	if json.Unmarshal([]byte(item), &fields) != nil {
		return false
	}
	for name, value := range wanted {
		if got, found := fields[name]; !found || !equal(spec.Item(value), textOf(got)) {
			return false
		}
	}
	return true
}

// Span says how long something must take. A duration alone is short for exactly that.
type Span struct {
	// Equals is the exact duration.
	Equals *Duration `json:"equals,omitempty"`
	// AtLeast is the shortest that it may be.
	AtLeast *Duration `json:"atLeast,omitempty"`
	// AtMost is the longest that it may be.
	AtMost *Duration `json:"atMost,omitempty"`
}

// Short implements [spec.ShortForm].
func (s *Span) Short() any { return &s.Equals }

// Holds reports whether a duration meets all that the span says.
func (s Span) Holds(d Duration) bool {
	return (s.Equals == nil || d == *s.Equals) && (s.AtLeast == nil || d >= *s.AtLeast) && (s.AtMost == nil || d <= *s.AtMost)
}

func (s Span) String() string {
	var parts []string
	for i, bound := range []*Duration{s.Equals, s.AtLeast, s.AtMost} {
		if bound != nil {
			parts = append(parts, []string{"", "at least ", "at most "}[i]+bound.String())
		}
	}
	return strings.Join(parts, " and ")
}
