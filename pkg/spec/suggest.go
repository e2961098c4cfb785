package spec

import (
	"fmt"
	"iter"
	"strings"
)

const mostEdits = 3

// Suggest gives a Fix that names the candidate of which word is most likely a misspelling,
// or "" if none is near.
func Suggest(word string, candidates iter.Seq[string]) string {
	const longest = 256
	if len(word) > longest {
		return ""
	}
	best, least := "", mostEdits
	for candidate := range candidates {
		if max(len(word)-len(candidate), len(candidate)-len(word)) > least {
			continue
		}
		typed, meant := differingParts(strings.ToLower(word), strings.ToLower(candidate))
		edits := editDistance(typed, meant)
		if edits > allowedEdits(typed) {
			continue
		}
		if edits < least || edits == least && (best == "" || candidate < best) {
			best, least = candidate, edits
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("did you mean %q?", best)
}

// allowedEdits is one for every three letters. A single letter is no misspelling of another.
func allowedEdits(typed string) int {
	if len(typed) < 2 {
		return 0
	}
	return max(len(typed)/3, 1)
}

// differingParts drops the whole words that two names share at each end, so that a long
// "inputs.parameters." does not make "uri" look like "gsd".
func differingParts(a, b string) (restOfA, restOfB string) {
	const separators = ".-_/"
	for {
		i := strings.IndexAny(a, separators)
		if i < 0 || !strings.HasPrefix(b, a[:i+1]) {
			break
		}
		a, b = a[i+1:], b[i+1:]
	}
	for {
		i := strings.LastIndexAny(a, separators)
		if i < 0 || !strings.HasSuffix(b, a[i:]) {
			return a, b
		}
		a, b = a[:i], strings.TrimSuffix(b, a[i:])
	}
}

// editDistance counts the insertions, deletions, replacements and swaps that turn a into b.
func editDistance(a, b string) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range len(b) {
			row[j+1] = min(previous[j], previous[j+1], row[j]) + 1
			if a[i] == b[j] {
				row[j+1] = previous[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
