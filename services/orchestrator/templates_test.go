package orchestrator_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"

	"github.com/landfall-workflows/landfall/pkg/api/identity"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// stored is a template whose "pod" runs the image, and whose "main" runs that twice. An empty scope is the cluster.
func stored(scope, metadata, image string) *landfallv1.SaveTemplateRequest {
	kind := spec.WorkflowTemplateRef{ClusterScope: scope == ""}.Kind()
	return &landfallv1.SaveTemplateRequest{Namespace: scope, Manifest: fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: %s, metadata: {%s},
  spec: {entrypoint: main, templates: [{name: pod, container: {image: %q, command: [sh]}},
  {name: main, steps: [[{name: a, template: pod}], [{name: b, template: pod}]]}]}}`, kind, metadata, image)}
}

func (f *fixture) client() *client.Client { return client.New(f.conn) }

func (f *fixture) save(request *landfallv1.SaveTemplateRequest) *landfallv1.SaveTemplateResponse {
	f.t.Helper()
	response, err := f.client().Templates().SaveTemplate(f.t.Context(), request)
	f.check(err)
	return response
}

func (f *fixture) deleteTemplate(scope, name string) error {
	_, err := f.client().Templates().DeleteTemplate(f.t.Context(), &landfallv1.DeleteTemplateRequest{Namespace: scope, Name: name})
	return err
}

func (f *fixture) wantTemplates(got []*landfallv1.Template, err error, want string) {
	f.t.Helper()
	f.check(err)
	var names []string
	for _, template := range got {
		names = append(names, fmt.Sprintf("%s/%s@%d", template.Namespace, template.Name, template.Revision))
	}
	if strings.Join(names, " ") != want {
		f.t.Errorf("got %v, want %s", names, want)
	}
}

func TestEachChangeOfATemplateIsARevisionWhoseNumberIsNeverReused(t *testing.T) {
	f := newFixture(t)
	f.save(stored(namespace, "name: a", "first"))
	f.save(stored(namespace, "name: a", "second"))
	if !f.save(stored(namespace, "name: a", "second")).Unchanged {
		t.Error("the same manifest made a revision")
	}
	history, err := f.client().TemplateHistory(t.Context(), namespace, "a")
	f.wantTemplates(history, err, "team/a@2 team/a@1")
	for revision, image := range []string{"second", "first", "second"} {
		got, err := f.client().Template(t.Context(), namespace, "a", int64(revision))
		if err != nil || !strings.Contains(got.Manifest, image) {
			t.Errorf("revision %d is %v (%v), want the image %s", revision, got, err, image)
		}
	}

	f.check(f.deleteTemplate(namespace, "a"))
	f.wantCode(f.deleteTemplate(namespace, "a"), codes.NotFound)
	_, err = f.client().Template(t.Context(), namespace, "a", 1)
	f.wantCode(err, codes.NotFound)
	f.save(stored(namespace, "name: a", "second"))
	history, err = f.client().TemplateHistory(t.Context(), namespace, "a")
	f.wantTemplates(history, err, "team/a@3")
}

func TestSavesAtOnceEachGetARevisionOfTheirOwn(t *testing.T) {
	f := newFixture(t)
	numbers := make([]int64, 6)
	var saves errgroup.Group
	for i := range numbers {
		saves.Go(func() error {
			saved, err := f.client().Templates().SaveTemplate(t.Context(), stored("", "name: a", fmt.Sprint("image", i)))
			numbers[i] = saved.GetTemplate().GetRevision()
			return err
		})
	}
	f.check(saves.Wait())
	if slices.Sort(numbers); !slices.Equal(numbers, []int64{1, 2, 3, 4, 5, 6}) {
		t.Errorf("got the revisions %v", numbers)
	}
	page, err := f.client().Templates().ListTemplateRevisions(t.Context(), &landfallv1.ListTemplateRevisionsRequest{Name: "a", PageSize: 2})
	f.check(err)
	page, err = f.client().Templates().ListTemplateRevisions(t.Context(),
		&landfallv1.ListTemplateRevisionsRequest{Name: "a", PageSize: 2, PageToken: page.NextPageToken})
	f.wantTemplates(page.GetRevisions(), err, "/a@4 /a@3")
}

func TestASaveIsRefusedWithItsReason(t *testing.T) {
	f := newFixture(t)
	f.save(stored(namespace, "name: taken", "sh"))
	as := func(mode landfallv1.SaveMode, request *landfallv1.SaveTemplateRequest) *landfallv1.SaveTemplateRequest {
		request.Mode = mode
		return request
	}
	for request, want := range map[*landfallv1.SaveTemplateRequest]codes.Code{
		as(landfallv1.SaveMode_SAVE_MODE_CREATE, stored(namespace, "name: taken", "sh")):      codes.AlreadyExists,
		as(landfallv1.SaveMode_SAVE_MODE_UPDATE, stored("other", "name: taken", "sh")):        codes.NotFound,
		as(landfallv1.SaveMode_SAVE_MODE_UPDATE, stored(namespace, "generateName: a-", "sh")): codes.InvalidArgument,
		stored(namespace, "name: a-", "sh"):                                                   codes.InvalidArgument,
		stored(namespace, "name: a, namespace: other", "sh"):                                  codes.InvalidArgument,
		{Manifest: stored(namespace, "name: a", "sh").Manifest}:                               codes.InvalidArgument,
	} {
		_, err := f.client().Templates().SaveTemplate(t.Context(), request)
		f.wantCode(err, want)
	}
	_, err := f.client().Template(t.Context(), namespace, "no\x00name", 0)
	f.wantCode(err, codes.NotFound)
}

func TestTemplatesAreListedByScopeAndLabelInPages(t *testing.T) {
	f := newFixture(t)
	for _, request := range []*landfallv1.SaveTemplateRequest{
		stored(namespace, "name: c, labels: {team: data}", "sh"), stored(namespace, "name: b", "sh"), stored(namespace, "name: b", "bash"),
		stored(namespace, "name: gone", "sh"), stored("other", "name: a, labels: {team: data}", "sh"), stored("", "name: b", "sh"),
	} {
		f.save(request)
	}
	f.check(f.deleteTemplate(namespace, "gone"))
	for want, request := range map[string]*landfallv1.ListTemplatesRequest{
		"team/b@2 team/c@1":  {Namespace: namespace, PageSize: 1},
		"/b@1":               {},
		"other/a@1 team/c@1": {AllNamespaces: true, LabelSelector: "team=data", PageSize: 1},
	} {
		found, err := f.client().ListTemplates(t.Context(), request)
		f.wantTemplates(found, err, want)
	}
}

func instance(name, template string) string {
	return fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Workflow, metadata: {name: %s}, spec: {workflowTemplateRef: {name: %s}}}`, name, template)
}

