package proc

import (
	"errors"
	"io"
	"os"

	"github.com/landfall-workflows/landfall/executor/internal/argv"
)

// Terminal is never made on Windows, where a shell reads whole lines from a pipe.
type Terminal struct{ *os.File }

// HasTerminals reports whether StartOnTerminal can make one.
func HasTerminals() bool { return false }

// StartOnTerminal fails.
func StartOnTerminal(argv.Line, uint32, uint32, io.Writer) (*Tree, Terminal, error) {
	return nil, Terminal{}, errors.ErrUnsupported
}

// Resize does nothing.
func (Terminal) Resize(_, _ uint32) {}
