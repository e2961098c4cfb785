package expression

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/casbin/govaluate"
)

// CheckWhenSyntax reports a `when` condition that cannot be read, whatever its tags become. A tag may
// give a value, part of one, an operator or a whole condition, but is taken to close the quotes and
// parentheses that it opens.
func CheckWhenSyntax(condition string) error {
	pieces, err := piecesAroundTags(condition)
	for i := 0; err == nil && i < len(pieces); i++ {
		err = pieces[i].check(i > 0, i < len(pieces)-1)
	}
	if err != nil {
		return fmt.Errorf("the condition %.200q cannot be read, whatever its tags give: %.200s", condition, strings.TrimSpace(err.Error()))
	}
	return nil
}

// whenPiece is the text between two tags that are outside quotes.
type whenPiece struct {
	text string
	// closes counts the parentheses that it closes for earlier pieces, and opens those that it leaves to later ones.
	closes, opens int
}

// tagMark stands for a tag. A condition that held it already would only get more benefit of the doubt.
const tagMark = "\x00"

// withTagsAs puts the same text in the place of each tag.
func withTagsAs(text, standIn string) string {
	var out strings.Builder
	copied := 0
	for _, tag := range Tags(text) {
		out.WriteString(text[copied:tag.start] + standIn)
		copied = tag.end
	}
	return out.String() + text[copied:]
}

func piecesAroundTags(condition string) (pieces []whenPiece, err error) {
	var piece whenPiece
	var text strings.Builder
	depth := 0
	for rest := withTagsAs(condition, tagMark) + tagMark; rest != ""; {
		token := nextWhenToken(rest)
		rest = rest[len(token):]
		switch {
		case token == tagMark:
			piece.text = text.String()
			pieces, piece = append(pieces, piece), whenPiece{}
			text.Reset()
			continue
		case rest == "":
			return nil, fmt.Errorf("a %c is never closed", token[0])
		case strings.Contains(token, tagMark):
			token = token[:1] + "x" + token[len(token)-1:]
		case token == "(":
			depth, piece.opens = depth+1, piece.opens+1
		case token == ")" && piece.opens > 0:
			depth, piece.opens = depth-1, piece.opens-1
		case token == ")":
			depth, piece.closes = depth-1, piece.closes+1
		}
		text.WriteString(token)
	}
	if depth != 0 {
		return nil, errors.New("its parentheses do not match")
	}
	return pieces, nil
}

// nextWhenToken gives a quoted text, a name in brackets or an escaped character whole, or else one byte.
// As in govaluate, either quote closes the other.
func nextWhenToken(text string) string {
	closers := `'"`
	switch {
	case escapes(text):
		return text[:2]
	case text[0] == '[':
		closers = "]"
	case text[0] != '\'' && text[0] != '"':
		return text[:1]
	}
	for i := 1; i < len(text); i++ {
		if escapes(text[i:]) {
			i++
		} else if strings.IndexByte(closers, text[i]) >= 0 {
			return text[:i+1]
		}
	}
	return text
}

func escapes(text string) bool {
	return len(text) > 1 && text[0] == '\\' && text[1:2] != tagMark
}

// check passes if the piece can be read with a word, a number or nothing in the place of each tag beside it.
func (p whenPiece) check(afterTag, beforeTag bool) (first error) {
	standIns := func(hasTag bool) []string {
		if hasTag {
			return []string{"x", "1", ""}
		}
		return []string{""}
	}
	if strings.TrimSpace(p.text) == "" || len(p.text) > maxCheckedCondition {
		return nil
	}
	for _, left := range standIns(afterTag) {
		for _, right := range standIns(beforeTag) {
			err := parseWhen(strings.Repeat("(", p.closes) + left + p.text + right + strings.Repeat(")", p.opens))
			if err == nil {
				return nil
			}
			first = cmp.Or(first, err)
		}
	}
	return first
}

func parseWhen(condition string) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // govaluate panics on some malformed input
			err = fmt.Errorf("%v", cause)
		}
	}()
	_, err = govaluate.NewEvaluableExpression(condition)
	return err
}
