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
	view := &Workflow{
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
	view.describe(run)
	if run.GetFinishedAt() != nil {
		view.Status.Conditions = []Condition{condition("Completed", true)}
	}
	if warnings := run.GetWarnings(); len(warnings) > 0 {
		warning := Condition{Type: "SpecWarning", Status: metav1.ConditionTrue, Message: strings.Join(warnings, "; ")}
		view.Status.Conditions = append(view.Status.Conditions, warning)
	}
	return view
}

// New gives a whole workflow, from what the API returns with all its pages joined. Nodes may come in any order.
func New(whole *landfallv1.GetWorkflowResponse) (*Workflow, error) {
	run, nodes := whole.GetWorkflow(), whole.GetNodes()
	view := Summary(run)
	var declared spec.Workflow
	err := cmp.Or(json.Unmarshal([]byte(whole.GetManifest()), &declared), json.Unmarshal([]byte(cmp.Or(whole.GetMergedSpec(), "null")), &view.Status.StoredSpec))
	if err != nil {
		return nil, fmt.Errorf("read the manifest of workflow %s: %w", run.GetName(), err)
	}
	view.ObjectMeta, view.Spec = declared.ObjectMeta, declared.Spec
	view.describe(run)
	view.Status.Outputs, view.Status.Locks = valuesOf(whole.GetOutputs()), locksOf(run, whole.GetLocks())
	view.Status.VolumeClaims, view.Status.Repository = volumesOf(whole.GetVolumeClaims()), repositoryOf(run, whole.GetArtifactRepository())
	view.Status.StoredTemplates = templatesOf(whole.GetCalledTemplates())
	nodes, abridged := withoutRepeats(nodes)
	if abridged {
		view.Status.Conditions = append(view.Status.Conditions, repeatsLeftOut)
	}
	if len(nodes) > 0 {
		view.Status.Nodes = newGraph(nodes).view(run.GetName())
		podRunning := condition("PodRunning", slices.ContainsFunc(nodes, isRunningPod))
		view.Status.Conditions = slices.Insert(view.Status.Conditions, 0, podRunning)
	}
	return view, nil
}

// describe sets the fields that the run knows better than its manifest does.
func (w *Workflow) describe(run *landfallv1.Workflow) {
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
	view := &spec.Outputs{Result: values.Result}
	if values.ExitCode != nil {
		view.ExitCode = new(strconv.FormatInt(values.GetExitCode(), 10))
	}
	for _, parameter := range values.GetParameters() {
		view.Parameters = append(view.Parameters,
			spec.Parameter{Name: parameter.GetName(), Value: new(spec.Text(parameter.GetValue()))})
	}
	for _, value := range values.GetArtifacts() {
		var artifact spec.Artifact
		_ = json.Unmarshal([]byte(value.GetDefinition()), &artifact) // its name is worth showing in any case
		artifact.Name = value.GetName()
		view.Artifacts = append(view.Artifacts, artifact)
	}
	return view
}
