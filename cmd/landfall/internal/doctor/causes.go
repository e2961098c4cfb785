package doctor

import (
	"slices"
	"strings"
)

// knownCauses has advice for the obstacles that only their words tell apart, most of which are Kubernetes' own.
var knownCauses = []struct {
	words  []string
	advice string
}{
	{[]string{"failed calling webhook"},
		"An admission webhook does not answer, so no pod can be created. Mend or remove the one that is named."},
	{[]string{"security context constraint"},
		"OpenShift assigns users and groups. Take runAsUser, runAsGroup and fsGroup out of `workflowDefaults`, `mainContainer` and `executor` in the server's config."},
	{[]string{"violates PodSecurity"},
		"Something in `workflowDefaults`, `mainContainer` or `executor` in the server's config, or a container that a webhook adds, does not meet the namespace's level."},
	{[]string{"usage per Container", "usage per Pod", "limit to request ratio", "must specify"},
		"A LimitRange or a quota refuses the pod's resources. Landfall fits those that it chooses, so look at `mainContainer` and `executor` in the server's config."},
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

func adviseOnWords(obstacle string) string {
	for _, cause := range knownCauses {
		if slices.ContainsFunc(cause.words, func(words string) bool { return strings.Contains(obstacle, words) }) {
			return cause.advice
		}
	}
	return ""
}
