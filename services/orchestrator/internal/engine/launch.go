package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// maxPodNamePrefix leaves room, in Kubernetes' 253 characters, for the hash and a suffix.
const maxPodNamePrefix = 242

// podName is Argo's name for a node's pod. A replacement, and a pod of a workflow that has been
// retried, has a suffix, since the pod that it replaces may still be terminating.
func (r *Run) podName(id, template string, earlierAttempts int) string {
	name := r.workflow.Name
	if hash, found := strings.CutPrefix(id, name+"-"); found {
		if template != "" {
			name += "-" + strings.ToLower(template)
		}
		name = name[:min(len(name), maxPodNamePrefix)] + "-" + hash
	}
	if r.workflow.Retries > 0 {
		name += "-m" + strconv.Itoa(int(r.workflow.Retries))
	}
	if earlierAttempts > 0 {
		name += "-r" + strconv.Itoa(earlierAttempts)
	}
	return name
}

// podScope adds the variables that exist only in a pod.
func (r *Run) podScope(n *node, attempt *landfallv1.Attempt) expression.Scope {
	scope := expression.Layers{expression.Vars{"pod": expression.Strings{"name": attempt.PodName}}, r.templateScope(n)}
	template, declared := r.template(n), r.declaredOutputs(n)
	pathOf := func(text string) expression.Scope {
		path, _ := expression.SubstituteKnown(text, scope)
		return expression.Strings{"path": path}
	}
	parameters, outputs, inputs := expression.Vars{}, expression.Vars{}, expression.Vars{}
	for _, output := range declared.Parameters {
		if output.ValueFrom != nil && output.ValueFrom.Path != "" {
			parameters[output.Name] = pathOf(output.ValueFrom.Path)
		}
	}
	for _, output := range declared.Artifacts {
		outputs[output.Name] = pathOf(output.Path)
	}
	for name, definition := range artifactVars(n.Inputs, template.Inputs.Artifacts) {
		inputs[name] = expression.Printed{Scope: pathOf(template.Inputs.Artifact(name).Path), Text: func() (string, error) { return fmt.Sprint(definition), nil }}
	}
	inputParameters, _ := expression.Find(scope, "inputs.parameters")
	return expression.Layers{expression.Vars{
		"inputs":  expression.Vars{"parameters": inputParameters, "artifacts": inputs},
		"outputs": expression.Vars{"parameters": parameters, "artifacts": outputs},
	}, scope}
}

// resolvedPod is what a pod is made from, with its tags replaced.
type resolvedPod struct {
	template *spec.Template
	shared   *spec.WorkflowSpec
	scope    expression.Scope
}

func (r *Run) resolvePod(n *node, attempt *landfallv1.Attempt) (pod resolvedPod, err error) {
	pod.scope = r.podScope(n, attempt)
	if pod.template, err = expression.SubstituteAll(podFields(r.template(n)), "", pod.scope); err == nil {
		pod.shared, err = r.sharedPodFields(n, pod.template, pod.scope)
	}
	return pod, err
}

// describeLaunch turns a node's template into the pod and the task that the pod-manager needs.
func (r *Run) describeLaunch(n *node, attempt *landfallv1.Attempt, resolved resolvedPod) (*podmanagerv1.Launch, error) {
	template, shared := resolved.template, resolved.shared
	pod := corev1.Pod{ObjectMeta: r.podMetadata(n, attempt, shared, template), Spec: podSpec(shared, template)}
	r.addEnvironment(&pod.Spec, n)
	r.avoidEarlierHosts(&pod.Spec, n)
	launch := &podmanagerv1.Launch{
		AttemptId:           attempt.Id,
		Retries:             r.workflow.Retries,
		PodSpecPatches:      slices.DeleteFunc([]string{shared.PodSpecPatch, template.PodSpecPatch}, func(patch string) bool { return patch == "" }),
		HasPendingTimeout:   n.record.Pod.PendingTimeout != nil,
		MirroringContainers: mirroring(template),
	}
	shelf, err := r.shelfFor(template, resolved.scope)
	if err != nil {
		return nil, err
	}
	if launch.Tasks, err = tasks(template, r.resultUsed(n)); err != nil {
		return nil, err
	}
	if err := shelf.fill(launch, n, template); err != nil {
		return nil, err
	}
	r.changes.UnnamedKeys = append(r.changes.UnnamedKeys, shelf.unnamed...)
	launch.Action = shelf.action(template)
	if launch.Lease, err = r.lease(template); err != nil {
		return nil, err
	}
	if launch.ReusePod, err = r.reusesPod(n, attempt, template); err != nil {
		return nil, err
	}
	if launch.Pod, err = json.Marshal(pod); err != nil {
		return nil, err
	}
	return launch, checkLaunchSize(launch)
}

// maxLaunch keeps every order well inside one gRPC message, so that it can always be delivered.
const maxLaunch = 32 << 20

func checkLaunchSize(launch *podmanagerv1.Launch) error {
	if size := proto.Size(launch); size > maxLaunch {
		return fmt.Errorf("the template takes %d MiB with its parameters in place, and may take %d", size>>20, maxLaunch>>20)
	}
	return nil
}

// podFields is a template less the fields that are resolved at another time, in another scope.
func podFields(template *spec.Template) *spec.Template {
	fields := *template
	fields.Inputs, fields.RetryStrategy, fields.Metrics, fields.Memoize, fields.Synchronization = spec.Arguments{}, nil, nil, nil, nil
	fields.Outputs.Artifacts = slices.DeleteFunc(slices.Clone(fields.Outputs.Artifacts), func(a spec.Artifact) bool { return a.From+a.FromExpression != "" })
	return &fields
}

func mainTask(template *spec.Template, captureResult bool) *executorv1.Task {
	task := &executorv1.Task{Container: spec.MainContainer, Role: executorv1.Role_ROLE_MAIN, CaptureResult: captureResult}
	if template.Script != nil && template.Script.Source != "" {
		task.Script = []byte(template.Script.Source)
	}
	for _, output := range template.Outputs.Parameters {
		if from := output.ValueFrom; from != nil && from.Path != "" {
			file := &executorv1.OutputFile{Name: output.Name, Path: from.Path, Default: (*string)(from.Default)}
			task.OutputParameters = append(task.OutputParameters, file)
		}
	}
	return task
}

func (r *Run) lease(template *spec.Template) (*durationpb.Duration, error) {
	text := cmp.Or(template.Annotations[spec.AnnotationLease], template.Metadata.Annotations[spec.AnnotationLease],
		r.workflow.Annotations[spec.AnnotationLease])
	lease, err := optionalDuration("the annotation "+spec.AnnotationLease, text)
	if lease == 0 {
		return nil, err
	}
	return durationpb.New(lease), nil
}
