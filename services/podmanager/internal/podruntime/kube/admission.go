package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/placement"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/kube/kubeapi"
)

const (
	rulesLifetime = 5 * time.Minute
	rulesKept     = 1024
)

// rules are what a namespace's admission has been found to ask of the parts of a pod that Landfall chooses.
type rules struct {
	ranges limitRanges
	ids    ids
	// allSized says that a quota or a policy demands resources that the step's manifest lacks, but that a webhook may give it.
	allSized bool
}

// A refusal has no field for its reason, so these look for the words that quotas and common policies use.
var (
	aboutResources = regexp.MustCompile(`(?i)failed quota|\b(cpu|memory|resources|resource (limits|requests))\b`)
	aboutIDs       = regexp.MustCompile(`(?i)runAs(User|Group)`)
)

// alternatives are the rules to try after a refusal, the mildest change first.
func (r rules) alternatives(ranges limitRanges, refusal error) []rules {
	others := []rules{{ranges, r.ids, r.allSized}}
	if aboutResources.MatchString(refusal.Error()) {
		others = append(others, rules{ranges, r.ids, true})
	}
	stricter := r.ids
	stricter.noRoot = true
	others = append(others, rules{ranges, stricter, r.allSized})
	if aboutIDs.MatchString(refusal.Error()) {
		stricter.named = true
		others = append(others, rules{ranges, stricter, r.allSized})
	}
	return others
}

// apply returns a copy of a manifest in which those parts follow the rules.
func (r rules) apply(manifest *corev1.Pod, launch podruntime.Launch) *corev1.Pod {
	pod := manifest.DeepCopy()
	security := installerSecurity(&launch.Pod.Spec, launch, r.ids)
	if action := actionContainer(&pod.Spec, launch.Tasks); action != nil {
		declared := actionContainer(&launch.Pod.Spec, launch.Tasks)
		if isUnsized(*declared) && pod.Spec.Resources == nil {
			action.Resources = actionResources(r.ranges)
		}
		action.SecurityContext = cmp.Or(declared.SecurityContext, security)
	}
	if init := installerOf(&pod.Spec, launch); init != nil {
		init.SecurityContext = security
		if isUnsized(launch.Init) {
			init.Resources = installerResources(&pod.Spec, launch, r.ranges)
			if r.allSized && pod.Spec.Resources == nil {
				addLimits(&init.Resources, r.ranges)
			}
		}
	}
	return pod
}

// admission creates pods so that what Landfall chose for them is not the reason for a refusal. It asks
// the cluster only when it must, and remembers the answers, so most pods take one call.
type admission struct {
	client *kubeapi.Client
	known  *cache.LRUExpireCache
}

func newAdmission(client *kubeapi.Client) admission {
	return admission{client, cache.NewLRUExpireCache(rulesKept)}
}

// subject is a set of pods that admission is likely to treat alike. OpenShift chooses its
// constraints by the service account, and by what the pod's security contexts ask for.
type subject struct {
	namespace, account, security string
	windows, choosesRoot         bool
}

func subjectOf(pod *corev1.Pod, launch podruntime.Launch) subject {
	usual, withoutRoot := installerSecurity(&launch.Pod.Spec, launch, ids{}), installerSecurity(&launch.Pod.Spec, launch, ids{noRoot: true})
	return subject{
		namespace: pod.Namespace, account: pod.Spec.ServiceAccountName,
		security: pod.Spec.SecurityContext.String() + mainContainer(&pod.Spec, launch).SecurityContext.String(),
		windows:  placement.IsWindows(&pod.Spec), choosesRoot: !equality.Semantic.DeepEqual(usual, withoutRoot),
	}
}

// sender has the API server create a pod.
type sender func(context.Context, *corev1.Pod) (*corev1.Pod, error)

// create returns the API server's error as it came. If every form of the pod is refused, that is the last one's.
func (a admission) create(ctx context.Context, manifest *corev1.Pod, launch podruntime.Launch, send sender) (*corev1.Pod, error) {
	who := subjectOf(manifest, launch)
	found, err := a.recall(ctx, who, manifest, launch)
	if err != nil {
		return nil, err
	}
	sent := found.apply(manifest, launch)
	created, err := send(ctx, sent)
	if !isRefusal(err) {
		return created, err
	}
	ranges, readErr := a.limitRanges(ctx, manifest.Namespace)
	if readErr != nil {
		return nil, readErr
	}
	// Each rule changes at most once, so this ends.
	for isRefusal(err) {
		others := found.alternatives(ranges, err)
		i := slices.IndexFunc(others, func(other rules) bool { return !equality.Semantic.DeepEqual(other.apply(manifest, launch), sent) })
		if i < 0 {
			break
		}
		found, sent = others[i], others[i].apply(manifest, launch)
		if created, err = send(ctx, sent); err == nil {
			a.known.Add(who, found, rulesLifetime)
		}
	}
	return created, err
}

// recall finds out by a dry run whether the cluster assigns users, before it picks root or Windows' administrator.
// A refusal would not do: a policy may give the step its user and yet let root be, and only the kubelet enforces runAsNonRoot.
func (a admission) recall(ctx context.Context, who subject, manifest *corev1.Pod, launch podruntime.Launch) (rules, error) {
	if known, ok := a.known.Get(who); ok {
		return known.(rules), nil
	}
	if !who.choosesRoot {
		return rules{}, nil
	}
	admitted, err := a.client.Pods(who.namespace).DryRun(ctx, rules{ids: ids{noRoot: true}}.apply(manifest, launch))
	if isRefusal(err) {
		return rules{}, nil
	} else if err != nil {
		return rules{}, err
	}
	found := rules{ids: assignedIDs(&admitted.Spec, launch)}
	a.known.Add(who, found, rulesLifetime)
	return found, nil
}

func (a admission) limitRanges(ctx context.Context, namespace string) (limitRanges, error) {
	objects, err := a.client.LimitRanges(ctx, namespace)
	switch {
	case apierrors.IsForbidden(err):
		slog.WarnContext(ctx, "a pod was refused, and its namespace's limitranges may not be listed to fit it to them", "namespace", namespace)
	case err != nil:
		return nil, fmt.Errorf("list the namespace's limit ranges: %w", err)
	}
	return limitRangesOf(objects), nil
}

func isRefusal(err error) bool {
	if err == nil {
		return false
	}
	_, refused := errors.AsType[*podruntime.Refusal](classify("the pod cannot be created", err))
	return refused
}
