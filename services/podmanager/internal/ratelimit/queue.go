package ratelimit

// turns is a queue of attempts for each run, and a queue of those runs.
type turns struct {
	runs   []string
	queues map[string][]string
	// present lacks the attempts that were removed. They stay in the queues until they are passed over.
	present map[string]bool
}

func (t *turns) len() int { return len(t.present) }

// add leaves an attempt that is there already in its place.
func (t *turns) add(runUID, attemptID string) {
	if t.len() == 0 {
		*t = turns{queues: map[string][]string{}, present: map[string]bool{}}
	}
	if t.present[attemptID] {
		return
	}
	if len(t.queues[runUID]) == 0 {
		t.runs = append(t.runs, runUID)
	}
	t.queues[runUID], t.present[attemptID] = append(t.queues[runUID], attemptID), true
}

func (t *turns) remove(attemptID string) { delete(t.present, attemptID) }

// next removes the first attempt of the first run, and sends that run to the back.
func (t *turns) next() (attemptID string, found bool) {
	for !found && t.len() > 0 {
		run := t.runs[0]
		queue := t.queues[run]
		attemptID, found = queue[0], t.present[queue[0]]
		if t.runs, t.queues[run] = t.runs[1:], queue[1:]; len(queue) > 1 {
			t.runs = append(t.runs, run)
		} else {
			delete(t.queues, run)
		}
	}
	t.remove(attemptID)
	return attemptID, found
}
