package prepare_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/lookup"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/prepare"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree/treetest"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/variables"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/repository"
)

// resolve answers lookups from the values of ConfigMaps, by their names.
func resolve(t *testing.T, workflowSpec string, configMaps map[string]string) (run *orchestratorv1.RunRecord, asked []string, err error) {
	run, nodes := treetest.New(t, workflowSpec)
	err = prepare.Resolve(run, nodes.Library, repository.Repository{}, variables.New(run, nodes, treetest.Now, nil).Global(), func(q *orchestratorv1.Question) (string, error) {
		name := q.GetCluster().GetConfigMapKey().Name
		if asked = append(asked, name); configMaps[name] == "" {
			return "", lookup.ErrAbsent
		}
		return configMaps[name], nil
	})
	return run, asked, err
}

func TestLabelsSeeParametersFromConfigMaps(t *testing.T) {
	const workflow = `{arguments: {parameters: [{name: p, valueFrom: {configMapKeyRef: {name: c, key: k}}}]},
  workflowMetadata: {labels: {a: "{{workflow.parameters.p}}"}, labelsFrom: {b: {expression: "workflow.labels.a + '2'"}}}}`
	run, asked, err := resolve(t, workflow, map[string]string{"c": "v"})
	if got := fmt.Sprint(run.Workflow.Labels, asked, err); got != "map[a:v b:v2] [c] <nil>" {
		t.Error(got)
	}
	if _, _, err := resolve(t, workflow, map[string]string{"c": "not a label"}); err == nil {
		t.Error("an invalid label was set")
	}
}

func TestOnlyARepositoryThatIsNamedMustExist(t *testing.T) {
	if run, asked, err := resolve(t, `archiveLogs: true`, nil); err != nil || len(asked) != 1 || run.RepositorySource != nil {
		t.Errorf("it asked for %v, and got %v", asked, err)
	}
	const named = `artifactRepositoryRef: {configMap: mine}`
	if _, _, err := resolve(t, named, nil); !errors.Is(err, lookup.ErrAbsent) {
		t.Errorf("got %v", err)
	}
	if run, _, err := resolve(t, named, map[string]string{"mine": "s3: {bucket: b, endpoint: e}"}); err != nil || run.RepositorySource.GetName() != "mine" {
		t.Errorf("got %s, %v", run.Repository, err)
	}
}

func TestProvisionKeepsItsQuestionAsTimePasses(t *testing.T) {
	run, nodes := treetest.New(t, `volumeClaimTemplates: [{metadata: {name: data, annotations: {age: "{{workflow.duration}}"}}}]`)
	run.Workflow.StartedAt = timestamppb.New(treetest.Now)
	for _, now := range []time.Time{treetest.Now, treetest.Now.Add(time.Minute)} {
		err := prepare.Provision(run, nodes.Library.Spec, variables.New(run, nodes, now, nil).Global(), func(q *orchestratorv1.Question) (string, error) {
			value, _, err := lookup.Get(&run.LookupList, q, now)
			return value, err
		})
		if !errors.Is(err, lookup.ErrPending) || len(run.LookupList.Lookups) != 1 {
			t.Errorf("got %v, with %v", err, run.LookupList)
		}
	}
}
