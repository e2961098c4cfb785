package podruntime

import (
	"strings"
	"testing"
)

func TestAContainersLogIsReadAsAnExecutorWouldSendIt(t *testing.T) {
	const stamp = "2030-01-01T00:00:00.000000001Z "
	long := strings.Repeat("x", lastBytes-1)
	for name, c := range map[string]struct {
		log, want string
		cut       bool
	}{
		"line endings":   {log: stamp + "a b\r\n" + stamp + "\n" + stamp + "unfinished", want: "a b\n\nunfinished\n"},
		"the executor's": {log: stamp + "time=1 level=WARN program=landfall-executor call=logs\n" + stamp + "time=2\n", want: "time=2\n"},
		"no log":         {log: "unable to retrieve container logs for containerd://1"},
		"too many bytes": {log: stamp + long + "\n" + stamp + "last\n", want: "last\n", cut: true},
		"all it may ask": {log: strings.Repeat(stamp+"a\n", LastLines), want: strings.Repeat("a\n", LastLines), cut: true},
	} {
		output, err := ReadOutput("main", strings.NewReader(c.log))
		var got []byte
		for _, line := range output.GetLines() {
			got = append(got, line.GetData()...)
		}
		if err != nil || string(got) != c.want || output.GetCut() != c.cut {
			t.Errorf("%s: got %.50q, cut: %v, error: %v", name, got, output.GetCut(), err)
		}
	}
}
