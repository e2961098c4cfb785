package argojson

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Summary gives a workflow's metadata and status, with no templates, nodes or outputs.
func Summary(run *landfallv1.Workflow) *Workflow {
	object := &Workflow{
		TypeMeta: metav1.TypeMeta{APIVersion: spec.APIVersion, Kind: spec.KindWorkflow},
		Status: Status{
			Phase:      Phase(run.GetPhase()),
			Message:    run.GetMessage(),
			StartedAt:  timeOf(run.GetStartedAt()),
			FinishedAt: timeOf(run.GetFinishedAt()),
			Progress:   Progress(run.GetProgress()),

			ResourcesDuration: run.GetResourceSeconds(),
			EstimatedDuration: run.GetEstimatedDuration().GetSeconds(),
		},
	}
	object.setFromRun(run)
	if run.GetFinishedAt() != nil {
		object.Status.Conditions = []Condition{condition("Completed", true)}
	}
	if warnings := run.GetWarnings(); len(warnings) > 0 {
		warning := Condition{Type: "SpecWarning", Status: metav1.ConditionTrue, Message: strings.Join(warnings, "; ")}
		object.Status.Conditions = append(object.Status.Conditions, warning)
	}
	return object
}

// New gives a whole workflow, from what the API returns with all its pages joined. Nodes may come in any order.
func New(whole *landfallv1.GetWorkflowResponse) (*Workflow, error) {
	run, nodes := whole.GetWorkflow(), whole.GetNodes()
	object := Summary(run)
	var declared spec.Workflow
	err := cmp.Or(json.Unmarshal([]byte(whole.GetManifest()), &declared), json.Unmarshal([]byte(cmp.Or(whole.GetMergedSpec(), "null")), &object.Status.StoredSpec))
	if err != nil {
		return nil, fmt.Errorf("read the manifest of workflow %s: %w", run.GetName(), err)
	}
	object.ObjectMeta, object.Spec = declared.ObjectMeta, declared.Spec
	object.setFromRun(run)
	object.Status.Outputs, object.Status.Locks = valuesOf(whole.GetOutputs()), locksOf(run, whole.GetLocks())
	object.Status.VolumeClaims, object.Status.Repository = volumesOf(whole.GetVolumeClaims()), repositoryOf(run, whole.GetArtifactRepository())
	object.Status.StoredTemplates = templatesOf(whole.GetCalledTemplates())
	nodes, abridged := withoutRepeats(nodes)
	if abridged {
		object.Status.Conditions = append(object.Status.Conditions, repeatsLeftOut)
	}
	if len(nodes) > 0 {
		object.Status.Nodes = newGraph(nodes).nodes(run.GetName())
		podRunning := condition("PodRunning", slices.ContainsFunc(nodes, isRunningPod))
		object.Status.Conditions = slices.Insert(object.Status.Conditions, 0, podRunning)
	}
	return object, nil
}

// setFromRun sets the fields that the run knows better than its manifest does.
func (w *Workflow) setFromRun(run *landfallv1.Workflow) {
	w.Name, w.Namespace, w.UID = run.GetName(), run.GetNamespace(), types.UID(run.GetUid())
	w.Labels, w.Annotations = run.GetLabels(), run.GetAnnotations()
	w.ResourceVersion = strconv.FormatInt(run.GetRevision(), 10)
	w.CreationTimestamp = timeOf(run.GetCreatedAt())
	w.Spec.Shutdown = cmp.Or(shutdownNames[run.GetShutdown()], w.Spec.Shutdown)
	if w.Spec.Suspend = nil; run.GetSuspended() {
		w.Spec.Suspend = new(true)
	}
	if priority := run.GetPriority(); priority != 0 {
		w.Spec.Priority = &priority
	}
}

func isRunningPod(node *landfallv1.Node) bool {
	return node.GetType() == landfallv1.NodeType_NODE_TYPE_POD && node.GetPhase() == landfallv1.Phase_PHASE_RUNNING
}

func condition(name string, holds bool) Condition {
	if holds {
		return Condition{Type: name, Status: metav1.ConditionTrue}
	}
	return Condition{Type: name, Status: metav1.ConditionFalse}
}

func timeOf(stamp *timestamppb.Timestamp) metav1.Time {
	if stamp == nil {
		return metav1.Time{}
	}
	return metav1.NewTime(stamp.AsTime())
}

func valuesOf(values *landfallv1.Values) *spec.Outputs {
	if values == nil || len(values.GetParameters())+len(values.GetArtifacts()) == 0 && values.Result == nil && values.ExitCode == nil {
		return nil
	}
	object := &spec.Outputs{Result: values.Result}
	if values.ExitCode != nil {
		object.ExitCode = new(strconv.FormatInt(values.GetExitCode(), 10))
	}
	for _, parameter := range values.GetParameters() {
		object.Parameters = append(object.Parameters,
			spec.Parameter{Name: parameter.GetName(), Value: new(spec.Text(parameter.GetValue()))})
	}
	for _, value := range values.GetArtifacts() {
		var artifact spec.Artifact
		_ = json.Unmarshal([]byte(value.GetDefinition()), &artifact) // its name is worth showing in any case
		artifact.Name = value.GetName()
		object.Artifacts = append(object.Artifacts, artifact)
	}
	return object
}
