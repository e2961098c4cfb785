package expression

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxNesting bounds tags inside tags, as in {{workflow.parameters.{{item}}}}.
const maxNesting = 8

const (
	// MaxText is the longest text that substitution may produce.
	MaxText = 16 << 20
	// MaxTexts is the most that it may produce in all the fields of one value.
	MaxTexts = 4 * MaxText
)

// ErrNoValue is wrapped by the error for a tag whose variable is declared but has no value,
// such as an output of a step that was skipped.
var ErrNoValue = errors.New("has no value")

// Tag is one {{...}} in a text.
type Tag struct {
	// Body is the variable's dotted name or the expression's source, with no padding.
	Body         string
	IsExpression bool

	start, end int
}

// HasTags reports whether a text has any, so that its value is known only at run time.
func HasTags(text string) bool { return len(Tags(text)) > 0 }

// Nested reports whether the tag holds other tags, so that its meaning is known only at run time.
func (t Tag) Nested() bool { return HasTags(t.Body) }

// Reserved reports whether the tag is certainly meant for us, so that failing to resolve it is an
// error. Any other tag that is unknown stays as text: it may belong to Helm or Jinja.
func (t Tag) Reserved() bool {
	root, _, dotted := strings.Cut(t.Body, ".")
	switch root {
	case "inputs", "item", "pod", "steps", "tasks", "workflow":
		return dotted || t.IsExpression
	}
	return t.IsExpression
}

// Tags returns the outermost tags of a text, in order.
func Tags(text string) []Tag {
	if !strings.Contains(text, "{{") { // many times faster than the search from the end
		return nil
	}
	var tags []Tag
	lastClose := strings.LastIndex(text, "}}")
	for at := 0; at < lastClose; {
		offset := strings.Index(text[at:lastClose], "{{")
		if offset < 0 {
			break
		}
		at += offset
		if tag, ok := tagAt(text, at); ok {
			tags = append(tags, tag)
			at = tag.end
		} else {
			at++
		}
	}
	return tags
}

// tagAt reads the tag that opens at start. A "}}" follows somewhere.
func tagAt(text string, start int) (Tag, bool) {
	rest := strings.TrimLeft(text[start+2:], " \t\r\n")
	source, isExpression := strings.CutPrefix(rest, "=")
	if !isExpression && !unicode.IsLetter(rune(rest[0])) {
		return Tag{}, false
	}
	length, ok := bodyLength(source)
	if !ok {
		return Tag{}, false
	}
	end := len(text) - len(source) + length + 2
	return Tag{Body: strings.TrimSpace(source[:length]), IsExpression: isExpression, start: start, end: end}, true
}

// bodyLength finds the "}}" that closes a tag, skipping those of tags inside it.
func bodyLength(text string) (int, bool) {
	depth := 0
	for i := 0; i+1 < len(text) && depth <= maxNesting; i++ {
		switch text[i : i+2] {
		case "{{":
			depth++
			i++
		case "}}":
			if depth == 0 {
				return i, true
			}
			depth--
			i++
		}
	}
	return 0, false
}

// Substitute replaces the tags in a text by their values.
func Substitute(text string, scope Scope) (string, error) {
	return substitute(text, scope, true)
}

// SubstituteKnown is Substitute for text that may be data: tags that do not resolve stay as they are,
// unless one reaches a limit.
func SubstituteKnown(text string, scope Scope) (string, error) {
	return substitute(text, scope, false)
}

func substitute(text string, scope Scope, strict bool) (string, error) {
	tags := Tags(text)
	if len(tags) == 0 {
		return text, nil
	}
	var out strings.Builder
	copied := 0
	for _, tag := range tags {
		value, err := tag.resolve(text, scope, strict)
		if err != nil && (strict || errors.Is(err, ErrLimit)) {
			return "", err
		} else if err != nil {
			continue
		}
		if tag.end-tag.start == len(text) && len(value) <= MaxText {
			return value, nil // so that a large value is passed on, and not copied
		}
		out.WriteString(text[copied:tag.start])
		out.WriteString(value)
		copied = tag.end
		if out.Len() > MaxText {
			return "", fmt.Errorf("the text grows past %d MiB at {{%s}}, and %w", MaxText>>20, tag.Body, ErrLimit)
		}
	}
	return out.String() + text[copied:], nil
}

func (t Tag) resolve(text string, scope Scope, strict bool) (string, error) {
	body, err := substitute(t.Body, scope, strict)
	if err != nil {
		return "", err
	}
	if t.IsExpression {
		return EvalText(body, scope)
	}
	value, found := Find(scope, body)
	if _, group := value.(Scope); group {
		_, found = value.(Printed)
	}
	switch {
	case !found && Undecided(body, scope):
		return Unknown(body), nil
	case !found && t.Reserved():
		return "", fmt.Errorf("{{%s}} is not known here", body)
	case !found:
		return strings.Replace(text[t.start:t.end], t.Body, body, 1), nil
	case value == nil:
		return "", fmt.Errorf("{{%s}} %w", body, ErrNoValue)
	}
	return toText(value)
}

// toText leaves strings as they are, and prints anything else as JSON.
func toText(value any) (string, error) {
	switch value := value.(type) {
	case string:
		return validText(value), nil
	case Printed:
		return value.Text()
	case error:
		return "", value
	}
	return JSON(value)
}

// validText puts U+FFFD for each byte that is not UTF-8, as JSON would. An expression can cut a
// character in two, and a record that held the pieces could never be stored.
func validText(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return string([]rune(text))
}

// JSON prints a value compactly, leaving <, > and & as they are.
func JSON(value any) (string, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(out.String(), "\n"), err
}
