package lint

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

func (l *linter) loop(field string, step *spec.Step, s scope) {
	if countSet(len(step.WithItems) > 0, step.WithParam != "", step.WithSequence != nil) > 1 {
		l.fail(field, "has more than one loop", "keep one of withItems, withParam and withSequence")
	}
	l.loopWidth(field+".withItems", uint64(len(step.WithItems)))
	for i, item := range step.WithItems {
		if bytes.Contains(item, []byte("{{")) {
			l.itemTags(index(field+".withItems", i), item, s)
		}
	}
	if step.WithParam != "" {
		l.withParam(field+".withParam", step.WithParam, s)
	}
	if step.WithSequence != nil {
		l.sequence(field+".withSequence", step.WithSequence)
		checkTags(l, field+".withSequence", step.WithSequence, s)
	}
}

// itemTags checks each string inside an item. One may refer to another of the item's keys.
func (l *linter) itemTags(field string, item spec.Item, s scope) {
	tokens := json.NewDecoder(bytes.NewReader(item))
	tokens.UseNumber()
	for token, err := tokens.Token(); err == nil; token, err = tokens.Token() {
		if text, ok := token.(string); ok {
			l.tags(field, text, s.with(anyItem))
		}
	}
}

func (l *linter) withParam(field, list string, s scope) {
	if expression.HasTags(list) {
		l.tags(field, list, s)
		return
	}
	defer l.atRunTime()()
	var items []json.RawMessage
	if json.Unmarshal([]byte(list), &items) != nil {
		l.fail(field, quoted(list)+" is not a JSON list", `write a list such as '["a", "b"]', or a {{tag}} that gives one`)
	}
	l.loopWidth(field, uint64(len(items)))
}

func (l *linter) sequence(field string, sequence *spec.Sequence) {
	if sequence.Count != nil && sequence.End != nil {
		l.fail(field, "has both count and end", "keep one")
	} else if sequence.Count == nil && sequence.End == nil {
		l.fail(field, "has neither count nor end", "set one")
	}
	l.loopWidth(field+".count", uint64(l.count(field+".count", sequence.Count)))
	start, startKnown := l.integer(field+".start", sequence.Start)
	end, endKnown := l.integer(field+".end", sequence.End)
	if endKnown && (startKnown || sequence.Start == nil) {
		// Unsigned, and capped before adding one, so that no pair of ends overflows.
		distance := uint64(max(start, end)) - uint64(min(start, end))
		l.loopWidth(field+".end", min(distance, spec.MaxLoopWidth)+1)
	}
}

func (l *linter) loopWidth(field string, width uint64) {
	if width > spec.MaxLoopWidth {
		l.fail(field, fmt.Sprintf("the loop has more than the limit of %d items", spec.MaxLoopWidth), "give each step a batch of items")
	}
}
