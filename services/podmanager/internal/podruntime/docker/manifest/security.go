package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/moby/api/types/container"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/grant"
)

// The user of the executor's image on Kubernetes.
const (
	toolboxUID  = 65532
	toolboxUser = "65532:65532"
)

// containedCapabilities are Docker's default ones, and those that reach no further than the pod's own namespaces and limits.
var containedCapabilities = []string{
	"AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE", "NET_RAW", "SETFCAP", "SETGID",
	"SETPCAP", "SETUID", "SYS_CHROOT", "IPC_LOCK", "NET_ADMIN", "SYS_NICE", "SYS_PTRACE",
}

func (p Pod) podSecurity() *corev1.PodSecurityContext {
	return cmp.Or(p.Spec().SecurityContext, &corev1.PodSecurityContext{})
}

func securityOf(c *corev1.Container) *corev1.SecurityContext {
	return cmp.Or(c.SecurityContext, &corev1.SecurityContext{})
}

func isSet(flag *bool) bool { return flag != nil && *flag }

// idsOf gives nil for what is left to the image.
func (p Pod) idsOf(c *corev1.Container) (user, group *int64) {
	own, all := securityOf(c), p.podSecurity()
	return cmp.Or(own.RunAsUser, all.RunAsUser), cmp.Or(own.RunAsGroup, all.RunAsGroup)
}

func (p Pod) moreGroups() []int64 {
	all := p.podSecurity()
	if all.FSGroup == nil {
		return all.SupplementalGroups
	}
	return append([]int64{*all.FSGroup}, all.SupplementalGroups...)
}

// secure applies the security contexts.
func (b Builder) secure(d *draft, c *corev1.Container, imageUser string) error {
	own, all := securityOf(c), b.podSecurity()
	user, group := b.idsOf(c)
	name, _, _ := strings.Cut(imageUser, ":")
	if name = cmp.Or(name, "0"); user != nil {
		name = strconv.FormatInt(*user, 10)
		d.User = name
	}
	if group != nil {
		d.User = fmt.Sprintf("%s:%d", name, *group)
	}
	for _, group := range b.moreGroups() {
		d.host.GroupAdd = append(d.host.GroupAdd, strconv.FormatInt(group, 10))
	}
	if id, err := strconv.Atoi(name); isSet(cmp.Or(own.RunAsNonRoot, all.RunAsNonRoot)) && (err != nil || id == 0) {
		return fmt.Errorf("it has runAsNonRoot, but its user is %q: set runAsUser to a number other than 0", name)
	}
	d.host.ReadonlyRootfs = isSet(own.ReadOnlyRootFilesystem)
	if own.AllowPrivilegeEscalation != nil && !*own.AllowPrivilegeEscalation {
		d.host.SecurityOpt = append(d.host.SecurityOpt, "no-new-privileges")
	}
	if powers := empower(&d.host, own, all); len(powers) > 0 {
		return b.Grants.Allowed.Check(strings.Join(powers, " and "), grant.Privileged)
	}
	return nil
}

// empower returns the fields that let the container reach beyond its pod.
func empower(host *container.HostConfig, own *corev1.SecurityContext, all *corev1.PodSecurityContext) (fields []string) {
	if host.Privileged = isSet(own.Privileged); host.Privileged {
		fields = append(fields, "privileged")
	}
	capabilities := cmp.Or(own.Capabilities, &corev1.Capabilities{})
	for _, capability := range capabilities.Drop {
		host.CapDrop = append(host.CapDrop, string(capability))
	}
	for _, capability := range capabilities.Add {
		name := strings.TrimPrefix(strings.ToUpper(string(capability)), "CAP_")
		if host.CapAdd = append(host.CapAdd, name); !slices.Contains(containedCapabilities, name) {
			fields = append(fields, "the capability "+name)
		}
	}
	if p := cmp.Or(own.SeccompProfile, all.SeccompProfile); p != nil && p.Type == corev1.SeccompProfileTypeUnconfined {
		host.SecurityOpt, fields = append(host.SecurityOpt, "seccomp=unconfined"), append(fields, "an Unconfined seccompProfile")
	}
	if p := cmp.Or(own.AppArmorProfile, all.AppArmorProfile); p != nil && p.Type == corev1.AppArmorProfileTypeUnconfined {
		host.SecurityOpt, fields = append(host.SecurityOpt, "apparmor=unconfined"), append(fields, "an Unconfined appArmorProfile")
	}
	return fields
}

