package locks

import (
	"fmt"
	"strings"
)

// maxLinks is how much of a cycle a message spells out.
const maxLinks = 12

// User is the workflow or the node that has a ticket.
type User struct{ Namespace, Name string }

// Message tells the victims of a deadlock what it was. Whoever may read their workflow will see it,
// so it names no workflow of another namespace, nor a lock that only such workflows want.
func (d Deadlock) Message(userOf func(Ticket) User) string {
	victim := d.Victims[0]
	home := userOf(victim).Namespace
	name := func(ticket Ticket) (name string, visible bool) {
		if ticket.is(victim) {
			return "this waiter", true
		}
		if user := userOf(ticket); user.Namespace == home {
			return user.Name, true
		}
		return "a workflow of another namespace", false
	}
	var clauses []string
	for _, link := range d.Cycle[:min(len(d.Cycle), maxLinks)] {
		waiter, waiterVisible := name(link.Waiter)
		blocker, blockerVisible := name(link.Blocker)
		lock, state := "another lock", "kept free for"
		if waiterVisible || blockerVisible {
			lock = Describe(link.Lock)
		}
		if link.Held {
			state = "held by"
		}
		clauses = append(clauses, fmt.Sprintf("%s needs %s, which is %s %s", waiter, lock, state, blocker))
	}
	if rest := len(d.Cycle) - maxLinks; rest > 0 {
		clauses = append(clauses, fmt.Sprintf("and %d more such waits close the cycle", rest))
	}
	return "Deadlock: " + strings.Join(clauses, "; ") +
		". None of them could go on, so the youngest waiter was ended. Take each lock only once, and in the same order everywhere"
}
