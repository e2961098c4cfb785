package render

import (
	"os"

	"golang.org/x/sys/windows"
)

// supportsEscapes asks a console to obey escape sequences, which it does not by default.
func supportsEscapes(file *os.File) bool {
	console := windows.Handle(file.Fd())
	var mode uint32
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
