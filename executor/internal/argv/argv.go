// Package argv builds a command line from a container's command and arguments as the kubelet would,
// and says which field is at fault when the line cannot be run.
package argv

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/executor/startup"
)

// Word is one argument, and the field of the template that it came from.
type Word struct {
	Field string
	Text  string
}

// Line is a program and its arguments.
type Line []Word

// Build joins command and args, and expands the $(VAR) references in them.
func Build(command, args []string, lookup func(string) (string, bool)) Line {
	var line Line
	add := func(field string, words []string) {
		for i, word := range words {
			line = append(line, Word{Field: fmt.Sprintf("%s[%d]", field, i), Text: inSandbox(startup.Expand(word, lookup), lookup)})
		}
	}
	add("command", command)
	add("args", args)
	return line
}

// inSandbox does what Windows' container runtime does to a host process container's command line.
func inSandbox(text string, lookup func(string) (string, bool)) string {
	root, isHostProcess := lookup(startup.EnvSandbox)
	if !isHostProcess {
		return text
	}
	root = strings.TrimSuffix(root, `\`)
	return strings.NewReplacer("%"+startup.EnvSandbox+"%", root, "$env:"+startup.EnvSandbox, root).Replace(text)
}

// Check finds what no operating system accepts.
func (l Line) Check() error {
	if len(l) == 0 {
		return errors.New("the container has no command: set `command`, or give its image an entry point in the `images` config")
	}
	for _, word := range l {
		if strings.ContainsRune(word.Text, 0) {
			return fmt.Errorf("%s holds a NUL byte, which a command line cannot carry", word.Field)
		}
	}
	return nil
}

// TooLong explains the operating system's refusal of the line for its size.
func (l Line) TooLong() error {
	longest := slices.MaxFunc(l, func(a, b Word) int { return cmp.Compare(len(a.Text), len(b.Text)) })
	return fmt.Errorf("the command line is too long for the operating system, and its longest part is %s, of %d bytes: "+
		"put large values in a script's `source` or in a file", longest.Field, len(longest.Text))
}

// Strings returns the words' text.
func (l Line) Strings() []string {
	texts := make([]string, len(l))
	for i, word := range l {
		texts[i] = word.Text
	}
	return texts
}
