package outputs

import (
	"strings"
	"testing"

	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

func TestResultIsWholeOrAnError(t *testing.T) {
	full := strings.Repeat("x", maxValue)
	for _, c := range []struct {
		name, printed, want string
		tooLarge            bool
	}{
		{name: "one newline goes", printed: "a\n\n", want: "a\n"},
		{name: "CRLF is one newline", printed: "a\r\n", want: "a"},
		{name: "a lone CR stays", printed: "a\r", want: "a\r"},
		{name: "invalid bytes", printed: "a\xffb", want: "a\uFFFDb"},
		{name: "at the limit", printed: full + "\r\n", want: full},
		{name: "one byte over", printed: full + "x", tooLarge: true},
		{name: "more after a newline at the limit", printed: full + "\r\n\nmore", tooLarge: true},
		{name: "over the limit in invalid bytes", printed: strings.Repeat("\xff", 2*maxValue), tooLarge: true},
	} {
		var stdout Capture
		_, _ = stdout.Write([]byte(c.printed))
		values, err := Collect(&executorv1.Task{CaptureResult: true}, &stdout, 2*maxValue)
		if (err != nil) != c.tooLarge || values.GetResult() != c.want {
			t.Errorf("%s: got %.20q, %v", c.name, values.GetResult(), err)
		}
	}
}

func TestOutputsThatTogetherOutgrowTheReportAreAnError(t *testing.T) {
	value := strings.Repeat("x", 600)
	task := &executorv1.Task{OutputParameters: []*executorv1.OutputFile{{Name: "a", Default: &value}, {Name: "b", Default: &value}}}
	values, err := Collect(task, &Capture{}, 1000)
	if len(values.GetParameters()) != 1 || err == nil || !strings.Contains(err.Error(), `"b": together`) {
		t.Errorf("got %d parameters and %v", len(values.GetParameters()), err)
	}
}
