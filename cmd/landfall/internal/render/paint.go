package render

// These are for a command that lays out text of its own. The text must be clean.

// Faint sets text back.
func (s Style) Faint(text string) string { return s.paint(faint, text) }

// Red marks what has gone wrong.
func (s Style) Red(text string) string { return s.paint(red, text) }

// Yellow marks what is still open.
func (s Style) Yellow(text string) string { return s.paint(yellow, text) }

// Pick gives a symbol, or its ASCII form.
func (s Style) Pick(symbol, ascii string) string { return s.pick(symbol, ascii) }
