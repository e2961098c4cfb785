package locks

import "slices"

// vertex is a ticket or a lock, in the graph of who waits for what.
type vertex struct {
	ticket *ticketState // nil for a lock
	lock   string
	next   []*vertex

	// visit and lowest are Tarjan's numbers, from 1.
	visit, lowest int
	// component is the first-visited of the vertices that it both reaches and is reached by.
	component *vertex
}

func (v *vertex) waitFor(other *vertex) { v.next = append(v.next, other) }

// knots returns the strongly connected components, reached from some vertices, that no edge leaves.
// Where every vertex has an edge, each of those holds a cycle.
func knots(from []*vertex) (found [][]*vertex) {
	var stack []*vertex
	var visits int
	var search func(v *vertex)
	search = func(v *vertex) {
		visits++
		v.visit, v.lowest = visits, visits
		depth := len(stack)
		stack = append(stack, v)
		for _, w := range v.next {
			if w.visit == 0 {
				search(w)
			}
			if w.component == nil {
				v.lowest = min(v.lowest, w.lowest)
			}
		}
		if v.lowest < v.visit {
			return
		}
		members := stack[depth:]
		for _, member := range members {
			member.component = v
		}
		if stack = stack[:depth]; !slices.ContainsFunc(members, leadsOut) {
			found = append(found, slices.Clone(members))
		}
	}
	for _, v := range from {
		if v.visit == 0 {
			search(v)
		}
	}
	return found
}

func leadsOut(v *vertex) bool {
	return slices.ContainsFunc(v.next, func(w *vertex) bool { return w.component != v.component })
}

// shortestCycle returns the way from a vertex of a knot back to itself, starting with it.
func shortestCycle(start *vertex) (cycle []*vertex) {
	cameFrom := map[*vertex]*vertex{}
	for queue := []*vertex{start}; cameFrom[start] == nil; queue = queue[1:] {
		for _, w := range queue[0].next {
			if cameFrom[w] == nil {
				cameFrom[w], queue = queue[0], append(queue, w)
			}
		}
	}
	for v := cameFrom[start]; v != start; v = cameFrom[v] {
		cycle = append(cycle, v)
	}
	cycle = append(cycle, start)
	slices.Reverse(cycle)
	return cycle
}
