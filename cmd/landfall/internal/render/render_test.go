package render

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/mattn/go-runewidth"
	"google.golang.org/protobuf/types/known/timestamppb"
	"sigs.k8s.io/yaml"

	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const (
	pod       = landfallv1.NodeType_NODE_TYPE_POD
	running   = landfallv1.Phase_PHASE_RUNNING
	succeeded = landfallv1.Phase_PHASE_SUCCEEDED
	failed    = landfallv1.Phase_PHASE_FAILED
)

func add(nodes client.Nodes, parent, id string, kind landfallv1.NodeType, phase landfallv1.Phase, message string) {
	nodes[id] = &landfallv1.Node{
		Id: id, Name: "wf." + id, DisplayName: id, ParentId: parent, Type: kind, Phase: phase, Message: message, Sequence: int64(len(nodes)),
	}
	if client.Ended(phase) {
		nodes[id].FinishedAt = timestamppb.Now()
	}
}

func failedRun() client.Nodes {
	nodes := client.Nodes{}
	add(nodes, "", "wf", landfallv1.NodeType_NODE_TYPE_STEPS, failed, "")
	add(nodes, "wf", "[0]", landfallv1.NodeType_NODE_TYPE_STEP_GROUP, succeeded, "")
	add(nodes, "[0]", "出港", pod, failed, "put up with")
	add(nodes, "wf", "[1]", landfallv1.NodeType_NODE_TYPE_STEP_GROUP, failed, "")
	add(nodes, "[1]", "b", landfallv1.NodeType_NODE_TYPE_RETRY, failed, "")
	add(nodes, "b", "b(0)", pod, failed, "first")
	add(nodes, "b", "b(1)", pod, failed, "second")
	add(nodes, "[1]", "c", pod, succeeded, "")
	return nodes
}

func TestTreeAlignsWideCharactersAndLeavesOutGroups(t *testing.T) {
	want := `
STEP        DURATION  MESSAGE
✖ wf
├─✖ 出港              put up with
├─✖ b
│ ├─✖ b(0)            first
│ └─✖ b(1)            second
└─✔ c
`
	if diff := cmp.Diff(want, Tree{brief: true}.Nodes(failedRun(), time.Now())); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestFailureNamesOnlyTheStepAtFault(t *testing.T) {
	got := Failure(&landfallv1.Workflow{Name: "wf", Phase: failed, Message: "a step failed"}, failedRun())
	if want := "workflow wf Failed: a step failed\nstep b(1) Failed: second"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLiveTreeFitsTheScreenAndKeepsWhatRuns(t *testing.T) {
	nodes := client.Nodes{}
	add(nodes, "", "wf", landfallv1.NodeType_NODE_TYPE_DAG, running, "")
	for i := range 100 {
		add(nodes, "wf", fmt.Sprint("task", i), pod, succeeded, strings.Repeat("長", 50))
	}
	nodes["task50"].Phase = running
	for height := 1; height <= 110; height++ {
		live := &liveDisplay{workflow: &landfallv1.Workflow{}, nodes: nodes, size: func() (int, int) { return 60, height }}
		frame := live.frame(time.Now())
		if lines := strings.Count(frame, "\n"); lines >= height || height > 6 && !strings.Contains(frame, "● task50") {
			t.Fatalf("on %d lines:\n%s", height, frame)
		}
		for line := range strings.Lines(frame) {
			if runewidth.StringWidth(line) >= 60 {
				t.Fatalf("too wide: %q", line)
			}
		}
	}
}

func TestLiveErasesItsTreeBeforeLogs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var screen strings.Builder
		live := newLiveDisplay(&screen, Tree{}, func() (int, int) { return 80, 24 })
		live.Update(client.Update{Workflow: &landfallv1.Workflow{Name: "wf", Phase: running}})
		time.Sleep(time.Second)
		live.Log(&landfallv1.LogLine{PodName: "p", Container: spec.MainContainer, Text: "hello"})
		live.Update(client.Update{Workflow: &landfallv1.Workflow{Name: "wf", Phase: succeeded}})
		live.Close()
		if want := "\nwf Running\n\r\x1b[2A\x1b[Jp: hello\n\nwf Succeeded\n"; screen.String() != want {
			t.Errorf("got %q, want %q", screen.String(), want)
		}
	})
}

