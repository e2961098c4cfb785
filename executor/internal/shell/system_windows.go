package shell

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/landfall-workflows/landfall/executor/internal/argv"
	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

func searchPath() string { return os.Getenv("PATH") }

func findShell() string { return cmp.Or(os.Getenv("ComSpec"), "cmd") }

func shellLine(path string) []string { return []string{path, "/d", "/q"} }

// writeRerun leaves to the debugger a command line that a batch file might read in another way.
func writeRerun(dir string, around *executorv1.Surroundings) error {
	var line argv.Line
	for _, word := range around.GetCommand() {
		line = append(line, argv.Word{Text: word})
	}
	text := "echo Leave this shell, and add \"-- " + startup.RerunName + "\" to landfall debug.& exit /b 1"
	if len(line) > 0 {
		if whole, err := line.ForWindows(line[0].Text); err == nil && !strings.ContainsAny(whole, "\r\n%^&|<>") {
			text = whole
		}
	}
	return os.WriteFile(filepath.Join(dir, startup.RerunName+".cmd"), []byte("@"+text+"\r\n"), 0o755)
}
