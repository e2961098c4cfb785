// Package launch turns a node's template into what the pod-manager needs for one attempt: the pod, the
// executor's tasks, and the locations of its artifacts. [Resolver.Resolve] replaces the tags, and [Pod.Launch] does the rest.
//
// It also holds what else follows from a pod's template: its deadlines, and the resources that it is charged for.
package launch

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/fingerprint"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/library"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/prepare"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/variables"
)

// maxSize keeps every order well inside one gRPC message, so that it can always be delivered.
const maxSize = 32 << 20

// Resolver resolves the pods of one run. It only reads the run.
type Resolver struct {
	Run     *orchestratorv1.RunRecord
	Library *library.Library
	Scopes  *variables.Scopes
}

// Pod is what the pod of one attempt is made from, with its tags replaced.
type Pod struct {
	// Template lacks the fields that are resolved at another time.
	Template *spec.Template
	// shared is the part of the workflow's spec that shapes every pod.
	shared  *spec.WorkflowSpec
	scope   expression.Scope
	run     *orchestratorv1.RunRecord
	library *library.Library
	node    *tree.Node
	attempt *landfallv1.Attempt
}

// Resolve replaces the tags for an attempt of a node. The attempt may be one that the node does not have yet.
func (r Resolver) Resolve(n *tree.Node, attempt *landfallv1.Attempt) (Pod, error) {
	p := Pod{scope: r.Scopes.Pod(n, attempt.PodName), run: r.Run, library: r.Library, node: n, attempt: attempt}
	var err error
	if p.Template, err = expression.SubstituteAll(podFields(n.Template()), "", p.scope); err != nil {
		return p, err
	}
	all, shared := r.Library.Spec, sharedFields(r.Library.Spec)
	for _, claim := range prepare.VolumeClaims(r.Run.Workflow, all, r.Scopes.Global()) {
		source := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Claim}
		shared.Volumes = append(shared.Volumes, corev1.Volume{Name: claim.Volume, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: source}})
	}
	if p.shared, err = expression.SubstituteAll(shared, "spec", p.scope); err != nil || len(all.Volumes) == 0 {
		return p, err
	}
	scope := r.Scopes.Volumes(n, p.scope)
	for i, declared := range all.Volumes {
		// A volume may refer to inputs and steps that only the templates which mount it can see.
		volume, err := expression.SubstituteAll(declared, fmt.Sprintf("spec.volumes[%d]", i), scope)
		if err == nil {
			p.shared.Volumes = append(p.shared.Volumes, volume)
		} else if mounts(p.Template, declared.Name) {
			return p, err
		}
	}
	return p, nil
}

// podFields is a template less the fields that are resolved at another time, in another scope.
func podFields(template *spec.Template) *spec.Template {
	fields := *template
	fields.Inputs, fields.RetryStrategy, fields.Metrics, fields.Memoize, fields.Synchronization = spec.Arguments{}, nil, nil, nil, nil
	fields.Outputs.Artifacts = slices.DeleteFunc(slices.Clone(fields.Outputs.Artifacts), func(a spec.Artifact) bool { return a.From+a.FromExpression != "" })
	return &fields
}

// sharedFields is the part of a workflow's spec that shapes every pod, less its volumes.
func sharedFields(all *spec.WorkflowSpec) *spec.WorkflowSpec {
	shared := &spec.WorkflowSpec{
		PodSettings: all.PodSettings, PodMetadata: all.PodMetadata, PodPriorityClassName: all.PodPriorityClassName,
		DNSConfig: all.DNSConfig, DNSPolicy: all.DNSPolicy, HostNetwork: all.HostNetwork, ImagePullSecrets: all.ImagePullSecrets,
	}
	shared.Volumes = nil
	return shared
}

// Walk calls visit for each text with tags that goes into the pods of a template.
func (r Resolver) Walk(template *spec.Template, visit func(field, text string)) {
	all := r.Library.Spec
	expression.Walk(podFields(template), "", visit)
	expression.Walk(sharedFields(all), "", visit)
	expression.Walk(all.Volumes, "", visit)
	expression.Walk(all.Arguments, "", visit)
	visit("", r.Run.Repository)
}

