package admission

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// The accounts that every Windows image has, and one that every node has.
const (
	containerAdministrator = "ContainerAdministrator"
	containerUser          = "ContainerUser"
	localSystem            = `NT AUTHORITY\SYSTEM`
)

// windowsSecurity drops what is Linux's, which a config for both systems may hold and the API server
// may refuse. The init container is an administrator where it may be, since on many nodes nobody
// else may create a file at the top of a volume. The main container's user may exist in its image alone.
func windowsSecurity(own, main *corev1.SecurityContext, pod *corev1.PodSecurityContext, noAdministrator bool) *corev1.SecurityContext {
	none := &corev1.WindowsSecurityContextOptions{}
	own = cmp.Or(own, &corev1.SecurityContext{})
	options, ofMain, ofPod := *cmp.Or(own.WindowsOptions, none), cmp.Or(main.WindowsOptions, none), cmp.Or(pod.WindowsOptions, none)
	options.HostProcess = cmp.Or(ofMain.HostProcess, options.HostProcess)
	switch {
	case options.RunAsUserName != nil:
	case *cmp.Or(options.HostProcess, ofPod.HostProcess, new(false)):
		// Its accounts are the node's, which has no ContainerUser.
		options.RunAsUserName = cmp.Or(ofMain.RunAsUserName, ofPod.RunAsUserName, new(localSystem))
	case noAdministrator || *cmp.Or(main.RunAsNonRoot, pod.RunAsNonRoot, new(false)):
		options.RunAsUserName = new(containerUser) // The kubelet takes the administrator for root.
	case ofPod.RunAsUserName != nil && isInEveryImage(*ofPod.RunAsUserName): // It applies to every container.
	default:
		options.RunAsUserName = new(containerAdministrator)
	}
	return &corev1.SecurityContext{RunAsNonRoot: main.RunAsNonRoot, WindowsOptions: &options}
}

func isInEveryImage(user string) bool {
	return strings.EqualFold(user, containerUser) || strings.HasPrefix(strings.ToUpper(user), `NT AUTHORITY\`)
}
