package locks

import "math"

// simulation plays the lock table forward in the best case: each holder ends once nothing inside it
// waits, and each waiter ends as soon as it has had its locks. What is left can never move.
type simulation struct {
	tickets []*ticketState
	queues  []*queue
	// toAdvance holds the queues that may have room for their next waiter.
	toAdvance []*queue
}

// ticketState is a ticket in a simulation.
type ticketState struct {
	*Entry

	vertex vertex
	// holders are those that it is inside, and queues those of its locks.
	holders []*ticketState
	queues  []*queue
	// occupies are the queues in which it takes up room: as a holder, or by a place that is kept for it.
	occupies []*queue
	// waitsFor counts a holder's waiters, or the locks that have yet to have room for a waiter.
	waitsFor int
	// heldBack says that a limit on parallel workflows may be full, so that no place need be kept for it.
	heldBack bool
}

// queue is a lock in a simulation.
type queue struct {
	vertex  vertex
	room    int
	waiters []*ticketState
	// reached counts the waiters that it has had room for.
	reached int
	// spare is the room that would be left if no holder ended, and every waiter that can get its locks got them.
	spare int
}

func newSimulation(limits map[string]int, entries []Entry) *simulation {
	s := &simulation{}
	s.enqueue(limits, entries)
	s.nest()
	for _, q := range s.queues {
		q.spare = q.room
		s.releaseIfFull(q)
	}
	for _, t := range s.tickets {
		if t.Granted && t.waitsFor == 0 {
			s.release(t)
		}
	}
	for s.toAdvance = append(s.toAdvance, s.queues...); len(s.toAdvance) > 0; s.toAdvance = s.toAdvance[1:] {
		s.advance(s.toAdvance[0])
	}
	return s
}

// enqueue puts each ticket in its queues.
func (s *simulation) enqueue(limits map[string]int, entries []Entry) {
	queues := map[string]*queue{}
	for i := range entries {
		t := &ticketState{Entry: &entries[i]}
		t.vertex.ticket = t
		s.tickets = append(s.tickets, t)
		for _, name := range t.Locks {
			q := queues[name]
			if q == nil {
				q = &queue{vertex: vertex{lock: name}, room: limits[name]}
				if q.room == 0 {
					q.room = math.MaxInt32 // Somebody has closed it, and its waiters wait for them, not for each other.
				}
				queues[name], s.queues = q, append(s.queues, q)
			}
			if t.queues = append(t.queues, q); t.Granted {
				t.occupy(q)
			} else {
				q.waiters = append(q.waiters, t)
				t.waitsFor++
			}
		}
	}
}

// nest ties each waiter to the holders that it is inside.
func (s *simulation) nest() {
	type key struct {
		run    string
		number int64
	}
	holders := map[key]*ticketState{}
	for _, t := range s.tickets {
		if t.Granted {
			holders[key{t.RunUID, t.Number}] = t
		}
	}
	for _, t := range s.tickets {
		for _, number := range t.Inside {
			if holder := holders[key{t.RunUID, number}]; holder != nil && !t.Granted {
				t.holders = append(t.holders, holder)
				holder.waitsFor++
			}
		}
	}
}

func (t *ticketState) occupy(q *queue) {
	q.room--
	t.occupies = append(t.occupies, q)
}

func (s *simulation) release(t *ticketState) {
	for _, q := range t.occupies {
		q.room++
	}
	s.toAdvance, t.occupies = append(s.toAdvance, t.occupies...), nil
}

// advance is to a simulation what walk is to the lock table.
func (s *simulation) advance(q *queue) {
	for ; q.room > 0 && q.reached < len(q.waiters); q.reached++ {
		t := q.waiters[q.reached]
		if t.waitsFor--; t.waitsFor == 0 {
			s.grant(t)
		} else if !t.heldBack && !IsQuota(q.vertex.lock) {
			t.occupy(q)
		}
	}
}

// grant gives a waiter its locks, and ends it.
func (s *simulation) grant(t *ticketState) {
	s.release(t)
	for _, holder := range t.holders {
		if holder.waitsFor--; holder.waitsFor == 0 {
			s.release(holder)
		}
	}
	for _, q := range t.queues {
		if q.spare--; q.spare == 0 {
			s.releaseIfFull(q)
		}
	}
}

// releaseIfFull frees the places kept for the waiters of a limit on parallel workflows, if that is
// full or could become full. Others might pass them meanwhile.
func (s *simulation) releaseIfFull(q *queue) {
	if q.spare > 0 || !IsQuota(q.vertex.lock) {
		return
	}
	for _, t := range q.waiters {
		t.heldBack = true
		s.release(t)
	}
}

// waits builds the graph of who waits for what, among all that can never move, and returns the waiters.
func (s *simulation) waits() (waiters []*vertex) {
	for _, q := range s.queues {
		for _, t := range q.waiters[q.reached:] {
			t.vertex.waitFor(&q.vertex)
		}
	}
	for _, t := range s.tickets {
		for _, q := range t.occupies {
			q.vertex.waitFor(&t.vertex)
		}
		if t.Granted || t.waitsFor == 0 {
			continue
		}
		for _, holder := range t.holders {
			holder.vertex.waitFor(&t.vertex)
		}
		waiters = append(waiters, &t.vertex)
	}
	return waiters
}
