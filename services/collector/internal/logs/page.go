package logs

import (
	"fmt"
	"strconv"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const (
	// MaxEntries is how many pieces one page looks at.
	MaxEntries = 1000
	// pageBytes bounds the message that a page becomes, apart from its last piece.
	pageBytes = 1 << 20
	// lineOverhead is about what a line's time and framing take in that message.
	lineOverhead = 32
)

// Entry describes a stored piece.
type Entry struct {
	Piece

	Sequence           int64
	PodName, Container string
	// PodLabels is a JSON object.
	PodLabels string
	// PreviousEnd is the offset at which the container's stored piece before this one ends.
	PreviousEnd int64
	// LinesAtTail is how many lines the container had at Cursor.TailAt, or 0 for a piece after that.
	LinesAtTail int64
}

// Page is the pieces that go into one reply.
type Page struct {
	Entries []Entry
	// Through is the last sequence number that the page accounts for.
	Through int64
	filter  Filter
}

// Plan picks a page from the listed pieces of a run whose newest is last.
func Plan(listed []Entry, filter Filter, last int64) Page {
	page := Page{Through: last, filter: filter}
	var size int64
	for i, e := range listed {
		if filter.wants(e) {
			page.Entries = append(page.Entries, e)
			size += e.End.Offset - e.Start.Offset + (e.End.Line-e.Start.Line)*int64(len(e.PodName)+len(e.Container)+lineOverhead)
		}
		if size >= pageBytes || i+1 == MaxEntries {
			page.Through = e.Sequence
			break
		}
	}
	return page
}

// Lines turns the page's data into lines, and returns how far it got. It stops short of a piece
// that was removed since it was listed, so that the next page tells of the loss.
func (p Page) Lines(data map[int64][]byte) (lines []*landfallv1.LogLine, through int64) {
	for _, e := range p.Entries {
		if e.Data = data[e.Sequence]; e.Data == nil {
			return lines, e.Sequence - 1
		}
		printedAt := timestamppb.New(e.Time)
		for _, text := range e.texts(p.filter.firstLine(e)) {
			if p.filter.grep.MatchString(text) {
				lines = append(lines, &landfallv1.LogLine{PodName: e.PodName, Container: e.Container, Time: printedAt, Text: text})
			}
		}
	}
	return lines, p.Through
}

func (e Entry) texts(firstLine int64) []string {
	var texts []string
	if lost := e.Start.Offset - e.PreviousEnd; lost > 0 && firstLine < e.Start.Line {
		texts = append(texts, fmt.Sprintf(droppedNote, lost))
	}
	number := e.Start.Line
	for line := range strings.Lines(string(e.Data)) {
		if number >= firstLine {
			line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
			texts = append(texts, strings.ToValidUTF8(line, "\uFFFD"))
		}
		number++
	}
	return texts
}

// Cursor is a reader's place in a run's logs, whose pieces are numbered in one sequence.
type Cursor struct {
	// After is the last piece that was dealt with.
	After int64
	// TailAt is the run's newest piece when the reader began: "last lines" are counted back from
	// there on every page. It is 0 for a reader that wants all lines.
	TailAt int64
}

// ParseCursor reads what String wrote. The empty text is the start.
func ParseCursor(text string) (Cursor, error) {
	if text == "" {
		return Cursor{}, nil
	}
	first, second, _ := strings.Cut(text, ".")
	after, afterErr := strconv.ParseUint(first, 36, 63)
	tailAt, tailErr := strconv.ParseUint(second, 36, 63)
	if afterErr != nil || tailErr != nil {
		return Cursor{}, fmt.Errorf("cursor %.40q is not one that an earlier page gave", text)
	}
	return Cursor{int64(after), int64(tailAt)}, nil
}

func (c Cursor) String() string {
	return strconv.FormatInt(c.After, 36) + "." + strconv.FormatInt(c.TailAt, 36)
}
