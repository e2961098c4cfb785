package chaos

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/landfall-workflows/landfall/pkg/client"
)

// rule is something that the suite requires.
type rule string

const (
	mustEnd         rule = "every acknowledged submission ends"
	oneRun          rule = "a submission makes one workflow"
	startsOnce      rule = "no command starts twice"
	keepsResults    rule = "no acknowledged result is lost"
	matchesBaseline rule = "outputs are those of a run without faults"
	namesCause      rule = "a disrupted step ends with its cause"
	keepsLimits     rule = "a lock has no more holders than its limit"
	leavesNothing   rule = "nothing is left over"
	needsNoRepair   rule = "the sweep repairs nothing"
	logsNoError     rule = "no server crashes or logs an error"
)

// finding is a broken rule. Its subject is nil if it is about no one workflow.
type finding struct {
	rule    rule
	subject *subject
	detail  string
}

func (f finding) String() string {
	if f.subject == nil {
		return fmt.Sprintf("broken: %s: %s", f.rule, f.detail)
	}
	return fmt.Sprintf("broken: %s: %s: %s", f.rule, f.subject, f.detail)
}

// report is what a run did and found.
type report struct {
	mu       sync.Mutex
	findings []finding
	counts   map[string]int
}

func (r *report) find(rule rule, subject *subject, format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.findings = append(r.findings, finding{rule, subject, fmt.Sprintf(format, args...)})
}

func (r *report) count(what string, n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.counts == nil {
		r.counts = map[string]int{}
	}
	r.counts[what] += n
}

func (r *report) summary() string {
	var text strings.Builder
	for _, what := range slices.Sorted(maps.Keys(r.counts)) {
		fmt.Fprintf(&text, "\n%6d %s", r.counts[what], what)
	}
	return text.String()
}

func describe(run *client.Run) string {
	if run == nil {
		return "its state is unknown"
	}
	var text strings.Builder
	for _, n := range run.Nodes.InOrder() {
		fmt.Fprintln(&text, n.GetName(), n.GetPhase(), n.GetMessage(), n.GetWait().GetMessage(), n.GetAttempts())
	}
	return text.String()
}
