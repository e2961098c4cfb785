package lint

import (
	"cmp"
	"slices"
)

// graph lists, for each task, the tasks that it depends on.
type graph [][]int

// sort gives an order in which each task follows its parents, and the cycles that make that
// untrue. Of cycles that share a task it gives one, which keeps the work linear.
func (g graph) sort() (order []int, cycles [][]int) {
	s := &sorter{graph: g, depth: make([]int, len(g))}
	for task := range g {
		if s.depth[task] == unseen {
			s.visit(task)
		}
	}
	return s.order, s.cycles
}

const (
	unseen = 0
	placed = -1
)

// sorter is a depth-first search.
type sorter struct {
	graph graph
	path  []int
	// depth is, for a task on the path, its index there plus one.
	depth []int
	// reported is how much of the path leads to a cycle that is already known.
	reported int

	order  []int
	cycles [][]int
}

func (s *sorter) visit(task int) {
	s.path = append(s.path, task)
	s.depth[task] = len(s.path)
	for _, parent := range s.graph[task] {
		if depth := s.depth[parent]; depth == unseen {
			s.visit(parent)
		} else if depth > s.reported {
			s.cycles = append(s.cycles, slices.Clone(s.path[depth-1:]))
			s.reported = len(s.path)
		}
	}
	s.path = s.path[:len(s.path)-1]
	s.reported = min(s.reported, len(s.path))
	s.depth[task] = placed
	s.order = append(s.order, task)
}

// ancestry asks whether task depends on ancestor, directly or not.
type ancestry struct{ task, ancestor int }

// answer settles the questions 64 at a time, with a bit for each, so that no task's set of
// ancestors is ever built. A pass covers only the stretch of the order that its questions span.
func (g graph) answer(order []int, questions []ancestry) []bool {
	rank := make([]int, len(g))
	for i, task := range order {
		rank[task] = i
	}
	sorted := make([]int, len(questions))
	for i := range sorted {
		sorted[i] = i
	}
	slices.SortFunc(sorted, func(a, b int) int {
		return cmp.Compare(rank[questions[a].ancestor], rank[questions[b].ancestor])
	})

	answers := make([]bool, len(questions))
	descends := make([]uint64, len(g))
	for batch := range slices.Chunk(sorted, 64) {
		first, last := rank[questions[batch[0]].ancestor], 0
		for bit, i := range batch {
			descends[questions[i].ancestor] |= 1 << bit
			last = max(last, rank[questions[i].task], rank[questions[i].ancestor])
		}
		stretch := order[first : last+1]
		g.inherit(stretch, descends)
		for bit, i := range batch {
			answers[i] = descends[questions[i].task]&(1<<bit) != 0
		}
		for _, task := range stretch {
			descends[task] = 0
		}
	}
	return answers
}

func (g graph) inherit(tasks []int, bits []uint64) {
	for _, task := range tasks {
		for _, parent := range g[task] {
			bits[task] |= bits[parent]
		}
	}
}
