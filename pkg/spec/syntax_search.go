package spec

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// faultSearch finds the line of a syntax error by parsing shorter or mended copies of the text.
type faultSearch struct {
	// text has an empty line 0 put before it, since the library names no position on its first line.
	text []byte
	// err is what the whole text gives.
	err error
	// allowance is how many more bytes may be parsed, which keeps the search linear.
	allowance int
}

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func newFaultSearch(text []byte) *faultSearch {
	return &faultSearch{text: []byte("\n" + lineBreaks.Replace(string(text))), allowance: 4*len(text) + 4<<20}
}

var errGaveUp = errors.New("the search has used its allowance")

// try gives the syntax error of a text, if it has one.
func (s *faultSearch) try(text []byte) error {
	if s.allowance -= len(text); s.allowance < 0 {
		return errGaveUp
	}
	return firstError(bytes.NewReader(text))
}

func firstError(text io.Reader) error {
	for documents := yaml.NewDecoder(text); ; {
		if err := documents.Decode(new(yaml.Node)); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// stop gives the first line at which the text can be cut and still have its error.
func (s *faultSearch) stop() line {
	reader := &lineReader{text: s.text}
	s.err = firstError(reader)
	at := lineAround(s.text, reader.read-1)
	if quote, ok := s.unclosed(s.err); ok {
		return quote
	}
	for at.start > 0 && s.err != nil {
		above, _ := at.above(math.MaxInt)
		if err := s.try(s.text[:above.end]); err == nil || err.Error() != s.err.Error() {
			break
		}
		at = above
	}
	return at
}

// unclosed gives the line on which a quote opened, if the error says that the text ends inside it.
func (s *faultSearch) unclosed(err error) (line, bool) {
	if err == nil {
		return line{}, false
	}
	number, message := splitError(err)
	if message != "found unexpected end of stream" {
		return line{}, false
	}
	at := lineAround(s.text, 0)
	for ; number > 1 && at.end < len(s.text); number-- {
		at = lineAround(s.text, at.end)
	}
	return at, true
}

// openQuote finds the quote that ran on into the line. One that lacks its partner takes the next
// quote for it, whose own partner then does the same, so the first of such a chain is wrong.
func (s *faultSearch) openQuote(stop line) (line, bool) {
	_, found := s.unclosed(s.err)
	// What follows the false partner is read as a bare text, which may run on into the next line. The
	// library looks that far ahead before it objects.
	if err := s.try(s.text[:stop.start]); err != nil && !found && strings.Contains(err.Error(), "did not find expected key") {
		stop, _ = stop.above(math.MaxInt)
	}
	for at := stop; ; found = true {
		earlier, ok := s.unclosed(s.try(s.text[:at.start]))
		if !ok || earlier.start >= at.start {
			return at, found
		}
		at = earlier
	}
}

// missingDash finds the first item of the list that the line goes on with, if a dash there mends the text.
func (s *faultSearch) missingDash(stop line) (line, bool) {
	if !stop.startsWith("- ") {
		return line{}, false
	}
	_, first := stop.above(stop.indent() + 1)
	if first.startsWith("- ") && !stop.startsWith("- - ") || first.indent() > stop.indent()+len("- ") {
		return line{}, false
	}
	return first, s.mends(first, strings.Repeat(" ", stop.indent())+"- ")
}

// missingSpace finds the line that encloses this one only because it lacks a space. Which of two
// lines is out of place is a guess, and people indent by even numbers.
func (s *faultSearch) missingSpace(stop line) (line, bool) {
	outer, _ := stop.above(stop.indent())
	return outer, stop.indent()%2 == 0 && outer.indent()%2 == 1 && s.mends(outer, strings.Repeat(" ", outer.indent()+1))
}

// mends reports whether the text is valid once the line has this in place of its indentation.
func (s *faultSearch) mends(at line, indentation string) bool {
	return s.try(slices.Concat(s.text[:at.start], []byte(indentation), s.text[at.start+at.indent():])) == nil
}

// lineReader gives a line at a time, and so knows how far its parser has looked.
type lineReader struct {
	text []byte
	read int
}

func (r *lineReader) Read(buffer []byte) (int, error) {
	if r.read == len(r.text) {
		return 0, io.EOF
	}
	n := copy(buffer, r.text[r.read:])
	if i := bytes.IndexByte(buffer[:n], '\n'); i >= 0 {
		n = i + 1
	}
	r.read += n
	return n, nil
}

// line is text[start:end], with its line break.
type line struct {
	text       []byte
	start, end int
}

func lineAround(text []byte, offset int) line {
	l := line{text, bytes.LastIndexByte(text[:offset], '\n') + 1, len(text)}
	if i := bytes.IndexByte(text[offset:], '\n'); i >= 0 {
		l.end = offset + i + 1
	}
	return l
}

func (l line) bytes() []byte  { return l.text[l.start:l.end] }
func (l line) number() int    { return bytes.Count(l.text[:l.start], []byte("\n")) }
func (l line) previous() line { return lineAround(l.text, max(l.start-1, 0)) }
func (l line) indent() int    { return l.end - l.start - len(bytes.TrimLeft(l.bytes(), " ")) }

func (l line) startsWith(prefix string) bool {
	return bytes.HasPrefix(l.bytes()[l.indent():], []byte(prefix))
}

// above gives the nearest earlier line that is indented by less than indent, and the line after
// that one. It skips empty lines and comments.
func (l line) above(indent int) (outer, next line) {
	for outer, next = l.previous(), l; outer.start > 0; outer = outer.previous() {
		if outer.startsWith("\n") || outer.startsWith("#") {
			continue
		}
		if outer.indent() < indent {
			break
		}
		next = outer
	}
	return outer, next
}
