package lint

import (
	"math/rand/v2"
	"testing"
)

func TestAncestryAgreesWithAPlainSearch(t *testing.T) {
	const size = 60
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		g, shuffled := make(graph, size), random.Perm(size)
		for i := 1; i < size; i++ {
			for range random.IntN(3) {
				g[shuffled[i]] = append(g[shuffled[i]], shuffled[random.IntN(i)])
			}
		}
		questions := make([]ancestry, 300)
		for i := range questions {
			task := random.IntN(size)
			questions[i] = ancestry{task, (task + 1 + random.IntN(size-1)) % size}
		}
		order, cycles := g.sort()
		if len(cycles) > 0 {
			t.Fatalf("found %v in %v, which has no cycle", cycles, g)
		}
		for i, got := range g.answer(order, questions) {
			if q := questions[i]; got != reaches(g, q.task, q.ancestor) {
				t.Fatalf("%+v in %v: got %t", q, g, got)
			}
		}
	}
}

func reaches(g graph, from, to int) bool {
	for _, parent := range g[from] {
		if parent == to || reaches(g, parent, to) {
			return true
		}
	}
	return false
}