func TestAWorkflowCannotUseAnotherNamespacesTemplate(t *testing.T) {
	f := newFixture(t)
	f.save(stored("other", "name: a", "sh"))
	f.save(stored("", "name: a", "sh"))
	_, err := f.SubmitWorkflow(t.Context(), &landfallv1.SubmitWorkflowRequest{Namespace: namespace, Manifest: instance("w", "a")})
	if !strings.Contains(client.Refusal(err).Error(), `there is no WorkflowTemplate "a"`) {
		t.Errorf("got %v", err)
	}
}

func TestARepeatedSubmissionIsAnsweredAfterItsTemplateHasGone(t *testing.T) {
	f := newFixture(t)
	f.save(stored(namespace, "name: a", "sh"))
	request := &landfallv1.SubmitWorkflowRequest{Namespace: namespace, Manifest: instance("w", "a"), IdempotencyKey: "key"}
	first, err := f.SubmitWorkflow(t.Context(), request)
	f.check(err)
	f.check(f.deleteTemplate(namespace, "a"))
	if again, err := f.SubmitWorkflow(t.Context(), request); err != nil || again.Workflow.Uid != first.Workflow.Uid {
		t.Errorf("got %v (%v), want %v", again, err, first)
	}
}

func (f *fixture) runImage(want string) {
	f.t.Helper()
	order := f.launch()
	if !strings.Contains(order.GetLaunch().String(), want) {
		f.t.Fatalf("got %v, want the image %s", order, want)
	}
	f.succeed(order)
}

func TestEditingOrDeletingATemplateDoesNotReachItsRuns(t *testing.T) {
	borrower := manifest("name: w", "", `{name: main, steps: [[{name: a, templateRef: {name: a, template: pod}}], [{name: b, templateRef: {name: a, template: pod}}]]}`)
	for name, workflow := range map[string]string{"workflowTemplateRef": instance("w", "a"), "templateRef": borrower} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.save(stored(namespace, "name: a", "image-as-submitted"))
			f.submit(workflow)
			first := f.launch()
			f.save(stored(namespace, "name: a", "image-as-edited"))
			f.check(f.deleteTemplate(namespace, "a"))
			f.restart()
			f.succeed(first)
			f.runImage("image-as-submitted")
			if used := f.wantEnd("w", landfallv1.Phase_PHASE_SUCCEEDED).Templates; len(used) != 1 || used[0].Name != "a" || used[0].Revision != 1 {
				t.Errorf("it records the revisions %v", used)
			}
		})
	}
}

func TestWorkflowDefaultsFillWhatAWorkflowLeavesOpen(t *testing.T) {
	f := newFixture(t)
	f.config.WorkflowDefaults = &spec.Workflow{}
	f.check(json.Unmarshal([]byte(`{"metadata": {"labels": {"team": "data"}},
		"spec": {"priority": 7, "templateDefaults": {"container": {"image": "image-by-default"}}}}`), f.config.WorkflowDefaults))
	f.restart()
	if workflow := f.submit(manifest("name: w", "", "{name: main, container: {command: [sh]}}")); workflow.Labels["team"] != "data" || workflow.Priority != 7 {
		t.Errorf("got %v", workflow)
	}
	f.runImage("image-by-default")
}

func TestAnEditKeepsTheOriginOfTheRevisionThatItReplaces(t *testing.T) {
	f := newFixture(t)
	const saves = 30
	var group errgroup.Group
	for _, user := range []string{identity.Intake, "ann", "bob"} {
		group.Go(func() (err error) {
			for i := 0; i < saves && err == nil; i++ {
				metadata := fmt.Sprintf(`name: a, labels: {by: %s, %s: "%d"}`, user, spec.LabelObjectUID, i)
				_, err = f.client().Templates().SaveTemplate(f.as(user, ""), stored(namespace, metadata, fmt.Sprint("image", i)))
			}
			return err
		})
	}
	f.check(group.Wait())
	history, err := f.client().TemplateHistory(t.Context(), namespace, "a")
	if len(history) != 3*saves {
		t.Fatalf("got %d revisions (error: %v)", len(history), err)
	}
	origin := ""
	for _, revision := range slices.Backward(history) {
		if got := revision.Labels[spec.LabelObjectUID]; revision.Labels["by"] == identity.Intake {
			origin = got
		} else if got != origin {
			t.Fatalf("revision %d has the origin %q, and replaced one with %q", revision.Revision, got, origin)
		}
	}
}
