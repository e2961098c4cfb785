// Package admission chooses the resources and the security context of the containers that Landfall adds
// to a pod, and creates the pod so that those are not the reason for a refusal. It learns a namespace's
// quotas, limit ranges and policies only when it must, and remembers them, so most pods take one call.
package admission

import (
	"cmp"
	"context"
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

// SetDefaults gives Landfall's containers what suits a cluster with no rules, where neither the config nor a patch has a setting.
func SetDefaults(pod *corev1.PodSpec, launch podruntime.Launch) { rules{}.set(pod, launch) }

// apply returns a copy of a manifest that follows the rules.
func (r rules) apply(manifest *corev1.Pod, launch podruntime.Launch) *corev1.Pod {
	pod := manifest.DeepCopy()
	r.set(&pod.Spec, launch)
	return pod
}

func (r rules) set(pod *corev1.PodSpec, launch podruntime.Launch) {
	security := installerSecurity(launch, r.ids)
	if action := launch.ActionIn(pod); action != nil {
		declared := launch.ActionIn(&launch.Pod.Spec)
		if isUnsized(*declared) && pod.Resources == nil {
			action.Resources = actionResources(r.ranges)
		}
		action.SecurityContext = cmp.Or(declared.SecurityContext, security)
	}
	if init := installerOf(pod, launch); init != nil {
		init.SecurityContext = security
		if isUnsized(launch.Init) {
			init.Resources = installerResources(pod, launch, r.ranges)
			if r.allSized && pod.Resources == nil {
				addLimits(&init.Resources, r.ranges)
			}
		}
	}
}

// installerOf returns nil for a pod that mounts the executor's image.
func installerOf(pod *corev1.PodSpec, launch podruntime.Launch) *corev1.Container {
	if i := slices.IndexFunc(pod.InitContainers, func(c corev1.Container) bool { return c.Name == launch.Init.Name }); i >= 0 {
		return &pod.InitContainers[i]
	}
	return nil
}

// Creator is safe for concurrent use.
type Creator struct {
	client *kubeapi.Client
	known  *cache.LRUExpireCache
}

// NewCreator knows no rules yet.
func NewCreator(client *kubeapi.Client) Creator {
	return Creator{client, cache.NewLRUExpireCache(rulesKept)}
}

// podClass is a set of pods that admission is likely to treat alike. OpenShift chooses its
// constraints by the service account, and by what the pod's security contexts ask for.
type podClass struct {
	namespace, account, security string
	windows, choosesRoot         bool
}

func classOf(pod *corev1.Pod, launch podruntime.Launch) podClass {
	usual, withoutRoot := installerSecurity(launch, ids{}), installerSecurity(launch, ids{noRoot: true})
	return podClass{
		namespace: pod.Namespace, account: pod.Spec.ServiceAccountName,
		security: pod.Spec.SecurityContext.String() + launch.MainIn(&pod.Spec).SecurityContext.String(),
		windows:  placement.IsWindows(&pod.Spec), choosesRoot: !equality.Semantic.DeepEqual(usual, withoutRoot),
	}
}

// Sender has the API server create a pod.
type Sender func(context.Context, *corev1.Pod) (*corev1.Pod, error)

// Create takes a pod that has been through SetDefaults. It returns the API server's error as it came.
// If every form of the pod is refused, that is the last one's.
func (c Creator) Create(ctx context.Context, manifest *corev1.Pod, launch podruntime.Launch, send Sender) (*corev1.Pod, error) {
	class := classOf(manifest, launch)
	found, err := c.rulesFor(ctx, class, manifest, launch)
	if err != nil {
		return nil, err
	}
	sent := found.apply(manifest, launch)
	created, err := send(ctx, sent)
	if !kubeapi.IsRefusal(err) {
		return created, err
	}
	ranges, readErr := c.limitRanges(ctx, manifest.Namespace)
	if readErr != nil {
		return nil, readErr
	}
	// Each rule changes at most once, so this ends.
	for kubeapi.IsRefusal(err) {
		others := found.alternatives(ranges, err)
		i := slices.IndexFunc(others, func(other rules) bool { return !equality.Semantic.DeepEqual(other.apply(manifest, launch), sent) })
		if i < 0 {
			break
		}
		found, sent = others[i], others[i].apply(manifest, launch)
		if created, err = send(ctx, sent); err == nil {
			c.known.Add(class, found, rulesLifetime)
		}
	}
	return created, err
}

// rulesFor finds out by a dry run whether the cluster assigns users, before it picks root or Windows' administrator.
// Waiting for a refusal would not do: a policy may give the step its user and still allow root, and only the kubelet enforces runAsNonRoot.
func (c Creator) rulesFor(ctx context.Context, class podClass, manifest *corev1.Pod, launch podruntime.Launch) (rules, error) {
	if known, ok := c.known.Get(class); ok {
		return known.(rules), nil
	}
	if !class.choosesRoot {
		return rules{}, nil
	}
	admitted, err := c.client.Pods(class.namespace).DryRun(ctx, rules{ids: ids{noRoot: true}}.apply(manifest, launch))
	if kubeapi.IsRefusal(err) {
		return rules{}, nil
	} else if err != nil {
		return rules{}, err
	}
	found := rules{ids: assignedIDs(&admitted.Spec, launch)}
	c.known.Add(class, found, rulesLifetime)
	return found, nil
}

func (c Creator) limitRanges(ctx context.Context, namespace string) (limitRanges, error) {
	objects, err := c.client.LimitRanges(ctx, namespace)
	switch {
	case apierrors.IsForbidden(err):
		slog.WarnContext(ctx, "a pod was refused, and its namespace's limitranges may not be listed to fit it to them", "namespace", namespace)
	case err != nil:
		return nil, fmt.Errorf("list the namespace's limit ranges: %w", err)
	}
	return limitRangesOf(objects), nil
}
