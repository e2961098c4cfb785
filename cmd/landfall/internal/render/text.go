// Package render owns how the command line shows workflows: trees, tables, log lines, JSON and
// YAML, and the part of a terminal that is redrawn. Users' text passes through [Clean], so that it
// cannot drive a terminal.
package render

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"google.golang.org/protobuf/types/known/timestamppb"
)

// Clean makes text safe for one line of a terminal, by spelling out control characters as Go does.
func Clean(text string) string { return cleanExcept(text, "") }

// CleanLines is [Clean] for text that may keep its line breaks and tabs.
func CleanLines(text string) string { return cleanExcept(text, "\n\t") }

func cleanExcept(text, kept string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, isControl) {
		return text
	}
	var clean strings.Builder
	for _, r := range text {
		if isControl(r) && !strings.ContainsRune(kept, r) {
			clean.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			clean.WriteRune(r)
		}
	}
	return clean.String()
}

func isControl(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)
}

// sgr matches the escape sequences that only set colour and weight.
var sgr = regexp.MustCompile("\x1b\\[[0-9;]*m")

// cleanLog is [Clean] for a line that a step printed: it may keep its tabs, and its colours if there are any.
func (s Style) cleanLog(text string) string {
	var clean strings.Builder
	from := 0
	for _, span := range sgr.FindAllStringIndex(text, -1) {
		clean.WriteString(cleanExcept(text[from:span[0]], "\t"))
		if s.Color {
			clean.WriteString(text[span[0]:span[1]])
		}
		from = span[1]
	}
	clean.WriteString(cleanExcept(text[from:], "\t"))
	if s.Color && from > 0 {
		clean.WriteString(reset)
	}
	return clean.String()
}

// elapsed gives the time from start to end, or to now if there is no end yet.
func elapsed(start, end *timestamppb.Timestamp, now time.Time) string {
	if start == nil {
		return ""
	}
	if end != nil {
		now = end.AsTime()
	}
	return shortDuration(max(now.Sub(start.AsTime()), 0))
}

// timeAgo gives a time in now's zone, and how long ago it was. It is empty if there is no time.
func timeAgo(t *timestamppb.Timestamp, now time.Time) string {
	if t == nil || t.AsTime().IsZero() {
		return ""
	}
	return fmt.Sprintf("%s (%s ago)", t.AsTime().In(now.Location()).Format(time.RFC3339), elapsed(t, nil, now))
}

func shortDuration(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d/time.Millisecond)
	case d < time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm%ds", d/time.Minute, d%time.Minute/time.Second)
	case d < day:
		return fmt.Sprintf("%dh%dm", d/time.Hour, d%time.Hour/time.Minute)
	}
	return fmt.Sprintf("%dd%dh", d/day, d%day/time.Hour)
}
