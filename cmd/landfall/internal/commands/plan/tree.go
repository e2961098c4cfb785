package plan

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/orchestrator/plan"
)

// How much of one detail the tree shows.
const (
	maxLines     = 12
	maxLineBytes = 400
)

// tree writes a plan for people to read.
type tree struct {
	out   io.Writer
	style render.Style

	certainPods, possiblePods, skipped int
	// open is set if there may be pods that are not counted.
	open, unknown, shortened bool
}

func (t *tree) write(made *plan.Plan) {
	fmt.Fprintln(t.out, "Workflow", t.show(made.Name))
	for _, note := range made.Notes {
		fmt.Fprintln(t.out, "  "+t.show(note))
	}
	for _, root := range roots(made) {
		fmt.Fprintln(t.out)
		t.writeStep(root, "", "", false)
	}
	summary := count(t.certainPods, "pod") + " would run if every step succeeds"
	if t.open {
		summary += ". How many more may run is known at run time"
	} else if t.possiblePods > 0 {
		summary += fmt.Sprintf(", and %d more may run", t.possiblePods)
	}
	if t.skipped > 0 {
		summary += ". " + count(t.skipped, "step") + " would be skipped"
	}
	if len(made.Problems) == 0 {
		fmt.Fprintf(t.out, "\n%s.\n", summary)
	} else {
		fmt.Fprintln(t.out)
	}
	if t.unknown {
		fmt.Fprintf(t.out, "What is between %s and %s is known at run time.\n", t.style.Pick("«", "<<"), t.style.Pick("»", ">>"))
	}
	if t.shortened {
		fmt.Fprintln(t.out, "Long values are shortened here, and are whole with -o json.")
	}
}

// writeStep puts lead before the step's first line, and indent before the rest.
func (t *tree) writeStep(step *plan.Step, lead, indent string, conditional bool) {
	conditional = conditional || len(conditions(step)) > 0
	t.tally(step, conditional)
	fmt.Fprintln(t.out, lead+t.title(step))
	below, guide := slices.Concat(step.Steps, step.Hooks), "   "
	if len(below) > 0 {
		guide = t.style.Pick("│  ", "|  ")
	}
	if step.Skipped == "" {
		for _, d := range slices.Concat(conditions(step), work(step)) {
			t.writeDetail(indent+guide, d)
		}
	}
	for i, inner := range below {
		branch, continued := t.style.Pick("├─ ", "|- "), t.style.Pick("│  ", "|  ")
		if i == len(below)-1 {
			branch, continued = t.style.Pick("└─ ", "`- "), "   "
		}
		t.writeStep(inner, indent+branch, indent+continued, conditional)
	}
}

func (t *tree) tally(step *plan.Step, conditional bool) {
	switch body := spec.Body(step.Kind); {
	case step.Skipped != "":
		t.skipped++
		return
	case step.Kind == plan.KindLoop || !body.InPod():
		t.open = t.open || unexpanded(step)
	case conditional:
		t.possiblePods++
	default:
		t.certainPods++
	}
	t.open = t.open || step.ForEach != ""
}

// unexpanded reports whether a step may call templates that the plan does not show.
func unexpanded(step *plan.Step) bool {
	return step.Skipped == "" && len(step.Steps) == 0 && slices.Contains([]spec.Body{"", spec.BodySteps, spec.BodyDAG}, spec.Body(step.Kind))
}

func (t *tree) title(step *plan.Step) string {
	title := t.show(t.shorten(step.Name))
	if step.Group > 0 {
		title = fmt.Sprintf("%d. %s", step.Group, title)
	}
	if step.Skipped != "" {
		return t.style.Faint(title + "  skipped: " + t.show(t.shorten(step.Skipped)))
	}
	about := step.Kind
	if step.Kind == plan.KindLoop {
		about = count(len(step.Steps), "item")
	} else if step.Template != "" && step.Template != step.Name {
		about = strings.TrimSpace(about + " " + t.show(step.Template))
	}
	if about != "" {
		title += "  " + t.style.Faint("("+about+")")
	}
	if len(step.After) > 0 {
		title += "  after " + t.show(t.shorten(join(step.After, ", ")))
	}
	return title
}

func (t *tree) writeDetail(indent string, d detail) {
	label, lines := d.label, strings.SplitN(strings.TrimRight(string(d.text), "\n"), "\n", maxLines+1)
	if len(lines) > maxLines {
		lines[maxLines], t.shortened = "...", true
	}
	for _, line := range lines {
		text := t.show(t.shorten(plan.Text(strings.ReplaceAll(line, "\t", "    "))))
		if d.label == "problem" {
			text = t.style.Red(text)
		}
		fmt.Fprintln(t.out, strings.TrimRight(indent+t.style.Faint(fmt.Sprintf("%-10s", label))+text, " "))
		label = ""
	}
}

func (t *tree) shorten(text plan.Text) plan.Text {
	if len(text) <= maxLineBytes {
		return text
	}
	t.shortened = true
	return plan.Text(strings.ToValidUTF8(string(text[:maxLineBytes]), "")) + " ..."
}

func (t *tree) show(text plan.Text) string {
	t.unknown = t.unknown || !text.Known()
	return expression.ReplaceUnknown(render.Clean(string(text)), func(source string) string {
		return t.style.Yellow(t.style.Pick("«", "<<") + render.Clean(source) + t.style.Pick("»", ">>"))
	})
}
