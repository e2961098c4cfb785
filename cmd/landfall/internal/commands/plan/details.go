package plan

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/orchestrator/plan"
)

// detail is one thing that is said of a step. Its text may have many lines.
type detail struct {
	label string
	text  plan.Text
}

type details []detail

func (d *details) add(label string, text plan.Text) {
	if text != "" {
		*d = append(*d, detail{label, text})
	}
}

func (d *details) addValues(label string, values []plan.Value) {
	for _, value := range values {
		d.add(label, value.Name+" = "+value.Value)
	}
}

// conditions are what a run has to decide before the step starts.
func conditions(step *plan.Step) (d details) {
	d.add("only if", step.Depends)
	d.add("for each", step.ForEach)
	d.add("when", step.When)
	if step.MemoKey != "" {
		d.add("unless", "memoized under "+step.MemoKey)
	}
	return d
}

// work is what a step is given, and what it does.
func work(step *plan.Step) (d details) {
	d.addValues("input", step.Parameters)
	d.addValues("artifact", step.Artifacts)
	d.add("action", step.Action)
	d.add("body", step.Body)
	for _, container := range step.Containers {
		if container.Name == spec.MainContainer && len(step.Containers) == 1 {
			d.add("image", container.Image)
		} else {
			d.add(cmp.Or(container.Role, "container"), container.Name+", image "+container.Image)
		}
		d.add("after", join(container.After, ", "))
		d.addValues("env", container.Env)
		d.add("command", commandLine(container.Command))
		d.add("script", container.Script)
	}
	for _, note := range step.Notes {
		d.add("note", note)
	}
	d.add("problem", step.Problem)
	return d
}

// plainWord matches a word that a shell would leave as it is, or that is all one unknown value.
var plainWord = regexp.MustCompile(`^([\w@%+=:,./-]+|«[^«»]*»)$`)

// commandLine shows where each word starts and ends.
func commandLine(words []plan.Text) plan.Text {
	quoted := make([]plan.Text, len(words))
	for i, word := range words {
		switch text := word.String(); {
		case plainWord.MatchString(text):
			quoted[i] = word
		case strings.Contains(text, "'") && !strings.ContainsAny(text, "\"$`\\"):
			quoted[i] = `"` + word + `"`
		default:
			quoted[i] = plan.Text("'" + strings.ReplaceAll(string(word), "'", `'\''`) + "'")
		}
	}
	return join(quoted, " ")
}

func join(all []plan.Text, separator string) plan.Text {
	var joined strings.Builder
	for i, text := range all {
		if i > 0 {
			joined.WriteString(separator)
		}
		joined.WriteString(string(text))
	}
	return plan.Text(joined.String())
}
