package kept

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// begin starts a run of the source that the first letter of its name stands for.
func begin(t *testing.T, name string, limits Limits) *Keeper {
	t.Helper()
	k, err := Begin(Origin{Source: name[:1]}, limits)
	check(t, err)
	check(t, k.Started(&landfallv1.Workflow{Name: name}))
	return k
}

func end(t *testing.T, k *Keeper, size int) (tooLarge bool) {
	t.Helper()
	check(t, os.WriteFile(filepath.Join(k.Dir, "data"), make([]byte, size), 0o600))
	tooLarge, err := k.End(&landfallv1.Workflow{Name: k.Workflow.Name, Phase: landfallv1.Phase_PHASE_SUCCEEDED})
	check(t, err)
	return tooLarge
}

func wantKept(t *testing.T, want string) {
	t.Helper()
	var names []string
	for _, run := range slices.Backward(All()) {
		names = append(names, run.Workflow.GetName())
	}
	if got := strings.Join(names, " "); got != want {
		t.Errorf("kept %q, want %q", got, want)
	}
}

func TestTheOldestRunsGoUnlessTheyAreInUse(t *testing.T) {
	t.Setenv(dirVariable, t.TempDir())
	limits := Limits{PerSource: 2, Runs: 4, Bytes: 1 << 20}
	for _, name := range []string{"b1", "a1", "a2", "a3"} {
		end(t, begin(t, name, limits), 0)
	}
	wantKept(t, "b1 a2 a3")
	resumed := begin(t, "a4", limits)
	if earlier := resumed.Earlier(); len(earlier) != 2 || earlier[0].Workflow.Name != "a3" {
		t.Fatalf("the earlier runs are %v", earlier)
	}
	end(t, begin(t, "a5", limits), 0)
	wantKept(t, "b1 a2 a3 a4 a5")
	end(t, resumed, 0)
	for _, name := range []string{"c1", "d1"} {
		end(t, begin(t, name, limits), 0)
	}
	wantKept(t, "a4 a5 c1 d1")
}

func TestTheSizeCountsALinkedFileOnce(t *testing.T) {
	t.Setenv(dirVariable, t.TempDir())
	limits := Limits{PerSource: 10, Runs: 10, Bytes: 100_000}
	first, second := begin(t, "a1", limits), begin(t, "a2", limits)
	end(t, first, 60_000)
	check(t, os.Link(filepath.Join(first.Dir, "data"), filepath.Join(second.Dir, "reused")))
	end(t, second, 0)
	wantKept(t, "a1 a2")
	if !end(t, begin(t, "b1", limits), 200_000) {
		t.Error("a run above the limit was not reported")
	}
	wantKept(t, "a1 a2 b1")
	end(t, begin(t, "c1", limits), 60_000)
	wantKept(t, "c1")
	end(t, begin(t, "d1", limits), 0)
	end(t, begin(t, "c2", limits), 60_000)
	end(t, begin(t, "c3", limits), 60_000)
	wantKept(t, "d1 c3")
}

func TestARunOfANewerFormatIsLeftAlone(t *testing.T) {
	t.Setenv(dirVariable, t.TempDir())
	limits := Limits{PerSource: 1, Runs: 1, Bytes: 1 << 20}
	newer := begin(t, "a1", limits)
	newer.Format++
	end(t, newer, 0)
	next := begin(t, "a2", limits)
	if earlier := next.Earlier(); len(earlier) > 0 {
		t.Errorf("it would resume %v", earlier)
	}
	end(t, next, 0)
	wantKept(t, "a1 a2")
}

func TestANameMeansWhatItMeansToTheServer(t *testing.T) {
	now := timestamppb.Now()
	older, newer := &landfallv1.Workflow{CreatedAt: &timestamppb.Timestamp{Seconds: 1}}, &landfallv1.Workflow{CreatedAt: &timestamppb.Timestamp{Seconds: now.Seconds + 1}}
	down, lacks := status.Error(codes.Unavailable, "refused"), status.Error(codes.NotFound, "none")
	for title, c := range map[string]struct {
		name         string
		fixed        bool
		said         answer
		local, noted bool
	}{
		"a generated name with no server":       {"run", false, answer{err: down, noServer: true}, true, false},
		"a generated name, the server down":     {"run", false, answer{err: down}, true, false},
		"a generated name that it has too":      {"run", false, answer{workflow: older}, false, true},
		"a fixed name with no server":           {"run", true, answer{err: down, noServer: true}, true, true},
		"a fixed name, the server down":         {"run", true, answer{err: down}, false, true},
		"a fixed name that it lacks":            {"run", true, answer{err: lacks}, true, true},
		"the latest with no server":             {"@latest", false, answer{err: down, noServer: true}, true, true},
		"the latest, the server down":           {"@latest", false, answer{err: down}, false, true},
		"the latest, when the server's is old":  {"@latest", false, answer{workflow: older}, false, true},
		"the latest, when the server's is last": {"@latest", false, answer{workflow: newer}, false, false},
	} {
		run := &Run{record: record{Origin: Origin{FixedName: c.fixed}}, Workflow: &landfallv1.Workflow{Name: "run", Uid: "uid", CreatedAt: now}}
		if local, note := choose(run, c.name, c.said); local != c.local || (note != "") != c.noted {
			t.Errorf("%s: local is %t, with the note %q", title, local, note)
		}
	}
}
