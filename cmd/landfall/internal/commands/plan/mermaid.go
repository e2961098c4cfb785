package plan

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/services/orchestrator/plan"
)

// maxLabel is how many characters of one line a box shows.
const maxLabel = 120

// graph writes a plan as a Mermaid flowchart. A loop, and a template with steps, is a subgraph.
type graph struct {
	out io.Writer
	ids int
}

func writeGraph(out io.Writer, made *plan.Plan) {
	fmt.Fprint(out, `flowchart TD
  classDef conditional stroke-dasharray:6 4
  classDef skipped opacity:0.4
  classDef problem stroke:red,stroke-width:3px
`)
	g := &graph{out: out}
	if made.Entrypoint != nil {
		g.writeHooks("  ", g.writeStep("  ", made.Entrypoint), made.Hooks)
	}
}

func (g *graph) nextID() string {
	g.ids++
	return fmt.Sprint("n", g.ids)
}

// writeStep returns the step's ID.
func (g *graph) writeStep(indent string, step *plan.Step) string {
	id := g.nextID()
	if len(step.Steps) > 0 {
		fmt.Fprintf(g.out, "%ssubgraph %s[\"%s\"]\n", indent, id, label(step, "; "))
		g.writeMembers(indent+"  ", step.Steps)
		fmt.Fprintln(g.out, indent+"end")
	} else {
		fmt.Fprintf(g.out, "%s%s[\"%s\"]\n", indent, id, label(step, "<br>"))
	}
	switch {
	case step.Problem != "":
		fmt.Fprintf(g.out, "%sclass %s problem\n", indent, id)
	case step.Skipped != "":
		fmt.Fprintf(g.out, "%sclass %s skipped\n", indent, id)
	case len(conditions(step)) > 0:
		fmt.Fprintf(g.out, "%sclass %s conditional\n", indent, id)
	}
	g.writeHooks(indent, id, step.Hooks)
	return id
}

func (g *graph) writeHooks(indent, owner string, hooks []*plan.Step) {
	for _, hook := range hooks {
		id := g.writeStep(indent, hook)
		fmt.Fprintf(g.out, "%s%s -.-> %s\n", indent, owner, id)
	}
}

func (g *graph) writeMembers(indent string, steps []*plan.Step) {
	byName, groups := map[plan.Text]string{}, [][]string{}
	for i, step := range steps {
		id := g.writeStep(indent, step)
		byName[step.Name] = id
		for _, need := range step.After {
			fmt.Fprintf(g.out, "%s%s --> %s\n", indent, byName[need], id)
		}
		if i == 0 || step.Group != steps[i-1].Group {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], id)
	}
	for i := 1; i < len(groups); i++ {
		before := groups[i-1]
		if len(before) > 1 && len(groups[i]) > 1 { // A junction spares an edge for each pair.
			junction := g.nextID()
			fmt.Fprintf(g.out, "%s%s --- %s((\" \"))\n", indent, strings.Join(before, " & "), junction)
			before = []string{junction}
		}
		fmt.Fprintf(g.out, "%s%s --> %s\n", indent, strings.Join(before, " & "), strings.Join(groups[i], " & "))
	}
}

func label(step *plan.Step, separator string) string {
	lines := []plan.Text{step.Name}
	if step.Skipped != "" {
		lines = append(lines, "skipped")
	} else {
		for _, d := range conditions(step) {
			lines = append(lines, plan.Text(d.label)+" "+d.text)
		}
		lines = slices.Concat(lines, step.Notes)
	}
	escaped := make([]string, len(lines))
	for i, line := range lines {
		escaped[i] = escape(line.String())
	}
	return strings.Join(escaped, separator)
}

// special matches all that Mermaid, Markdown or HTML might take for more than text. Mermaid finds the word
// "direction" even between quotes, and Markdown makes a link of "www.".
var special = regexp.MustCompile(`direction|www|^-|\. |[^\pL\pN «»().,=-]`)

// escape gives the first character of each of those as an entity.
func escape(text string) string {
	if runes := []rune(text); len(runes) > maxLabel {
		text = string(runes[:maxLabel]) + "..."
	}
	return special.ReplaceAllStringFunc(render.Clean(text), func(match string) string {
		first, size := utf8.DecodeRuneInString(match)
		return fmt.Sprintf("#%d;%s", first, match[size:])
	})
}
