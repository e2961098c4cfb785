package render

import (
	"io"
	"os"

	"golang.org/x/term"
)

// StyleOf says what an output can show. It has colour on a terminal, unless NO_COLOR is set.
func StyleOf(out io.Writer) Style {
	file, ok := out.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return Style{}
	}
	return Style{Terminal: true, Color: os.Getenv("NO_COLOR") == "" && supportsEscapes(file)}
}

// NewDisplay gives a live display on a terminal that can be redrawn, and a plain one elsewhere.
func NewDisplay(out io.Writer, tree Tree) Display {
	file, ok := out.(*os.File)
	if !ok || !tree.Terminal || !supportsEscapes(file) {
		return newPlainDisplay(out, tree)
	}
	return newLiveDisplay(out, tree, func() (int, int) {
		width, height, err := term.GetSize(int(file.Fd()))
		if err != nil || width == 0 || height == 0 {
			return 80, 24
		}
		return width, height
	})
}
