package locks_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/services/orchestrator/internal/locks"
)

var quota = locks.Quota("")

// tableOf reads tickets such as "1 holds a" and "2 wants a b", of the run with that number, which is
// also its age. A waiter is inside all of its run's holders. "Q" is a quota, and a limit is 1 unless it is given.
func tableOf(limits map[string]int, tickets ...string) *table {
	b, held := &table{limits: map[string]int{}}, map[string][]int64{}
	for number, text := range tickets {
		words := strings.Fields(strings.ReplaceAll(text, "Q", quota))
		age, _ := strconv.Atoi(words[0])
		e := locks.Entry{Ticket: locks.Ticket{RunUID: words[0], Number: int64(number), NodeID: text, Locks: words[2:]}, CreatedAt: int64(age)}
		if e.Granted = words[1] == "holds"; e.Granted {
			held[e.RunUID] = append(held[e.RunUID], e.Number)
		} else {
			e.Inside = held[e.RunUID]
		}
		for _, lock := range e.Locks {
			limit, given := limits[lock]
			if b.limits[lock] = 1; given {
				b.limits[lock] = limit
			}
		}
		b.entries = append(b.entries, e)
	}
	return b
}

func (b *table) victims() (all []locks.Ticket) {
	for _, deadlock := range locks.Deadlocks(b.limits, b.entries) {
		all = append(all, deadlock.Victims...)
	}
	return all
}

func TestWhoIsEnded(t *testing.T) {
	for name, c := range map[string]struct {
		limits        map[string]int
		tickets, want string
	}{
		"a plain queue":           {nil, "1 holds a, 2 wants a, 3 wants a", ""},
		"its own caller":          {nil, "1 holds a, 1 wants a", "1 wants a"},
		"opposite orders":         {nil, "1 holds a, 2 holds b, 1 wants b, 2 wants a", "2 wants a"},
		"a ring of three":         {nil, "1 holds a, 2 holds b, 3 holds c, 1 wants b, 2 wants c, 3 wants a", "3 wants a"},
		"a younger bystander":     {nil, "1 holds a, 2 holds b, 9 wants a, 1 wants b, 2 wants a", "2 wants a"},
		"two deadlocks":           {nil, "1 holds a, 2 holds b, 1 wants a, 2 wants b", "1 wants a, 2 wants b"},
		"the items of a loop":     {nil, "1 holds a, 1 wants a, 1 wants a", "1 wants a, 1 wants a"},
		"a semaphore's last hope": {map[string]int{"s": 2}, "1 holds s, 2 holds s, 1 wants s", ""},
		"a stuck semaphore":       {map[string]int{"s": 2}, "1 holds s, 2 holds s, 1 wants s, 2 wants s", "2 wants s"},
		"a shrunken semaphore":    {nil, "1 holds s, 2 holds s, 1 wants s", "1 wants s"},
		"a closed semaphore":      {map[string]int{"s": 0}, "1 holds s, 1 wants s", ""},
		"behind another deadlock": {map[string]int{"s": 2}, "1 holds s a, 2 holds s, 1 wants a, 2 wants s", "1 wants a"},
		"a lock kept free":        {nil, "2 holds a, 1 wants a b, 2 wants b", "2 wants b"},
		"kept for a higher prio":  {nil, "1 holds a, 2 wants a b, 1 wants b", "2 wants a b"},
		"kept for a later waiter": {nil, "1 holds a, 1 wants b, 2 wants a b", ""},
		"a quota with room":       {map[string]int{quota: 2}, "2 holds a Q, 1 wants a b Q, 2 wants b", "2 wants b"},
		"a full quota":            {nil, "2 holds a Q, 1 wants a b Q, 2 wants b", ""},
		"a quota about to fill":   {map[string]int{quota: 2}, "2 holds a Q, 1 wants a b Q, 2 wants b, 3 wants Q", ""},
	} {
		var got []string
		for _, victim := range tableOf(c.limits, strings.Split(c.tickets, ", ")...).victims() {
			got = append(got, victim.NodeID)
		}
		if got := strings.Join(got, ", "); got != c.want {
			t.Errorf("%s: ended %q, want %q", name, got, c.want)
		}
	}
}