// Launch describes the attempt. It also returns the keys that it has generated for outputs in Landfall's own store.
func (p Pod) Launch() (_ *podmanagerv1.Launch, generatedKeys []string, err error) {
	l := &podmanagerv1.Launch{
		AttemptId:           p.attempt.Id,
		Retries:             p.run.Workflow.Retries,
		PodSpecPatches:      slices.DeleteFunc([]string{p.shared.PodSpecPatch, p.Template.PodSpecPatch}, func(patch string) bool { return patch == "" }),
		HasPendingTimeout:   p.node.Record.Pod.GetPendingTimeout() != nil,
		MirroringContainers: mirroring(p.Template),
	}
	folder, err := p.folder(p.scope)
	if err != nil {
		return nil, nil, err
	}
	if l.Tasks, err = tasks(p.Template, CapturesResult(p.node)); err != nil {
		return nil, nil, err
	}
	if err := folder.addArtifacts(l, p.node.Inputs, p.Template); err != nil {
		return nil, nil, err
	}
	l.Action = folder.action(p.Template)
	var leaseErr, reuseErr error
	l.Lease, leaseErr = p.lease()
	l.ReusePod, reuseErr = p.mayShare()
	l.Pod, err = json.Marshal(corev1.Pod{ObjectMeta: p.metadata(), Spec: p.podSpec()})
	if size := proto.Size(l); err == nil && size > maxSize {
		err = fmt.Errorf("the template takes %d MiB with its parameters in place, and may take %d", size>>20, maxSize>>20)
	}
	return l, folder.generated, cmp.Or(leaseErr, reuseErr, err)
}

// CapturesResult reports whether anything needs a node's standard output. Most steps print logs, which
// may be of any size.
func CapturesResult(n *tree.Node) bool {
	template := n.Template()
	if template.Memoize != nil || template.HTTP != nil || template.Data != nil ||
		(template.Metrics != nil && strings.Contains(values.JSON(template.Metrics), "outputs.result")) {
		return true
	}
	n = n.CallNode()
	return n.IsCall() && n.Boundary.IndexedTemplate().ResultUsed(n.Record.Step)
}

// annotation reads one from a template, which may be nil, or from its pod's metadata.
func annotation(template *spec.Template, key string) string {
	if template == nil {
		return ""
	}
	return cmp.Or(template.Annotations[key], template.Metadata.Annotations[key])
}

func (p Pod) lease() (*durationpb.Duration, error) {
	text := cmp.Or(annotation(p.Template, spec.AnnotationLease), p.run.Workflow.Annotations[spec.AnnotationLease])
	lease, err := values.Duration("the annotation "+spec.AnnotationLease, text)
	if lease == 0 {
		return nil, err
	}
	return durationpb.New(lease), nil
}

// mayShare goes by the nearest annotation: on the node's template, on one that encloses it, or on the
// workflow. A replacement gets a pod of its own, so that no shared pod can fail it twice.
func (p Pod) mayShare() (bool, error) {
	text := annotation(p.Template, spec.AnnotationReusePods)
	for outer := p.node.Parent; outer != nil && text == ""; outer = outer.Parent {
		text = annotation(outer.Template(), spec.AnnotationReusePods)
	}
	share, err := spec.ParseReusePods(cmp.Or(text, p.run.Workflow.Annotations[spec.AnnotationReusePods]))
	isFirst := len(p.node.Attempts) == 0 || p.node.Attempts[0].Id == p.attempt.Id
	return share && isFirst && !ptr.Deref(p.Template.Daemon, false), err
}

// Fingerprint is what a memoized resubmission compares, less the inputs.
func (p Pod) Fingerprint() fingerprint.Fingerprint { return fingerprint.Of(p.step()) }

func (p Pod) step() fingerprint.Step {
	step := fingerprint.Step{Workflow: p.run.Workflow.Name, Template: *p.Template, Shared: *p.shared, Volumes: p.mountedVolumes()}
	if library.MayUseArtifacts(p.node.Template()) {
		if folder, err := p.folder(variables.Anonymous(p.scope)); err == nil { // or its launch fails
			step.Repository = values.JSON(folder.location)
		}
	}
	return step
}