// limit allows no swap, as Kubernetes does.
func limit(resources *container.Resources, limits corev1.ResourceList) {
	const period, leastQuota = 100_000, 1000 // Microseconds.
	resources.Memory, resources.MemorySwap = limits.Memory().Value(), limits.Memory().Value()
	// Unlike NanoCPUs, a quota may be more than the machine has.
	if cpu := limits.Cpu().MilliValue(); cpu > 0 {
		resources.CPUPeriod, resources.CPUQuota = period, max(cpu*period/1000, leastQuota)
	}
}

// feature is something that a pod may use, and the engine lacks.
type feature struct {
	field string
	used  bool
}

func refuse(features ...feature) error {
	for _, f := range features {
		if f.used {
			return unsupported(f.field)
		}
	}
	return nil
}

func (b Builder) checkPod() error {
	spec, all := b.Spec(), b.podSecurity()
	errs := []error{refuse(
		feature{"runtimeClassName", spec.RuntimeClassName != nil},
		feature{"resourceClaims", len(spec.ResourceClaims) > 0},
		feature{"the resources of a whole pod", spec.Resources != nil && len(spec.Resources.Limits) > 0},
		feature{"hostUsers: false", spec.HostUsers != nil && !*spec.HostUsers},
		feature{"supplementalGroupsPolicy: Strict", *cmp.Or(all.SupplementalGroupsPolicy, new(corev1.SupplementalGroupsPolicyMerge)) != corev1.SupplementalGroupsPolicyMerge},
	)}
	if spec.HostNetwork {
		errs = append(errs, b.Grants.Allowed.Check("hostNetwork", grant.HostNetwork))
	}
	if spec.HostPID || spec.HostIPC {
		errs = append(errs, b.Grants.Allowed.Check("hostPID or hostIPC", grant.Privileged))
	}
	for _, v := range spec.Volumes {
		if v.HostPath == nil {
			continue
		}
		if err := b.Grants.Allowed.HostPath(v.HostPath.Path); err != nil {
			errs = append(errs, fmt.Errorf("volume %q: %w", v.Name, err))
		}
	}
	return cmp.Or(errs...)
}

func (b Builder) checkContainer(c *corev1.Container) error {
	own, all := securityOf(c), b.podSecurity()
	seccomp, appArmor := cmp.Or(own.SeccompProfile, all.SeccompProfile), cmp.Or(own.AppArmorProfile, all.AppArmorProfile)
	features := []feature{
		{"volumeDevices", len(c.VolumeDevices) > 0},
		{"hostPort", !b.Spec().HostNetwork && slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return p.HostPort != 0 })},
		{"seLinuxOptions", cmp.Or(own.SELinuxOptions, all.SELinuxOptions) != nil},
		{"a Localhost seccompProfile", seccomp != nil && seccomp.Type == corev1.SeccompProfileTypeLocalhost},
		{"a Localhost appArmorProfile", appArmor != nil && appArmor.Type == corev1.AppArmorProfileTypeLocalhost},
		{"procMount", own.ProcMount != nil && *own.ProcMount != corev1.DefaultProcMount},
	}
	for name, amount := range c.Resources.Limits {
		isUsual := name == corev1.ResourceCPU || name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage
		features = append(features, feature{"the resource " + string(name), !isUsual && !amount.IsZero()})
	}
	if c.Resources.Limits.Memory().Sign() < 0 || c.Resources.Limits.Cpu().Sign() < 0 {
		return errors.New("its resources.limits must not be negative")
	}
	return refuse(features...)
}