func TestAMessageNamesNothingOfAnotherNamespace(t *testing.T) {
	b := tableOf(nil, "1 holds a", "2 holds secret", "3 holds c", "4 holds d", "1 wants secret", "2 wants c", "3 wants d", "4 wants a")
	got := locks.Deadlocks(b.limits, b.entries)[0].Message(func(ticket locks.Ticket) locks.User {
		return locks.User{Namespace: map[string]string{"3": "home", "4": "home"}[ticket.RunUID], Name: "wf" + ticket.RunUID}
	})
	const other = "a workflow of another namespace"
	want := "Deadlock: this waiter needs the lock a, which is held by " + other + "; " + other + " needs another lock, which is held by " + other +
		"; " + other + " needs the lock c, which is held by wf3; wf3 needs the lock d, which is held by wf4. "
	if !strings.HasPrefix(got, want) {
		t.Errorf("got %q", got)
	}
}

// randomTable draws tickets one by one, as runs would: each inside some of its run's holders.
func randomTable(random *rand.Rand) *table {
	names := []string{"a", "b", "c", "s"}
	b := &table{limits: map[string]int{"a": 1, "b": 1, "c": 1, "s": 2, quota: 1 + random.IntN(4)}}
	rank := random.Perm(4) // Priorities can put runs in any order.
	for number := range int64(5 + random.IntN(5)) {
		run := random.IntN(len(rank))
		e := locks.Entry{Ticket: locks.Ticket{RunUID: strconv.Itoa(run), Number: number}, CreatedAt: int64(run)}
		for _, i := range random.Perm(len(names))[:1+random.IntN(3)/2] {
			e.Locks = append(e.Locks, names[i])
		}
		own := slices.DeleteFunc(slices.Clone(b.entries), func(other locks.Entry) bool { return other.RunUID != e.RunUID })
		if len(own) == 0 && random.IntN(2) == 0 {
			e.Locks = append(e.Locks, quota)
		} else if i := random.IntN(len(own) + 1); i < len(own) && own[i].Granted {
			e.Inside = append(slices.Clone(own[i].Inside), own[i].Number)
		}
		b.entries = append(b.entries, e)
		slices.SortStableFunc(b.entries, func(x, y locks.Entry) int { return cmp.Compare(rank[x.CreatedAt], rank[y.CreatedAt]) })
		_, _ = locks.Offer(b, e.Ticket) // This table never fails.
	}
	return b
}

// canGrant tries every order in which things could happen.
func (b *table) canGrant(ticket locks.Ticket, seen map[[2]int]bool) bool {
	var state [2]int
	for _, e := range b.entries {
		if state[0] |= 1 << e.Number; e.Granted {
			state[1] |= 1 << e.Number
		}
	}
	if seen[state] {
		return false
	}
	seen[state] = true
	return b.entries[b.index(ticket)].Granted || slices.ContainsFunc(b.moves(), func(next *table) bool { return next.canGrant(ticket, seen) })
}

// flaw says what is wrong with a deadlock, if anything.
func (b *table) flaw(deadlock locks.Deadlock) string {
	for _, victim := range deadlock.Victims {
		if b.canGrant(victim, map[[2]int]bool{}) {
			return "a victim could still get its locks"
		}
	}
	victim := b.entries[b.index(deadlock.Victims[0])]
	if b.index(deadlock.Cycle[0].Waiter) != b.index(victim.Ticket) {
		return "the cycle does not start at the victim"
	}
	for i, link := range deadlock.Cycle {
		waiter, next := b.entries[b.index(link.Waiter)], b.index(deadlock.Cycle[(i+1)%len(deadlock.Cycle)].Waiter)
		switch blocker := b.index(link.Blocker); {
		case cmp.Or(cmp.Compare(waiter.CreatedAt, victim.CreatedAt), cmp.Compare(waiter.Number, victim.Number)) > 0:
			return "the cycle has a younger waiter"
		case waiter.Granted || !slices.Contains(waiter.Locks, link.Lock) || !slices.Contains(link.Blocker.Locks, link.Lock):
			return "a link is not about its lock"
		case link.Held != b.entries[blocker].Granted || (link.Held && !inside(b.entries[next], link.Blocker)):
			return "a holder does not wait for the next link"
		case !link.Held && (blocker != next || blocker > b.index(link.Waiter)):
			return "a lock is kept for a later waiter"
		}
	}
	return ""
}

