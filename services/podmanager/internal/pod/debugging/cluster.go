package debugging

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/kubelet"
)

func (p *Plan) containers() (all []*corev1.Container) {
	for _, list := range [][]corev1.Container{p.pod.Spec.InitContainers, p.pod.Spec.Containers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

// leaveCluster keeps only the fields that are known to mean the same on this machine. So a field that Kubernetes
// adds can never give someone else's workflow power over it.
func (p *Plan) leaveCluster(trustsHost bool) {
	was := p.pod.Spec
	p.pod.Spec = corev1.PodSpec{
		InitContainers: was.InitContainers, Containers: was.Containers, Volumes: was.Volumes, ImagePullSecrets: was.ImagePullSecrets,
		Hostname: was.Hostname, HostAliases: was.HostAliases, ShareProcessNamespace: was.ShareProcessNamespace,
		ServiceAccountName: was.ServiceAccountName, TerminationGracePeriodSeconds: was.TerminationGracePeriodSeconds,
	}
	if all := was.SecurityContext; all != nil {
		p.pod.Spec.SecurityContext = &corev1.PodSecurityContext{
			RunAsUser: all.RunAsUser, RunAsGroup: all.RunAsGroup, RunAsNonRoot: all.RunAsNonRoot, FSGroup: all.FSGroup, SupplementalGroups: all.SupplementalGroups,
		}
	}
	if trustsHost {
		p.pod.Spec.HostNetwork, p.pod.Spec.HostPID, p.pod.Spec.HostIPC = was.HostNetwork, was.HostPID, was.HostIPC
	} else if was.HostNetwork || was.HostPID || was.HostIPC {
		p.miss("hostNetwork, hostPID and hostIPC: they would be this machine's (see --allow)")
	}
	if was.ServiceAccountName != "" {
		p.miss("the token of the service account %s: only its cluster has one", was.ServiceAccountName)
	}
	for _, c := range p.containers() {
		p.leaveNode(c, trustsHost)
	}
}

func (p *Plan) leaveNode(c *corev1.Container, trustsHost bool) {
	if own := c.SecurityContext; own != nil {
		capabilities := cmp.Or(own.Capabilities, &corev1.Capabilities{})
		c.SecurityContext = &corev1.SecurityContext{
			RunAsUser: own.RunAsUser, RunAsGroup: own.RunAsGroup, RunAsNonRoot: own.RunAsNonRoot, ReadOnlyRootFilesystem: own.ReadOnlyRootFilesystem,
			AllowPrivilegeEscalation: own.AllowPrivilegeEscalation, Capabilities: &corev1.Capabilities{Drop: capabilities.Drop},
		}
		if trustsHost {
			c.SecurityContext.Privileged, c.SecurityContext.Capabilities = own.Privileged, capabilities
		} else if *cmp.Or(own.Privileged, new(false)) || len(capabilities.Add) > 0 {
			p.miss("the privileges of %s: they would be over this machine (see --allow)", c.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Resources.Limits)) {
		if name != corev1.ResourceCPU && name != corev1.ResourceMemory && name != corev1.ResourceEphemeralStorage {
			p.miss("the resource %s: it is a node's", name)
			delete(c.Resources.Limits, name)
		}
	}
	for _, device := range c.VolumeDevices {
		p.miss("the device %s: it is a node's", device.DevicePath)
	}
	if c.Lifecycle != nil && c.Lifecycle.PostStart != nil {
		p.miss("the postStart hook of %s: it has not run", c.Name)
	}
	c.VolumeDevices, c.Lifecycle, c.Resources.Claims = nil, nil, nil
	if c.ImagePullPolicy == corev1.PullNever { // It was put on the nodes in some other way.
		c.ImagePullPolicy = corev1.PullIfNotPresent
	}
	for i := range c.Ports {
		c.Ports[i].HostPort = 0
	}
	for i := range c.VolumeMounts {
		c.VolumeMounts[i].MountPropagation = nil
	}
}

func emptyDir() corev1.VolumeSource {
	return corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
}

// replaceVolumes puts an empty directory in the place of each volume whose content is not to be had.
func (p *Plan) replaceVolumes(request Request) {
	for i := range p.pod.Spec.Volumes {
		v, why := &p.pod.Spec.Volumes[i], ""
		switch claim := v.PersistentVolumeClaim; {
		case v.EmptyDir != nil || kubelet.AsProjected(v.VolumeSource) != nil:
			continue
		case v.Ephemeral != nil || reflect.ValueOf(v.VolumeSource).IsZero():
		case claim != nil && !request.RanHere:
			why = "the claim " + claim.ClaimName + " is the server's"
		case claim != nil && strings.HasPrefix(claim.ClaimName, p.pod.Labels[spec.LabelWorkflow]+"-"):
			why = "the claim " + claim.ClaimName + " went when the run ended (`run --debug` opens a shell before that)"
		case request.RanHere || v.HostPath != nil && request.TrustsHost:
			continue
		case v.HostPath != nil:
			why = "the hostPath " + v.HostPath.Path + " is that of the server's node (see --allow)"
		default:
			why = "only a cluster can mount it"
		}
		if v.VolumeSource = emptyDir(); why != "" {
			p.miss("the files of %s: %s", p.describeVolume(v.Name), why)
		}
	}
}

// describeVolume adds where the shell would find the volume.
func (p *Plan) describeVolume(name string) string {
	for _, c := range p.pod.Spec.Containers {
		for _, mount := range c.VolumeMounts {
			if c.Name == p.Container && mount.Name == name {
				return "volume " + name + ", at " + mount.MountPath
			}
		}
	}
	return "volume " + name
}
