package orchestrator_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func TestOneOfSeveralEditsOfARevisionIsSaved(t *testing.T) {
	f := newFixture(t)
	for _, scope := range []string{namespace, ""} {
		f.save(stored(scope, "name: a", "original"))
		read, err := f.client().Template(t.Context(), scope, "a", 0)
		f.check(err)
		edit := func(editor int, dryRun bool) codes.Code {
			_, err := f.client().Templates().SaveTemplate(t.Context(), &landfallv1.SaveTemplateRequest{
				Namespace: scope, Manifest: strings.Replace(read.Manifest, "original", fmt.Sprint("edit-", editor), 1), DryRun: dryRun,
			})
			return status.Code(err)
		}
		got := make([]codes.Code, 4)
		var editors sync.WaitGroup
		for i := range got {
			editors.Go(func() { got[i] = edit(i, false) })
		}
		editors.Wait()
		if want := []codes.Code{codes.OK, codes.Aborted, codes.Aborted, codes.Aborted}; !slices.Equal(slices.Sorted(slices.Values(got)), want) {
			t.Fatalf("in %q, got %v, want %v in any order", scope, got, want)
		}
		if repeat, check := edit(slices.Index(got, codes.OK), false), edit(len(got), true); repeat != codes.OK || check != codes.Aborted {
			t.Errorf("in %q, the repeat of the saved edit gave %v, and the check of another %v", scope, repeat, check)
		}
		history, err := f.client().TemplateHistory(t.Context(), scope, "a")
		f.wantTemplates(history, err, scope+"/a@2 "+scope+"/a@1")
	}
}

func TestWhichResourceVersionsAnUpdateMayCarry(t *testing.T) {
	f := newFixture(t)
	// There is nothing to overwrite yet.
	if saved := f.save(stored(namespace, `name: a, resourceVersion: "7"`, "first")); !strings.Contains(saved.Manifest, `"resourceVersion":"1"`) {
		t.Errorf("got %s", saved.Manifest)
	}
	f.check(f.deleteTemplate(namespace, "a"))
	f.save(stored(namespace, "name: a", "anew"))
	for i, c := range []struct {
		metadata string
		want     codes.Code
	}{
		{`resourceVersion: "1"`, codes.Aborted}, // of the deleted one
		{`resourceVersion: "9"`, codes.Aborted},
		{`resourceVersion: 2`, codes.OK},
		{`resourceVersion: "1", uid: of-a-cluster`, codes.OK},
		{`generation: 1`, codes.OK},
	} {
		_, err := f.client().Templates().SaveTemplate(t.Context(), stored(namespace, "name: a, "+c.metadata, fmt.Sprint("edit-", i)))
		if status.Code(err) != c.want {
			t.Errorf("with %s, got %v, want %v", c.metadata, err, c.want)
		}
	}
}
