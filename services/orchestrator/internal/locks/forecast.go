package locks

import "math"

// forecast plays the board forward as well as it could go: each holder ends once nothing inside it
// waits, and each waiter ends as soon as it has had its turn. What is left can never move.
type forecast struct {
	parties []*party
	queues  []*queue
	// stirred are the queues that may have room for their next waiter.
	stirred []*queue
}

// party is a ticket in a forecast.
type party struct {
	*Entry

	vertex vertex
	// holders are those that it is inside, and queues those of its locks.
	holders []*party
	queues  []*queue
	// fills are the queues in which it takes up room: as a holder, or by a place that is kept for it.
	fills []*queue
	// lacks counts a holder's waiters, or the locks that have yet to have room for a waiter.
	lacks int
	// heldBack says that a limit on parallel workflows may be full, so that no place need be kept for it.
	heldBack bool
}

// queue is a lock in a forecast.
type queue struct {
	vertex  vertex
	room    int
	waiters []*party
	// reached counts the waiters that it has had room for.
	reached int
	// spare is the room that would be left if no holder ended, and all who can got their turn.
	spare int
}

func newForecast(limits map[string]int, entries []Entry) *forecast {
	f := &forecast{}
	f.seat(limits, entries)
	f.nest()
	for _, q := range f.queues {
		q.spare = q.room
		f.noteIfFull(q)
	}
	for _, p := range f.parties {
		if p.Granted && p.lacks == 0 {
			f.vacate(p)
		}
	}
	for f.stirred = append(f.stirred, f.queues...); len(f.stirred) > 0; f.stirred = f.stirred[1:] {
		f.advance(f.stirred[0])
	}
	return f
}

// seat puts each ticket in its queues.
func (f *forecast) seat(limits map[string]int, entries []Entry) {
	queues := map[string]*queue{}
	for i := range entries {
		p := &party{Entry: &entries[i]}
		p.vertex.party = p
		f.parties = append(f.parties, p)
		for _, name := range p.Locks {
			q := queues[name]
			if q == nil {
				q = &queue{vertex: vertex{lock: name}, room: limits[name]}
				if q.room == 0 {
					q.room = math.MaxInt32 // Somebody has closed it, and its waiters wait for them, not for each other.
				}
				queues[name], f.queues = q, append(f.queues, q)
			}
			if p.queues = append(p.queues, q); p.Granted {
				p.fill(q)
			} else {
				q.waiters = append(q.waiters, p)
				p.lacks++
			}
		}
	}
}

// nest ties each waiter to the holders that it is inside.
func (f *forecast) nest() {
	type key struct {
		run    string
		number int64
	}
	holders := map[key]*party{}
	for _, p := range f.parties {
		if p.Granted {
			holders[key{p.RunUID, p.Number}] = p
		}
	}
	for _, p := range f.parties {
		for _, number := range p.Inside {
			if holder := holders[key{p.RunUID, number}]; holder != nil && !p.Granted {
				p.holders = append(p.holders, holder)
				holder.lacks++
			}
		}
	}
}

func (p *party) fill(q *queue) {
	q.room--
	p.fills = append(p.fills, q)
}

func (f *forecast) vacate(p *party) {
	for _, q := range p.fills {
		q.room++
	}
	f.stirred, p.fills = append(f.stirred, p.fills...), nil
}

// advance is to a forecast what walk is to the board.
func (f *forecast) advance(q *queue) {
	for ; q.room > 0 && q.reached < len(q.waiters); q.reached++ {
		p := q.waiters[q.reached]
		if p.lacks--; p.lacks == 0 {
			f.serve(p)
		} else if !p.heldBack && !IsQuota(q.vertex.lock) {
			p.fill(q)
		}
	}
}

// serve gives a waiter its turn.
func (f *forecast) serve(p *party) {
	f.vacate(p)
	for _, holder := range p.holders {
		if holder.lacks--; holder.lacks == 0 {
			f.vacate(holder)
		}
	}
	for _, q := range p.queues {
		if q.spare--; q.spare == 0 {
			f.noteIfFull(q)
		}
	}
}

// noteIfFull frees the places kept for the waiters of a limit on parallel workflows, if that is
// full or could fill. Others might pass them meanwhile.
func (f *forecast) noteIfFull(q *queue) {
	if q.spare > 0 || !IsQuota(q.vertex.lock) {
		return
	}
	for _, p := range q.waiters {
		p.heldBack = true
		f.vacate(p)
	}
}

// waits draws who waits for what, among all that can never move, and returns the waiters.
func (f *forecast) waits() (waiters []*vertex) {
	for _, q := range f.queues {
		for _, p := range q.waiters[q.reached:] {
			p.vertex.waitFor(&q.vertex)
		}
	}
	for _, p := range f.parties {
		for _, q := range p.fills {
			q.vertex.waitFor(&p.vertex)
		}
		if p.Granted || p.lacks == 0 {
			continue
		}
		for _, holder := range p.holders {
			holder.vertex.waitFor(&p.vertex)
		}
		waiters = append(waiters, &p.vertex)
	}
	return waiters
}
