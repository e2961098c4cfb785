package plan

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/orchestrator/plan"
	"github.com/landfall-workflows/landfall/services/orchestrator/simulation"
)

// standIn takes the place of an unknown value in a field whose form Kubernetes checks. It is short enough to name a port.
const standIn = "at-run-time"

const preamble = `# Each pod starts Landfall's executor, which is sent the command and the script that are in the comment above the pod.
# What is between « and » is known at run time. So are "` + standIn + `", "` + simulation.NameSuffix + `", and the numbers in names that have either.
`

// manifests writes pods as they are planned, so that none has to be kept.
type manifests struct {
	out     io.Writer
	written map[*plan.Step]bool
	err     error
}

func (m *manifests) write(step *plan.Step, pod *corev1.Pod) {
	if len(m.written) == 0 {
		fmt.Fprint(m.out, preamble)
	}
	m.written[step] = true
	fmt.Fprintln(m.out, "---")
	m.comment(step)
	document, err := withStandIns(pod)
	if err == nil {
		err = render.YAML(m.out, document)
	}
	if m.err == nil {
		m.err = err
	}
}

// finish names the steps that may have pods, and have no manifest.
func (m *manifests) finish(made *plan.Plan) error {
	for steps := roots(made); len(steps) > 0; steps = steps[1:] {
		step := steps[0]
		steps = append(append(steps, step.Steps...), step.Hooks...)
		inPod := step.Skipped == "" && step.Kind != plan.KindLoop && spec.Body(step.Kind).InPod()
		if unexpanded(step) || inPod && !m.written[step] {
			fmt.Fprintln(m.out, "# No manifest can be made yet for the following step.")
			m.comment(step)
		}
	}
	return m.err
}

func (m *manifests) comment(step *plan.Step) {
	var guards details
	for at := step; at != nil; at = at.Parent {
		guards = append(conditions(at), guards...)
	}
	for _, d := range slices.Concat(details{{"step", step.Path()}}, guards, work(step)) {
		label := d.label
		for line := range strings.Lines(d.text.String()) {
			fmt.Fprintln(m.out, strings.TrimRight(fmt.Sprintf("# %-10s%s", label, printable(strings.TrimSuffix(line, "\n"))), " "))
			label = ""
		}
	}
}

// printable spells out what would end a comment, or what a YAML reader refuses.
func printable(line string) string {
	var text strings.Builder
	for _, r := range line {
		if unicode.IsPrint(r) || r == '\t' {
			text.WriteRune(r)
		} else {
			text.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return text.String()
}

// withStandIns encodes a pod. An unknown value is described in the fields that take any text.
func withStandIns(pod *corev1.Pod) (json.RawMessage, error) {
	describe := func(text *string) { *text = plan.Text(*text).String() }
	for key, value := range pod.Annotations {
		pod.Annotations[key] = plan.Text(value).String()
	}
	for key, value := range pod.Labels {
		if expression.HasUnknown(value) && len(replaceUnknown(value)) > validation.LabelValueMaxLength {
			pod.Labels[key] = standIn
		}
	}
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			container := &containers[i]
			for _, words := range [][]string{container.Command, container.Args} {
				for w := range words {
					describe(&words[w])
				}
			}
			for v := range container.Env {
				describe(&container.Env[v].Value)
			}
			if expression.HasUnknown(string(container.ImagePullPolicy)) {
				container.ImagePullPolicy = ""
			}
		}
	}
	document, err := json.Marshal(struct {
		metav1.TypeMeta `json:",inline"`

		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     corev1.PodSpec    `json:"spec"`
	}{metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, pod.ObjectMeta, pod.Spec})
	return json.RawMessage(replaceUnknown(string(document))), err
}

func replaceUnknown(text string) string {
	return expression.ReplaceUnknown(text, func(source string) string {
		if source == simulation.NameSuffix {
			return source
		}
		return standIn
	})
}
