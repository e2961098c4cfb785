package render

import (
	"math"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
)

// span is clean text in one colour.
type span struct{ text, color string }

// line is what one line of a terminal shows.
type line []span

func plain(text string) line { return line{{text: text}} }

func (l line) width() int {
	width := 0
	for _, part := range l {
		width += runewidth.StringWidth(part.text)
	}
	return width
}

// table pads the cells of each row into columns.
func table(rows [][]line) []line {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], cell.width())
		}
	}
	lines := make([]line, len(rows))
	for r, row := range rows {
		for len(row) > 0 && row[len(row)-1].width() == 0 {
			row = row[:len(row)-1]
		}
		for i, cell := range row {
			lines[r] = append(lines[r], cell...)
			if i < len(row)-1 {
				lines[r] = append(lines[r], span{text: strings.Repeat(" ", widths[i]-cell.width()+2)})
			}
		}
	}
	return lines
}

func cells(texts ...string) []line {
	row := make([]line, len(texts))
	for i, text := range texts {
		row[i] = plain(Clean(text))
	}
	return row
}

const unlimited = math.MaxInt

// text joins lines, each cut to the width.
func (s Style) text(lines []line, width int) string {
	var text strings.Builder
	for _, l := range lines {
		room := width
		for _, part := range l {
			shown := runewidth.Truncate(part.text, room, "")
			text.WriteString(s.paint(part.color, shown))
			if room -= runewidth.StringWidth(part.text); room <= 0 {
				break
			}
		}
		text.WriteByte('\n')
	}
	return text.String()
}

// plainTable lays out rows with no colour, at any width.
func plainTable(rows [][]line) string { return Style{}.text(table(rows), unlimited) }

// withValues drops the "Heading: value" rows whose value is empty.
func withValues(rows [][]line) [][]line {
	return slices.DeleteFunc(rows, func(row []line) bool { return row[1].width() == 0 })
}

// Listing says how to show a list.
type Listing struct{ Namespaces, NoHeaders, Wide bool }

// text lays out rows, the first of which has the headings. The columns named as wide are shown only if Wide is set.
func (l Listing) text(rows [][]line, wide ...string) string {
	for column, heading := range slices.Backward(slices.Clone(rows[0])) {
		if name := heading[0].text; name == "NAMESPACE" && !l.Namespaces || slices.Contains(wide, name) && !l.Wide {
			for i := range rows {
				rows[i] = slices.Delete(rows[i], column, column+1)
			}
		}
	}
	if l.NoHeaders {
		rows = rows[1:]
	}
	return plainTable(rows)
}
