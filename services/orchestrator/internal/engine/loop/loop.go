// Package loop expands withItems, withParam and withSequence into items, gives each item its name and
// variables, and gathers the items' outputs. An item is kept as JSON.
package loop

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
)

// Expand works out the items of a step's loop. A step with no loop has none.
func Expand(step *spec.Step, scope expression.Scope) (*orchestratorv1.StepPlan, error) {
	planned := &orchestratorv1.StepPlan{Name: step.Name, Loops: step.Loops()}
	var err error
	switch {
	case step.WithParam != "":
		planned.Items, err = paramItems(step.WithParam, scope)
	case step.WithSequence != nil:
		planned.Items, err = sequenceItems(step.WithSequence, scope)
	default:
		planned.Items, err = literalItems(step.WithItems, scope)
	}
	if err != nil {
		// A loop over the output of a skipped step is no error if it is not to run either.
		if holds, _, whenErr := values.When(step.When, scope); whenErr == nil && !holds && !usesItem(step.When) {
			planned.Items, err = nil, nil
		}
	}
	return planned, err
}

func usesItem(text string) bool {
	return slices.ContainsFunc(expression.TextReferences(text), func(path []string) bool {
		return len(path) == 0 || path[0] == "item"
	})
}

func checkWidth(field string, width int) error {
	if width > spec.MaxLoopWidth || width < 0 {
		return fmt.Errorf("%s: a loop may have at most %d items", field, spec.MaxLoopWidth)
	}
	return nil
}

func paramItems(param string, scope expression.Scope) ([]string, error) {
	text, err := expression.SubstituteAll(param, "withParam", scope)
	if err != nil {
		return nil, err
	}
	var list []spec.Item
	if err := json.Unmarshal([]byte(text), &list); err != nil {
		return nil, fmt.Errorf("withParam: %.200q is not a JSON list", text)
	}
	items := make([]string, len(list))
	for i, item := range list {
		items[i] = string(item)
	}
	return items, checkWidth("withParam", len(items))
}

func literalItems(list []spec.Item, scope expression.Scope) ([]string, error) {
	items, size := make([]string, len(list)), 0
	for i, item := range list {
		var err error
		if items[i], err = substituteInJSON(string(item), scope); err != nil {
			return nil, fmt.Errorf("withItems[%d]: %w", i, err)
		}
		if size += len(items[i]); size > expression.MaxText {
			return nil, fmt.Errorf("withItems[%d]: the items take more than %d MiB", i, expression.MaxText>>20)
		}
	}
	return items, checkWidth("withItems", len(items))
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// substituteInJSON decodes each string before it replaces the tags in it, so that values stay data.
func substituteInJSON(document string, scope expression.Scope) (string, error) {
	if !strings.Contains(document, "{{") {
		return document, nil
	}
	var failure error
	var size values.Size
	document = jsonString.ReplaceAllStringFunc(document, func(literal string) string {
		if failure != nil {
			return literal
		}
		text, err := expression.Substitute(jsonText(literal), scope)
		failure = cmp.Or(err, size.Add(text))
		return values.JSON(text)
	})
	return document, failure
}

func sequenceItems(declared *spec.Sequence, scope expression.Scope) ([]string, error) {
	sequence, err := expression.SubstituteAll(declared, "withSequence", scope)
	if err != nil {
		return nil, err
	}
	start, step, width, err := sequenceRange(sequence)
	if err != nil {
		return nil, fmt.Errorf("withSequence: %w", err)
	}
	if err := checkWidth("withSequence", width); err != nil {
		return nil, err
	}
	format := cmp.Or(sequence.Format, "%d")
	if sample := fmt.Sprintf(format, start); len(sample)*width > expression.MaxText {
		return nil, fmt.Errorf("withSequence.format: the items would take more than %d MiB", expression.MaxText>>20)
	}
	items := make([]string, width)
	for i := range items {
		items[i] = values.JSON(fmt.Sprintf(format, start+i*step))
	}
	return items, nil
}

func sequenceRange(sequence *spec.Sequence) (start, step, width int, err error) {
	if sequence.Start != nil {
		if start, err = spec.ParseCount(sequence.Start); err != nil {
			return 0, 0, 0, fmt.Errorf("start: %w", err)
		}
	}
	switch {
	case sequence.End != nil:
		end, err := spec.ParseCount(sequence.End)
		if err != nil {
			return 0, 0, 0, fmt.Errorf("end: %w", err)
		}
		// Floats, so that a span too wide for an int is refused rather than wrapped around.
		span := min(math.Abs(float64(end)-float64(start)), spec.MaxLoopWidth)
		return start, cmp.Compare(end, start), int(span) + 1, nil
	case sequence.Count != nil:
		count, err := spec.ParseCount(sequence.Count)
		if err == nil && count < 0 {
			err = fmt.Errorf("%d is negative", count)
		}
		if err != nil {
			return 0, 0, 0, fmt.Errorf("count: %w", err)
		}
		return start, 1, count, nil
	}
	return 0, 0, 0, errors.New("give count or end")
}
