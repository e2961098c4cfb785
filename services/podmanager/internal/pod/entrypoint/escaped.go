package entrypoint

import (
	"slices"
	"strings"
)

// unescaped is for a Windows image with ArgsEscaped, as a Dockerfile's shell form makes: its first
// word is a whole command line.
func (i Image) unescaped() Image {
	first := &i.Entrypoint
	if len(i.Entrypoint) == 0 {
		first = &i.Cmd
	}
	if len(*first) > 0 {
		*first = slices.Concat(splitCommandLine((*first)[0]), (*first)[1:])
	}
	return i
}

// splitCommandLine follows Microsoft's C runtime. What follows cmd's /C stays as it is, for cmd to read.
func splitCommandLine(line string) (words []string) {
	for line = strings.TrimLeft(line, " \t"); line != ""; line = strings.TrimLeft(line, " \t") {
		if len(words) > 1 && isCmd(words[0]) && strings.EqualFold(words[len(words)-1], "/c") {
			return append(words, line)
		}
		var word string
		word, line = cutWord(line)
		words = append(words, word)
	}
	return words
}

func isCmd(program string) bool {
	name := strings.ToLower(program[strings.LastIndexAny(program, `/\`)+1:])
	return name == "cmd" || name == "cmd.exe"
}

// cutWord knows that backslashes escape only a quote, and each other before one.
func cutWord(line string) (word, rest string) {
	var text []byte
	quoted, backslashes := false, 0
	for i, c := range []byte(line) {
		switch {
		case c == '"' && backslashes%2 == 1:
			text = append(text[:len(text)-backslashes/2-1], c)
		case c == '"':
			text, quoted = text[:len(text)-backslashes/2], !quoted
		case (c == ' ' || c == '\t') && !quoted:
			return string(text), line[i:]
		default:
			text = append(text, c)
		}
		if backslashes++; c != '\\' {
			backslashes = 0
		}
	}
	return string(text), ""
}