// TestDeadlocksAgainstEveryOrderOfEvents holds the search against the queues' own rules: each table
// empties, and nobody is ended whom any order of events would have served.
func TestDeadlocksAgainstEveryOrderOfEvents(t *testing.T) {
	var cycles, long, byOrder int
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		for b := randomTable(random); len(b.entries) > 0; {
			found, moves := locks.Deadlocks(b.limits, b.entries), b.moves()
			for _, deadlock := range found {
				if flaw := b.flaw(deadlock); flaw != "" {
					t.Fatalf("seed %d: %s: %+v on %+v", seed, flaw, deadlock, b)
				}
				cycles, long = cycles+1, long+min(len(deadlock.Cycle)/3, 1)
				if slices.ContainsFunc(deadlock.Cycle, func(link locks.Link) bool { return !link.Held }) {
					byOrder++
				}
			}
			switch {
			case len(found) > 0:
				b = b.without(b.victims()...)
			case len(moves) > 0:
				b = moves[random.IntN(len(moves))]
			default:
				t.Fatalf("seed %d: nothing can move, and no deadlock is found, on %+v", seed, b)
			}
		}
	}
	if cycles < 500 || long < 5 || byOrder < 20 {
		t.Errorf("the tables are too tame: %d cycles, of which %d are long and %d come of queue order", cycles, long, byOrder)
	}
}

// largeTables have so many waiters, in each of the shapes that could make a search slow.
func largeTables(waiters int) map[string]*table {
	shapes := map[string][]string{"queue": {"0 holds a"}, "loop": {"0 holds a"}}
	for i := range waiters {
		shapes["queue"] = append(shapes["queue"], fmt.Sprintf("%d wants a", i+1))
		shapes["loop"] = append(shapes["loop"], "0 wants a")
		shapes["ring"] = append(shapes["ring"], fmt.Sprintf("%d holds %[1]d", i), fmt.Sprintf("%d wants %d", i, (i+1)%waiters))
		shapes["pairs"] = append(shapes["pairs"], fmt.Sprintf("%d holds %[1]d", i), fmt.Sprintf("%d wants %d", i, i^1))
		shapes["semaphore"] = append(shapes["semaphore"], fmt.Sprintf("%d holds s", i), fmt.Sprintf("%d wants s", i))
	}
	tables := map[string]*table{}
	for name, tickets := range shapes {
		tables[name] = tableOf(map[string]int{"s": waiters}, tickets...)
	}
	return tables
}

func TestTenThousandWaitersTakeOneSearch(t *testing.T) {
	want := map[string]int{"queue": 0, "loop": 10_000, "ring": 1, "pairs": 5000, "semaphore": 1}
	for name, b := range largeTables(10_000) {
		if got := len(b.victims()); got != want[name] {
			t.Errorf("%s: %d victims, want %d", name, got, want[name])
		}
	}
}

func BenchmarkDeadlocks(b *testing.B) {
	for _, waiters := range []int{10_000, 100_000} {
		for name, table := range largeTables(waiters) {
			b.Run(fmt.Sprint(name, "/", waiters), func(b *testing.B) {
				for b.Loop() {
					locks.Deadlocks(table.limits, table.entries)
				}
			})
		}
	}
}