// PastAttempts returns a node's attempts, after those that it may have had before each manual retry,
// which leaves no record of them.
func PastAttempts(workflow *landfallv1.Workflow, n *landfallv1.Node) (attempts []*landfallv1.Attempt) {
	if len(n.Attempts) == 0 {
		return nil
	}
	for earlier := range workflow.Retries {
		name := tree.PodName(&landfallv1.Workflow{Name: workflow.Name, Retries: earlier}, n.Id, n.TemplateName, 0)
		if name == n.Attempts[0].PodName {
			break
		}
		attempts = append(attempts, &landfallv1.Attempt{PodName: name})
	}
	return append(attempts, n.Attempts...)
}

// requestSlack lets the toolbox, which keeps an HTTP template's timeout itself, be the one to report it.
const requestSlack = 10 * time.Second

const pendingTimeout = "pendingTimeout"

// Timeouts reads the time limits of a node's template into a new record.
func (r Resolver) Timeouts(n *tree.Node) (*orchestratorv1.PodRecord, error) {
	template := n.Template()
	var failure error
	read := func(field, text string) *durationpb.Duration {
		if text == "" {
			return nil
		}
		text, err := expression.SubstituteAll(text, field, r.Scopes.Template(n))
		var limit time.Duration
		if err == nil {
			limit, err = values.Duration(field, text)
		}
		if failure = cmp.Or(failure, err); limit == 0 {
			return nil
		}
		return durationpb.New(limit)
	}
	limits := &orchestratorv1.PodRecord{Timeout: read("timeout", template.Timeout), PendingTimeout: read(pendingTimeout, template.PendingTimeout)}
	if template.ActiveDeadlineSeconds != nil {
		limits.ActiveDeadline = read("activeDeadlineSeconds", template.ActiveDeadlineSeconds.String())
	}
	if template.HTTP != nil && template.HTTP.Timeout() > 0 {
		limits.RequestTimeout = durationpb.New(template.HTTP.Timeout())
	}
	return limits, failure
}

// Deadline is a time at which a Pod node is stopped.
type Deadline struct {
	// At is zero for none.
	At time.Time
	// Field names the limit, with its value.
	Field       string
	ifUnclaimed bool
}

// NextDeadline returns the first of a node's deadlines that still applies.
func NextDeadline(n *tree.Node) (next Deadline) {
	consider := func(field string, from *timestamppb.Timestamp, limit *durationpb.Duration) {
		if from == nil || limit == nil {
			return
		}
		if at := from.AsTime().Add(limit.AsDuration()); next.At.IsZero() || at.Before(next.At) {
			next = Deadline{at, fmt.Sprintf("%s (%s)", field, limit.AsDuration()), field == pendingTimeout}
		}
	}
	pod := n.Record.Pod
	if n.OpenAttempt() != nil && pod.AttemptWait.GetReason() == landfallv1.WaitReason_WAIT_REASON_SHELL {
		return next // Its command has ended in time.
	}
	consider("timeout", n.StartedAt, pod.Timeout)
	if n.OpenAttempt() != nil {
		consider("activeDeadlineSeconds", pod.PlacedAt, pod.ActiveDeadline)
	}
	if claimed := n.OpenAttempt().GetClaimedAt(); claimed != nil {
		consider("http.timeoutSeconds", timestamppb.New(claimed.AsTime().Add(requestSlack)), pod.RequestTimeout)
	}
	if n.Phase == status.Pending {
		consider(pendingTimeout, n.StartedAt, pod.PendingTimeout)
	}
	if n.IsTry() {
		consider("retryStrategy.backoff.maxDuration", n.Parent.Members[0].StartedAt, n.Parent.Record.RetryWindow)
	}
	return next
}

// Halt says why the node must stop, or is nil if the deadline has not come.
func (d Deadline) Halt(now time.Time) *orchestratorv1.Halt {
	if d.At.IsZero() || now.Before(d.At) {
		return nil
	}
	return &orchestratorv1.Halt{
		Cause: landfallv1.Cause_CAUSE_DEADLINE, Message: "Step exceeded its deadline: " + d.Field + " has run out", IfUnclaimed: d.ifUnclaimed,
	}
}
