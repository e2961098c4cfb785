package selector

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

func parse(t *testing.T, args ...string) (w *Workflows, names []string) {
	t.Helper()
	w, cmd := &Workflows{}, &cobra.Command{}
	w.AddSelectorFlags(cmd)
	w.AddFilterFlags(cmd)
	if err := cmd.ParseFlags(args); err != nil {
		t.Fatal(err)
	}
	return w, cmd.Flags().Args()
}

func TestEitherNamesOrSelectorsAreRequired(t *testing.T) {
	for _, c := range []struct {
		args    []string
		wantErr string
	}{
		{[]string{"nightly"}, ""},
		{[]string{"-A", "--completed"}, ""},
		{[]string{"-A"}, "a flag that selects"},
		{[]string{"--selector", " ", "--field-selector", ","}, "a flag that selects"}, // as from a script's unset variables
		{[]string{"nightly", "--prefix", "n", "--completed"}, "with --completed and --prefix"},
		{[]string{"nightly", "-A"}, "not --all-namespaces"},
	} {
		w, names := parse(t, c.args...)
		if err := w.CheckArgs(nil, names); (err == nil) != (c.wantErr == "") || err != nil && !strings.Contains(err.Error(), c.wantErr) {
			t.Errorf("%q: got %v, want %q", c.args, err, c.wantErr)
		}
	}
}

func TestEachFlagNarrowsTheLabelSelector(t *testing.T) {
	w, _ := parse(t, "-l", "team=data", "--status", "failed,ERROR", "--completed")
	want := "team=data," + spec.LabelPhase + " in (Failed,Error)," + Ended
	if got, err := w.labelSelector(); got != want || err != nil {
		t.Errorf("got %q, %v, want %q", got, err, want)
	}
}
