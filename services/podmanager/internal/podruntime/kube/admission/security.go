package admission

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/placement"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// imageUser is the user of the executor's image.
const imageUser = 65532

// ids is what the cluster does about the users of a pod that names none.
type ids struct {
	// noRoot says that it assigns another user, or refuses root and Windows' administrator.
	noRoot bool
	// user and group are what it gives the main container but not the init container.
	user, group *int64
	// named says that it refuses a container that leaves its user or group to the image.
	named bool
}

// installerSecurity names no ID that the step does not name, so that the cluster may assign them,
// except for root where the step's own user is left to its image.
func installerSecurity(launch podruntime.Launch, cluster ids) *corev1.SecurityContext {
	pod := &launch.Pod.Spec
	main := cmp.Or(launch.MainIn(pod).SecurityContext.DeepCopy(), &corev1.SecurityContext{})
	all := cmp.Or(pod.SecurityContext, &corev1.PodSecurityContext{})
	own := launch.Init.SecurityContext.DeepCopy()
	switch {
	case placement.IsWindows(pod):
		return windowsSecurity(own, main, all, cluster.noRoot)
	case own != nil:
		return own
	}
	isAction := launch.ActionIn(pod) != nil
	security := restricted(pod, isAction)
	// Containers that share a volume must agree on its SELinux label.
	security.RunAsGroup, security.SELinuxOptions = cmp.Or(main.RunAsGroup, cluster.group), main.SELinuxOptions
	user, nonRoot := cmp.Or(main.RunAsUser, all.RunAsUser), *cmp.Or(main.RunAsNonRoot, all.RunAsNonRoot, new(false))
	copyRestrictions(security, main)
	// An action's container is of our own image, and so is its user.
	mayBeRoot := user != nil || !isAction && !cluster.noRoot
	switch {
	case user != nil && *user != 0:
		security.RunAsUser = main.RunAsUser
	case hasInputs(launch) && mayBeRoot && !nonRoot:
		// Inputs are then root's, as in Argo, and root may write to any volume.
		security.RunAsUser, security.RunAsNonRoot, security.Capabilities = new(int64(0)), new(false), fileCapabilities(main.Capabilities)
	case all.RunAsUser != nil && *all.RunAsUser == 0:
		security.RunAsUser = new(int64(imageUser))
	default:
		security.RunAsUser = cluster.user
	}
	if cluster.named {
		if user == nil {
			security.RunAsUser = cmp.Or(security.RunAsUser, new(int64(imageUser)))
		}
		if all.RunAsGroup == nil {
			security.RunAsGroup = cmp.Or(security.RunAsGroup, new(int64(imageUser)))
		}
	}
	return security
}

// copyRestrictions repeats what the main container spells out, since policies look for the same settings in every container.
func copyRestrictions(security, main *corev1.SecurityContext) {
	if profile := main.AppArmorProfile; profile != nil && profile.Type == corev1.AppArmorProfileTypeRuntimeDefault {
		security.AppArmorProfile = profile
	}
	for _, dropped := range cmp.Or(main.Capabilities, &corev1.Capabilities{}).Drop {
		if !slices.Contains(security.Capabilities.Drop, dropped) {
			security.Capabilities.Drop = append(security.Capabilities.Drop, dropped)
		}
	}
}

// fileCapabilities give root the main container's capabilities for files, and nothing else that it adds.
func fileCapabilities(main *corev1.Capabilities) *corev1.Capabilities {
	if main == nil {
		return nil
	}
	added := slices.DeleteFunc(slices.Clone(main.Add), func(c corev1.Capability) bool {
		return !slices.Contains([]string{"CHOWN", "DAC_OVERRIDE", "FOWNER"}, strings.TrimPrefix(string(c), "CAP_"))
	})
	return &corev1.Capabilities{Add: added, Drop: main.Drop}
}

func hasInputs(launch podruntime.Launch) bool {
	return launch.Stage != nil && len(launch.Stage.Targets) > 0
}

// restricted meets the Pod Security level of that name if the rest of the pod does.
func restricted(pod *corev1.PodSpec, isAction bool) *corev1.SecurityContext {
	security := &corev1.SecurityContext{
		RunAsNonRoot:             new(true),
		AllowPrivilegeEscalation: new(false),
		ReadOnlyRootFilesystem:   new(true),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
	}
	// Compiling a filter slows the pod's start, which is in vain if the step itself runs with none.
	filtered := func(c corev1.Container) bool {
		return c.SecurityContext != nil && c.SecurityContext.SeccompProfile != nil
	}
	inherits := pod.SecurityContext != nil && pod.SecurityContext.SeccompProfile != nil
	if !inherits && (isAction || slices.ContainsFunc(pod.Containers, filtered)) {
		security.SeccompProfile = &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}
	}
	return security
}

// assignedIDs reads what admission has made of a pod that named no user.
func assignedIDs(admitted *corev1.PodSpec, launch podruntime.Launch) ids {
	all := cmp.Or(admitted.SecurityContext, &corev1.PodSecurityContext{})
	main := cmp.Or(launch.MainIn(admitted).SecurityContext, &corev1.SecurityContext{})
	user, nonRoot := cmp.Or(main.RunAsUser, all.RunAsUser, new(int64(0))), cmp.Or(main.RunAsNonRoot, all.RunAsNonRoot, new(false))
	if placement.IsWindows(admitted) {
		return ids{noRoot: *nonRoot} // Policies put a Linux user on every pod, and Windows ignores it.
	}
	assigned := ids{noRoot: *user != 0 || *nonRoot}
	if init := installerOf(admitted, launch); *user != 0 && init != nil && init.SecurityContext != nil && init.SecurityContext.RunAsUser == nil {
		assigned.user, assigned.group = main.RunAsUser, main.RunAsGroup
	}
	return assigned
}
