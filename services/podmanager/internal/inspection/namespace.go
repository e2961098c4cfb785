package inspection

import (
	"strconv"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func openShift(f Facts) *landfallv1.Condition {
	users, ok := f.Namespace.Annotations["openshift.io/sa.scc.uid-range"]
	if !ok {
		return nil
	}
	return note("OpenShift assigns users from %s; Landfall names none, and under restricted-v2 your steps may name no other", users)
}

func podSecurity(f Facts) *landfallv1.Condition {
	if f.Namespace.Labels["pod-security.kubernetes.io/enforce"] != "restricted" {
		return nil
	}
	return note("the Pod Security level is restricted; Landfall's containers meet it, and your steps need a securityContext that does")
}

func limitRanges(f Facts) *landfallv1.Condition {
	var names []string
	for _, limitRange := range f.LimitRanges {
		names = append(names, limitRange.Name)
	}
	if len(names) == 0 {
		return nil
	}
	return note("the containers that Landfall adds are sized to fit the LimitRange %s", strings.Join(names, " and "))
}

func ownNamespace(f Facts) *landfallv1.Condition {
	switch {
	case f.IsGuarded:
		return note("Landfall itself runs in this namespace, so steps may not use its Secrets, claims or service accounts")
	case f.IsOwn:
		return warning("Set the chart's ownNamespace.guard. See docs/operate/own-namespace.md.",
			"Landfall itself runs in this namespace, and whoever may submit here can take its keys")
	}
	return nil
}

func parallelismLimit(f Facts) *landfallv1.Condition {
	value, ok := f.Namespace.Labels[spec.LabelParallelismLimit]
	limit, err := strconv.ParseInt(value, 10, 32)
	switch {
	case !ok:
		return nil
	case f.LabelsUnread:
		return warning("Give it the rules in the chart's rules/pod-manager-cluster.yaml.",
			"the label %s is ignored, since the pod-manager may not list namespaces", spec.LabelParallelismLimit)
	case err != nil:
		return warning("Give it a whole number.", "the label %s is %q, and is ignored", spec.LabelParallelismLimit, value)
	case limit <= 0:
		return note("the label %s lifts the config's namespaceParallelism", spec.LabelParallelismLimit)
	}
	return note("the label %s limits the workflows that run at once to %d", spec.LabelParallelismLimit, limit)
}

func rateLimit(f Facts) *landfallv1.Condition {
	if f.PodsPerSecond == 0 {
		return nil
	}
	return note("the config's resourceRateLimit allows %v pods a second, for all namespaces together", f.PodsPerSecond)
}