func TestUsersTextCannotDriveTheTerminal(t *testing.T) {
	const text = "a\x1b]0;title\a\x1b[2J\r\u009b\x7fz"
	workflow := &landfallv1.Workflow{Name: text, Namespace: text, Message: text, Phase: failed}
	nodes := client.Nodes{}
	add(nodes, "", text, pod, failed, text)
	var plain, asJSON, asYAML strings.Builder
	newPlainDisplay(&plain, Tree{}).Update(client.Update{Workflow: workflow, Changed: nodes.InOrder()})
	object, now := argojson.Summary(workflow), time.Now()
	if JSON(&asJSON, object) != nil || YAML(&asYAML, object) != nil {
		t.Fatal("could not encode")
	}
	for name, shown := range map[string]string{
		"tree": Tree{}.Nodes(nodes, now), "details": Details(workflow, object, now), "headline": Headline(workflow, now),
		"list": Listing{Namespaces: true}.Workflows([]*landfallv1.Workflow{workflow}, now), "failure": Failure(workflow, nodes),
		"plain": plain.String(), "json": asJSON.String(), "yaml": asYAML.String(),
		"problems": Problems(spec.Problems{{File: text, Message: text}}, Style{}),
		"log":      LogFormat{Style: Style{Terminal: true}}.Line(&landfallv1.LogLine{PodName: text, Text: text}),
	} {
		if strings.ContainsAny(shown, "\x1b\a\r\u009b\x7f") || !strings.Contains(shown, "title") {
			t.Errorf("%s: %q", name, shown)
		}
	}
}

func TestLogsKeepTheirColoursOnlyWhereWanted(t *testing.T) {
	const text = "\x1b[31mred\t\x1b[H"
	for style, want := range map[Style]string{
		{}:                            text,
		{Terminal: true}:              "red\t\\x1b[H",
		{Terminal: true, Color: true}: "\x1b[31mred\t\\x1b[H" + reset,
	} {
		if _, got, _ := strings.Cut(LogFormat{Style: style}.Line(&landfallv1.LogLine{Text: text}), " "); got != want {
			t.Errorf("%+v: got %q, want %q", style, got, want)
		}
	}
}

func TestYAMLKeepsTextAndNumbersAsTheyAre(t *testing.T) {
	for _, text := range []string{"", "yes", "N", "012", "2.10", "1:30", "null", "~", "2026-01-02", "a\nb\n", "\ta\n", "\n a", "a\u2028b\n", "<<", "- x"} {
		var out strings.Builder
		var back argojson.Workflow
		if err := YAML(&out, &argojson.Workflow{Status: argojson.Status{Message: text}}); err != nil {
			t.Fatal(err)
		}
		if err := yaml.Unmarshal([]byte(out.String()), &back); err != nil || back.Status.Message != text {
			t.Errorf("%q came back as %q (%v) from:\n%s", text, back.Status.Message, err, &out)
		}
	}
	var object argojson.Workflow
	var out strings.Builder
	if err := json.Unmarshal([]byte(`{"spec":{"templates":[{"steps":[[{"withItems":[2.10,12345678901234567890123]}]]}]}}`), &object); err != nil {
		t.Fatal(err)
	}
	if err := YAML(&out, &object); err != nil || !strings.Contains(out.String(), "- 2.10\n") || !strings.Contains(out.String(), "- 12345678901234567890123\n") {
		t.Errorf("%v:\n%s", err, &out)
	}
}

func TestAListingShowsTheColumnsThatItIsAskedFor(t *testing.T) {
	for listing, want := range map[Listing]string{
		{}:                            "NAME  AGE\nwf    1s\n",
		{Namespaces: true}:            "NAMESPACE  NAME  AGE\ndata       wf    1s\n",
		{Wide: true, NoHeaders: true}: "wf  7  1s\n",
	} {
		rows := [][]line{cells("NAMESPACE", "NAME", "UID", "AGE"), cells("data", "wf", "7", "1s")}
		if got := listing.text(rows, "UID"); got != want {
			t.Errorf("%+v: got %q, want %q", listing, got, want)
		}
	}
}

func TestOnlyASlowLookupIsShown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wait := &landfallv1.Wait{Reason: landfallv1.WaitReason_WAIT_REASON_LOOKUP, Message: "it needs the ConfigMap a", Since: timestamppb.Now()}
		early := waitMessage(wait)
		time.Sleep(slowLookup)
		if late := waitMessage(wait); early != "" || late != wait.Message {
			t.Errorf("it shows %q, and later %q", early, late)
		}
	})
}
