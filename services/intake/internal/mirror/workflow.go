package mirror

import (
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// The sizes of a whole object up to which it holds nodes, and outputs. etcd takes 1.5 MiB.
const (
	roomForNodes   = 512 << 10
	roomForOutputs = 1 << 20
)

// Phase is the one that an object shows.
func Phase(object *unstructured.Unstructured) string {
	phase, _, _ := unstructured.NestedString(object.Object, "status", "phase")
	return phase
}

// Message is the one that an object shows.
func Message(object *unstructured.Unstructured) string {
	message, _, _ := unstructured.NestedString(object.Object, "status", "message")
	return message
}

// Ended reports whether an object shows an end.
func Ended(object *unstructured.Unstructured) bool {
	return Phase(object) != "Pending" && Phase(object) != "Running"
}

// Run shows as much of a run as fits, from the API's first page of it.
func Run(object *unstructured.Unstructured, page *landfallv1.GetWorkflowResponse) error {
	run, whole := page.GetWorkflow(), page.GetNextPageToken() == ""
	if !whole {
		page = &landfallv1.GetWorkflowResponse{
			Workflow: run, Manifest: page.GetManifest(), Outputs: page.GetOutputs(), Locks: page.GetLocks(),
			VolumeClaims: page.GetVolumeClaims(), ArtifactRepository: page.GetArtifactRepository(),
		}
	}
	view, err := argojson.New(page)
	if err != nil {
		return err
	}
	delete(object.Object, "status")
	status, used := view.Status, len(encode(object.Object))
	if !whole || used+len(encode(status)) > roomForNodes {
		status.Nodes, status.StoredSpec, status.StoredTemplates = nil, nil, nil
		note := abridged("the nodes do not fit here")
		if used+len(encode(status)) > roomForOutputs {
			status.Outputs, note = nil, abridged("the nodes and outputs do not fit here")
		}
		status.Conditions = append(status.Conditions, note)
	}
	return show(object, status, run.GetLabels())
}

// Summary shows a run without its nodes and outputs, and says why.
func Summary(object *unstructured.Unstructured, run *landfallv1.Workflow, reason string) error {
	status := argojson.Summary(run).Status
	status.Conditions = append(status.Conditions, abridged(truncate(reason)))
	return show(object, status, run.GetLabels())
}

func abridged(reason string) argojson.Condition {
	return trueCondition("Abridged", reason+"; `landfall get` shows all")
}

// Pending shows that an object is about to be submitted.
func Pending(object *unstructured.Unstructured, message string) error {
	return show(object, argojson.Status{Phase: "Pending", Message: message}, nil)
}

// Error ends an object that has no run.
func Error(object *unstructured.Unstructured, message string, now time.Time) error {
	return show(object, argojson.Status{
		Phase: "Error", Message: message, StartedAt: object.GetCreationTimestamp(), FinishedAt: metav1.NewTime(now),
		Conditions: []argojson.Condition{trueCondition("Completed", "")},
	}, nil)
}

// show also gives the object the labels that the run has gained, and those by which Argo's users select.
func show(object *unstructured.Unstructured, status argojson.Status, runLabels map[string]string) error {
	gained := crd.WithoutBookkeeping(spec.WithoutIdentity(runLabels))
	state := labels.Set{spec.LabelPhase: status.Phase, spec.LabelCompleted: strconv.FormatBool(!status.FinishedAt.IsZero())}
	object.SetLabels(labels.Merge(labels.Merge(gained, object.GetLabels()), state))
	status.Message = truncate(status.Message)
	_, err := setStatus(object, status)
	return err
}
