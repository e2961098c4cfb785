package cli

import (
	"bytes"
	"io"
	"sync"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
)

// Console is a command's global flags and standard streams.
type Console struct {
	*Globals

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Notices is standard error, for what may be written while a display is open.
	Notices *LineWriter
}

// Console is for a command that needs no server.
func (g *Globals) Console(cmd *cobra.Command) Console {
	return Console{g, cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr(), &LineWriter{Out: cmd.ErrOrStderr()}}
}

// Style is what an output can show, without what the flags turn off.
func (g *Globals) Style(out io.Writer) render.Style {
	style := render.StyleOf(out)
	style.Color = style.Color && !g.NoColor
	style.ASCII = g.noUTF8
	return style
}

// LineWriter lets several goroutines write whole lines, without spoiling a display on the same terminal.
type LineWriter struct {
	Out io.Writer

	mu      sync.Mutex
	display render.Display
	// held is nil unless the terminal is someone else's.
	held *bytes.Buffer
}

func (w *LineWriter) Write(lines []byte) (count int, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.held != nil {
		return w.held.Write(lines)
	}
	write := func() { count, err = w.Out.Write(lines) }
	if w.display == nil {
		write()
	} else {
		w.display.Interleave(write)
	}
	return count, err
}

// Hold gives use the terminal, with the display off the screen. Lines that come meanwhile follow afterwards,
// and their writers do not wait.
func (w *LineWriter) Hold(use func()) {
	held := new(bytes.Buffer)
	w.mu.Lock()
	display := w.display
	w.held = held
	w.mu.Unlock()
	if display == nil {
		use()
	} else {
		display.Interleave(use)
	}
	w.mu.Lock()
	w.held = nil
	w.mu.Unlock()
	_, _ = held.WriteTo(w) // There is nowhere else to tell.
}

// SetDisplay names the display that is open, or nil once it is closed.
func (w *LineWriter) SetDisplay(display render.Display) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.display = display
}
