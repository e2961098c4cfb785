package entrypoint

import (
	"slices"
	"testing"
)

func TestShellFormOfAWindowsImageBecomesWords(t *testing.T) {
	for line, want := range map[string][]string{
		`cmd /S /C echo "a  b" | sort`:          {"cmd", "/S", "/C", `echo "a  b" | sort`},
		`powershell -Command echo \"a\" | sort`: {"powershell", "-Command", "echo", `"a"`, "|", "sort"},
		`"C:\my app\run.exe"  /c "" "C:\x\\"`:   {`C:\my app\run.exe`, "/c", "", `C:\x\`},
	} {
		image := Image{Entrypoint: []string{line}, Cmd: []string{"a b"}}.unescaped()
		if !slices.Equal(image.Entrypoint, want) || !slices.Equal(image.Cmd, []string{"a b"}) {
			t.Errorf("%s: got %q", line, image)
		}
		if got := (Image{Cmd: []string{line}}).unescaped().Cmd; !slices.Equal(got, want) {
			t.Errorf("%s: got the cmd %q", line, got)
		}
	}
}
