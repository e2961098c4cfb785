package argv

import (
	"slices"
	"strings"
)

// scriptField is the Field of the word that names a script's file.
const scriptField = "source"

// ScriptName returns a file name that the line's program accepts for a script.
func (l Line) ScriptName() string {
	switch l.program() {
	case "cmd":
		return "script.cmd"
	case "powershell", "pwsh":
		return "script.ps1"
	case "cscript", "wscript":
		return "script.vbs"
	}
	return "script"
}

// WithScript adds a script's path. Without /c, cmd would ignore the script and succeed; without
// -File, Windows PowerShell would split its path at spaces and turn every failure's code into 1.
func (l Line) WithScript(path string) Line {
	switch program := l.program(); {
	case program == "cmd" && !slices.ContainsFunc(l, isCmdRunSwitch):
		l = append(l, Word{Field: scriptField, Text: "/c"})
	case program == "powershell" && !slices.ContainsFunc(l, isPowerShellRunSwitch):
		l = append(l, Word{Field: scriptField, Text: "-File"})
	}
	return append(l, Word{Field: scriptField, Text: path})
}

// program is the first word as Windows compares it: in lower case, with no directory and no ".exe".
func (l Line) program() string {
	if len(l) == 0 {
		return ""
	}
	name := strings.ToLower(l[0].Text)
	return strings.TrimSuffix(name[strings.LastIndexAny(name, `/\`)+1:], ".exe")
}

func isCmdRunSwitch(w Word) bool {
	return strings.EqualFold(w.Text, "/c") || strings.EqualFold(w.Text, "/k")
}

// isPowerShellRunSwitch knows that PowerShell takes any abbreviation of -Command and -File.
func isPowerShellRunSwitch(w Word) bool {
	name := strings.TrimLeft(strings.ToLower(w.Text), "-/")
	abbreviates := func(whole string) bool { return strings.HasPrefix(whole, name) }
	return name != "" && len(name) < len(w.Text) && (abbreviates("command") || abbreviates("file"))
}
