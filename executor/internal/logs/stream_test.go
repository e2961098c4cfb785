package logs

import (
	"strings"
	"testing"
)

func text(b *Buffer) string {
	var all strings.Builder
	for _, chunk := range b.Remaining(maxWaiting) {
		all.Write(chunk.GetData())
	}
	return all.String()
}

func TestLinesOfTwoStreamsDoNotMix(t *testing.T) {
	b := NewBuffer()
	stdout, stderr := b.Stream(), b.Stream()
	_, _ = stdout.Write([]byte("one "))
	_, _ = stderr.Write([]byte("other\n"))
	_, _ = stdout.Write([]byte("line\n\nunfinished"))
	stdout.Flush()
	if got, want := text(b), "other\none line\n\nunfinished\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOverlongLineBreaksBetweenCharacters(t *testing.T) {
	b := NewBuffer()
	start := strings.Repeat("x", maxLine-1)
	_, _ = b.Stream().Write([]byte(start + "é!\n"))
	if got := text(b); got != start+"\né!\n" {
		t.Errorf("the log ends in %q", got[len(got)-10:])
	}
}

func TestCRLFEndsALineAsLFDoes(t *testing.T) {
	b := NewBuffer()
	stream := b.Stream()
	_, _ = stream.Write([]byte("one\r\n10%\r20%\r"))
	_, _ = stream.Write([]byte("\n"))
	if got, want := text(b), "one\n10%\r20%\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
