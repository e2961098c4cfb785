package reuse

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/fingerprint"
)

// Entry is what a journal holds of one step. A run that reuses a result copies its entry.
type Entry struct {
	Key string `json:"key"`
	// Fingerprint covers all that the step was given, and what lay behind the names in that.
	Fingerprint fingerprint.Fingerprint `json:"fingerprint"`
	// Files has the state of each file of the machine that the step names, as it left them.
	Files map[string]string `json:"files,omitempty"`
	// Run is the workflow in which it ran.
	Run       string    `json:"run"`
	StartedAt time.Time `json:"startedAt"`
	// EndedAt is zero if it was killed, or still runs.
	EndedAt   time.Time `json:"endedAt,omitzero"`
	Succeeded bool      `json:"succeeded,omitempty"`
	HasResult bool      `json:"hasResult,omitempty"`
	// Flaw says why a success cannot be reused.
	Flaw string `json:"flaw,omitempty"`
}

// Step is a step that is about to start, with what a journal has found out about it.
type Step struct {
	*orchestratorv1.StepStart

	// Whole and Files are as an Entry's.
	Whole fingerprint.Fingerprint
	Files map[string]string
	// Shared has, for each of its mounts, the steps before it that had the same.
	Shared map[string]*orchestratorv1.Upstream
}

// Choose finds the newest result that a step may reuse. entries has the step's entry, or nil, in each earlier run,
// newest first. If none will do, the index is -1, and the reason is about the newest.
//
// An equal fingerprint is not enough, since steps also pass data in ways that no manifest shows. So the result must
// have been made after those of the steps which it now follows, in a run that had those very results.
func Choose(step Step, entries []*Entry, runs []string) (index int, reason string) {
	for i, entry := range entries {
		if entry == nil {
			continue
		}
		if why := cmp.Or(step.whyDifferent(entry, runs[i]), step.whyOutOfTurn(entry, i)); why != "" {
			reason = cmp.Or(reason, why)
			continue
		}
		// The same work, so an older success does not make up for this one.
		switch {
		case entry.EndedAt.IsZero():
			return -1, "it did not end in " + runs[i]
		case !entry.Succeeded:
			return -1, "it did not succeed in " + runs[i]
		case entry.Flaw != "":
			return -1, entry.Flaw
		case step.NeedsResult && !entry.HasResult:
			return -1, resultNotKept
		}
		return i, ""
	}
	return -1, cmp.Or(reason, "it has not run before")
}

func (s Step) whyDifferent(entry *Entry, run string) string {
	parts := fingerprint.Causes(s.Whole, entry.Fingerprint)
	for _, file := range fingerprint.Differences(s.Files, entry.Files) {
		parts = append(parts, "the file "+file)
	}
	if len(parts) == 0 {
		return ""
	}
	return "it differs from " + run + " in " + strings.Join(parts, ", ")
}

func (s Step) whyOutOfTurn(entry *Entry, run int) string {
	fault := func(u *orchestratorv1.Upstream) string {
		switch {
		case u == nil || u.Lacking&(1<<run) == 0 && !u.MadeAt.AsTime().After(entry.StartedAt):
			return ""
		case u.Lacking == ^uint64(0):
			return u.Last + ", which was not reused"
		}
		return u.Last + ", and its result was not made after that one's"
	}
	for _, mount := range slices.Sorted(maps.Keys(s.Shared)) {
		if other := fault(s.Shared[mount]); other != "" {
			return "it shares " + mount + " with " + other
		}
	}
	if other := fault(s.Followed); other != "" {
		return "it follows " + other
	}
	return ""
}
