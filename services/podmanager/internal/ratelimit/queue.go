package ratelimit

// fairQueue is a queue of attempts for each run, and a queue of those runs.
type fairQueue struct {
	runs   []string
	queues map[string][]string
	// present lacks the attempts that were removed. They stay in the queues until they reach the front.
	present map[string]bool
}

func (q *fairQueue) len() int { return len(q.present) }

// add leaves an attempt that is there already in its place.
func (q *fairQueue) add(runUID, attemptID string) {
	if q.len() == 0 {
		*q = fairQueue{queues: map[string][]string{}, present: map[string]bool{}}
	}
	if q.present[attemptID] {
		return
	}
	if len(q.queues[runUID]) == 0 {
		q.runs = append(q.runs, runUID)
	}
	q.queues[runUID], q.present[attemptID] = append(q.queues[runUID], attemptID), true
}

func (q *fairQueue) remove(attemptID string) { delete(q.present, attemptID) }

// next removes the first attempt of the first run, and sends that run to the back.
func (q *fairQueue) next() (attemptID string, found bool) {
	for !found && q.len() > 0 {
		run := q.runs[0]
		queue := q.queues[run]
		attemptID, found = queue[0], q.present[queue[0]]
		if q.runs, q.queues[run] = q.runs[1:], queue[1:]; len(queue) > 1 {
			q.runs = append(q.runs, run)
		} else {
			delete(q.queues, run)
		}
	}
	q.remove(attemptID)
	return attemptID, found
}
