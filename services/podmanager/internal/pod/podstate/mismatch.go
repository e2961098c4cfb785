package podstate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/placement"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podspec"
)

// mismatchWords are what Windows and the container runtimes say of an image made for another system.
var mismatchWords = []string{
	"0xc0370101",
	"the container operating system does not match the host operating system",
	"no match for platform in manifest",
	"no matching manifest for",
	"cannot be used on this platform",
}

// unexpectedExit is Windows' code for any container that dies as it starts. Landfall's own has
// hardly another reason to.
const unexpectedExit = "0xc0370106"

// Mismatch is an image that the pod's node cannot run.
type Mismatch struct {
	pod *corev1.Pod
	// container is empty for the pod's sandbox.
	container string
	// words are the runtime's.
	words   string
	certain bool
}

// FindMismatch returns nil if there is none, or if something else is already ending the pod.
func FindMismatch(pod *corev1.Pod, events []*corev1.Event) *Mismatch {
	if cause, _ := disruption(pod); cause != landfallv1.Cause_CAUSE_UNSPECIFIED {
		return nil
	}
	for _, status := range allStatuses(pod) {
		for _, words := range startErrors(status, events) {
			certain := saysMismatch(words)
			if certain || status.Name == podspec.InitContainer && strings.Contains(strings.ToLower(words), unexpectedExit) {
				return &Mismatch{pod, status.Name, words, certain}
			}
		}
	}
	if warning := setUpWarning(pod, events); warning != nil && saysMismatch(warning.Message) {
		return &Mismatch{pod, "", blockedBy(warning).message, true}
	}
	return nil
}

func saysMismatch(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(mismatchWords, func(words string) bool { return strings.Contains(text, words) })
}

// startErrors are the runtime's words on a container that has not run; never what one printed.
func startErrors(status corev1.ContainerStatus, events []*corev1.Event) (all []string) {
	if end := status.State.Terminated; end != nil && (end.Reason == reasonStartError || end.Reason == reasonCannotRun) {
		return []string{end.Message}
	}
	if status.State.Waiting == nil {
		return nil
	}
	// The status comes later than the event, and during a back-off it may leave out the reason.
	for _, event := range events {
		if event.Reason == "Failed" && isAbout(event, status.Name) {
			all = append(all, event.Message)
		}
	}
	slices.Sort(all)
	return slices.Insert(all, 0, status.State.Waiting.Message)
}

// State is that of the pod, which can never start. The labels are its node's, or nil if unknown.
func (m *Mismatch) State(node map[string]string) *collectorv1.PodState {
	label := func(key string) string { return cmp.Or(node[key], placement.Label(&m.pod.Spec, key)) }
	windows := node[corev1.LabelOSStable] == string(corev1.Windows) || node == nil && placement.IsWindows(&m.pod.Spec)
	build := label(corev1.LabelWindowsBuild)

	where := "node " + m.pod.Spec.NodeName
	switch system, arch := label(corev1.LabelOSStable), label(corev1.LabelArchStable); {
	case build != "":
		where += " (Windows build " + build + ")"
	case windows:
		where += " (its label " + corev1.LabelWindowsBuild + " has its Windows build)"
	case system != "" && arch != "":
		where += " (" + system + "/" + arch + ")"
	}
	why := "the image is made for another system or build"
	if !m.certain {
		why = "most likely " + why
	}
	message := fmt.Sprintf("%s cannot start on %s: %s. %s. The runtime said: %s", m.subject(), where, why, m.fix(windows, build), m.words)
	state := describe(m.pod, dead(landfallv1.Cause_CAUSE_OS_MISMATCH, message))
	// It never ran, so the exit code that the runtime made up for it is not the step's.
	state.Exits = slices.DeleteFunc(state.Exits, func(exit *collectorv1.ContainerExit) bool { return exit.GetContainer() == m.container })
	return state
}

// subject names the image as the spec has it: the status may have another of its names, or none.
func (m *Mismatch) subject() string {
	for _, container := range slices.Concat(m.pod.Spec.InitContainers, m.pod.Spec.Containers) {
		if container.Name == m.container {
			return fmt.Sprintf("container %q, with image %q,", container.Name, container.Image)
		}
	}
	return "the pod's sandbox"
}

func (m *Mismatch) fix(windows bool, build string) string {
	switch {
	case m.container == "":
		return "Give the node's container runtime a sandbox (pause) image for its build"
	case windows && !placement.IsWindows(&m.pod.Spec):
		return "Set " + corev1.LabelOSStable + " in the step's nodeSelector: without it, the pod is made for Linux"
	case windows && m.container == podspec.InitContainer:
		return fmt.Sprintf("That is Landfall's executor image: build it with a base for %s (make images WINDOWS_BASES=...), "+
			"or select the build with %s and name an image for it under windowsExecutorImages in the config",
			cmp.Or(build, "that build"), corev1.LabelWindowsBuild)
	case windows:
		return "Use an image for that build, or select nodes of the image's build with " + corev1.LabelWindowsBuild
	}
	return "Use an image for that platform, or select other nodes with " + corev1.LabelOSStable + " and " + corev1.LabelArchStable
}
