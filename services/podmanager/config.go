package podmanager

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/landfall-workflows/landfall/pkg/platform/reserved"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/launches"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/entrypoint"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/inject"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podspec"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

// Config is the pod-manager's part of the config file. Its keys are Argo's, where Argo has them.
type Config struct {
	// Images maps an image's name, exactly as workflows write it, to its entry point.
	Images map[string]Image `json:"images,omitempty"`
	// Registries sets how to reach the registries of the images that are not in `images`. See docs/operate/registries.md.
	Registries Registries `json:"registries,omitzero"`
	// InstanceID is the value of the instance ID label on Landfall's pods, which makes an Argo controller ignore them. The intake takes the objects that have this label. The
	// default is "landfall".
	InstanceID string `json:"instanceID,omitempty"`
	// Namespace, if set, is the only namespace in which pods are created and watched.
	Namespace string `json:"namespace,omitempty"`
	// Reserved lists the objects in Landfall's own namespace that no workflow may use. The chart fills it in. See docs/operate/own-namespace.md.
	Reserved reserved.Objects `json:"reserved,omitzero"`
	// MainContainer holds defaults for every step's main container.
	MainContainer *corev1.Container `json:"mainContainer,omitempty"`
	// Executor holds settings, such as resources, for the init container that delivers the executor. The flag --executor-image overrides its image.
	Executor *corev1.Container `json:"executor,omitempty"`
	// ExecutorImageVolume makes Linux pods mount the executor's image as a volume, instead of running the init container. See docs/write/pod-reuse.md#image-volumes.
	ExecutorImageVolume bool `json:"executorImageVolume,omitempty"`
	// WindowsExecutorImages maps a Windows build, such as 10.0.17763, to the executor image for pods that select that build. See docs/write/windows.md#the-executors-image.
	WindowsExecutorImages map[string]string `json:"windowsExecutorImages,omitempty"`
	// PodGCDeleteDelayDuration is how long `podGC` waits before it deletes a pod. The default is 5s.
	PodGCDeleteDelayDuration *metav1.Duration `json:"podGCDeleteDelayDuration,omitempty"`
	// ResourceRateLimit limits the rate at which all replicas together create pods. By default there is no limit. See docs/operate/throttling.md.
	ResourceRateLimit *RateLimit `json:"resourceRateLimit,omitempty"`
}

type (
	// Image has the keys `entrypoint` and `cmd`.
	Image = entrypoint.Image
	// Registries has the keys `mirrors` and `insecure`.
	Registries = entrypoint.Hosts
	// RateLimit has the keys `limit` and `burst`.
	RateLimit = store.RateLimit
)

var windowsBuild = regexp.MustCompile(`^\d+\.\d+\.\d+$`)

func (c Config) validate() error {
	if problems := validation.IsValidLabelValue(c.InstanceID); len(problems) > 0 {
		return fmt.Errorf("the config's instanceID %q is not valid: %s", c.InstanceID, strings.Join(problems, "; "))
	}
	if problems := validation.IsDNS1123Label(c.Namespace); c.Namespace != "" && len(problems) > 0 {
		return fmt.Errorf("the config's namespace %q is not valid: %s", c.Namespace, strings.Join(problems, "; "))
	}
	if delay := c.timing().DeleteDelay; delay < 0 {
		return fmt.Errorf("the config's podGCDeleteDelayDuration is %s, and must not be negative", delay)
	}
	if rate := c.ResourceRateLimit; rate != nil && (rate.Limit <= 0 || rate.Burst < 0) {
		return fmt.Errorf("the config's resourceRateLimit has limit %v and burst %d, but needs a limit above 0 and a burst that is not negative", rate.Limit, rate.Burst)
	}
	for build, image := range c.WindowsExecutorImages {
		if !windowsBuild.MatchString(build) || image == "" {
			return fmt.Errorf("the config's windowsExecutorImages has %q: %q, but needs a build such as 10.0.17763 and an image", build, image)
		}
	}
	return nil
}

func (c Config) timing() launches.Timing {
	timing := launches.DefaultTiming
	if delay := c.PodGCDeleteDelayDuration; delay != nil {
		timing.DeleteDelay = delay.Duration
	}
	return timing
}

func (c Config) executor(image string) inject.Options {
	image = cmp.Or(image, cmp.Or(c.Executor, &corev1.Container{}).Image)
	return inject.Options{Image: image, WindowsImages: c.WindowsExecutorImages, ImageVolume: c.ExecutorImageVolume}
}

func (c Config) defaults() podspec.Defaults {
	executor := *cmp.Or(c.Executor, &corev1.Container{})
	executor.Image = "" // The runtime chooses it for each pod, unless a patch does.
	return podspec.Defaults{Main: c.MainContainer, Init: &executor}
}
