package startup

import "testing"

func TestWindowsPathsHaveOneSpelling(t *testing.T) {
	for path, want := range map[string]string{
		`/x/y`:             `C:\x\y`,
		`\x\y`:             `C:\x\y`,
		`C:/x/y`:           `C:\x\y`,
		`C:\x\y`:           `C:\x\y`,
		`D:/x`:             `D:\x`,
		`x/y`:              `x\y`,
		`\\server\share\x`: `\\server\share\x`,
		`//./pipe/engine`:  `\\.\pipe\engine`,
	} {
		if got := WindowsPath(path); got != want {
			t.Errorf("%s became %s, not %s", path, got, want)
		}
	}
}
