package doctor

import (
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/api/explain"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const (
	adviceOnLimit = "Other workflows hold the places that `parallelism` or `namespaceParallelism` in the server's config," +
		" or the namespace's label workflows.argoproj.io/parallelism-limit, allows."
	adviceOnManager = "Check that the pod-manager is running, and that its log shows no denial by the API server."
	adviceOnRefusal = "The namespace and the service account must exist, the pod-manager must have permissions there, and the namespace's " +
		"admission rules must allow the pod. `workflowDefaults`, `mainContainer` and `executor` in the server's config can add what they ask for."
	adviceOnCapacity = "Look at the namespace's quotas, the cluster's admission webhooks, and the nodes' taints and free resources."
	adviceOnImage    = "Nodes must be able to pull the executor's image. A private registry needs an imagePullSecret on this namespace's service account."
	adviceOnNode     = "Look at the pod's events, and at its node."
	adviceOnNetwork  = "Steps need DNS, and TCP to the collector. If a NetworkPolicy limits this namespace's egress, add the namespace to the " +
		"chart's networkPolicy.lockedNamespaces. Otherwise check the collector's advertised address. The pod's log says what its calls met."
	adviceOnReport = "Check that the collector and the orchestrator are running, and can reach each other and the database."
	adviceOnStore  = "Check the namespace's artifact repository and its Secrets, and that steps may reach it. With none, check the collector's `artifactStore`."
)

func adviseOnStart(wait *landfallv1.Wait) string {
	switch wait.GetReason() {
	case landfallv1.WaitReason_WAIT_REASON_LOCK:
		return adviceOnLimit
	case landfallv1.WaitReason_WAIT_REASON_LOOKUP:
		return adviceOnManager
	}
	return ""
}

// checkOf gives the check at which a step waits, or at which it ended.
func checkOf(step *landfallv1.Node) (_ Check, advice string) {
	last := explain.LastAttempt(step)
	if wait := step.GetWait(); wait != nil {
		return checkOfWait(wait, last.GetHostNodeName() != "")
	}
	switch step.GetCause() {
	case landfallv1.Cause_CAUSE_POD_REFUSED:
		return Admit, adviceOnRefusal
	case landfallv1.Cause_CAUSE_IMAGE, landfallv1.Cause_CAUSE_OS_MISMATCH:
		return Run, adviceOnImage
	case landfallv1.Cause_CAUSE_COLLECTOR_UNREACHABLE:
		return Connect, adviceOnNetwork
	}
	switch {
	case last == nil:
		return Start, ""
	case last.GetClaimedAt() != nil:
		return Report, ""
	case last.GetHostNodeName() != "":
		return Run, adviceOnNode
	}
	return Admit, adviceOnCapacity
}

func checkOfWait(wait *landfallv1.Wait, hasNode bool) (_ Check, advice string) {
	switch wait.GetReason() {
	case landfallv1.WaitReason_WAIT_REASON_LAUNCH:
		return Admit, adviceOnManager
	case landfallv1.WaitReason_WAIT_REASON_CAPACITY:
		return Admit, adviceOnCapacity
	case landfallv1.WaitReason_WAIT_REASON_POD_STARTING, landfallv1.WaitReason_WAIT_REASON_POD_BLOCKED:
		// One reason covers all of a pod's start, so only the message tells its stages apart.
		switch {
		case strings.Contains(wait.GetNext(), "collector is unreachable"):
			return Connect, adviceOnNetwork
		case !hasNode:
			return Admit, adviceOnCapacity
		case strings.Contains(wait.GetMessage(), "image"):
			return Run, adviceOnImage
		}
		return Run, adviceOnNode
	case landfallv1.WaitReason_WAIT_REASON_COMMAND, landfallv1.WaitReason_WAIT_REASON_STOPPING:
		return Report, adviceOnReport
	}
	return Start, adviseOnStart(wait)
}

// knownCauses has advice for the failures that only their messages tell apart, most of which are Kubernetes' own.
var knownCauses = []struct {
	phrases []string
	advice  string
}{
	{[]string{"failed calling webhook"},
		"An admission webhook does not answer, so no pod can be created. Fix or remove the one that is named."},
	{[]string{"security context constraint"},
		"OpenShift assigns users and groups. Take runAsUser, runAsGroup and fsGroup out of `workflowDefaults`, `mainContainer` and `executor` in the server's config."},
	{[]string{"violates PodSecurity"},
		"Something in `workflowDefaults`, `mainContainer` or `executor` in the server's config, or a container that a webhook adds, does not meet the namespace's level."},
	{[]string{"usage per Container", "usage per Pod", "limit to request ratio", "must specify"},
		"A LimitRange or a quota refuses the pod's resources. Landfall adapts the resources that it sets itself, so look at `mainContainer` and `executor` in the server's config."},
	{[]string{"denied the request", "ValidatingAdmissionPolicy"},
		"A policy refuses the pod. `workflowDefaults` can add labels, and --executor-image can name a copy in your own registry. See docs/operate/admission.md."},
	{[]string{"is Landfall's own"},
		"Use a service account of the workflow's own, or another namespace."},
	{[]string{"resourceRateLimit"},
		"Other steps use up the pods that `resourceRateLimit` in the server's config allows."},
	{[]string{"SchedulingGated", "scheduling gates"},
		"A queue, such as Kueue, has yet to admit the pod. Look at that queue."},
	{[]string{"no free IP address"},
		"Enlarge the subnet or the range for pods, or lower the node's maxPods."},
	{[]string{"Access is denied"},
		"On Windows, ContainerUser may not write to this volume. See docs/write/windows.md."},
}

func adviseOnMessage(message string) string {
	for _, cause := range knownCauses {
		if slices.ContainsFunc(cause.phrases, func(phrase string) bool { return strings.Contains(message, phrase) }) {
			return cause.advice
		}
	}
	return ""
}
