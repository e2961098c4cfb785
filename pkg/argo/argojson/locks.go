package argojson

import (
	"path"
	"slices"
	"strings"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Locks are what a workflow and its nodes hold or wait for.
type Locks struct {
	Mutexes    LockList `json:"mutex,omitzero"`
	Semaphores LockList `json:"semaphore,omitzero"`
}

// LockList is the locks of one kind.
type LockList struct {
	Holding []Lock `json:"holding,omitempty"`
	Waiting []Lock `json:"waiting,omitempty"`
}

// Lock is a mutex with its holder, or a semaphore with its holders. Only this workflow's are named,
// since another's may be in a namespace that the reader cannot see.
type Lock struct {
	Mutex     string   `json:"mutex,omitempty"`
	Holder    string   `json:"holder,omitempty"`
	Semaphore string   `json:"semaphore,omitempty"`
	Holders   []string `json:"holders,omitempty"`
}

func locksOf(run *landfallv1.Workflow, uses []*landfallv1.LockUse) (locks Locks) {
	for _, use := range uses {
		holder := path.Join(run.GetNamespace(), run.GetName(), use.GetNodeId())
		_, name, _ := strings.Cut(use.GetName(), "/")
		switch isMutex := strings.HasPrefix(name, "Mutex/"); {
		case isMutex && use.GetHeld():
			entry(&locks.Mutexes.Holding, Lock{Mutex: use.GetName()}).Holder = holder
		case isMutex:
			entry(&locks.Mutexes.Waiting, Lock{Mutex: use.GetName()})
		case use.GetHeld():
			lock := entry(&locks.Semaphores.Holding, Lock{Semaphore: use.GetName()})
			lock.Holders = append(lock.Holders, holder)
		default:
			entry(&locks.Semaphores.Waiting, Lock{Semaphore: use.GetName()})
		}
	}
	return locks
}

// entry finds a lock in a list by its name, adding it if need be.
func entry(list *[]Lock, named Lock) *Lock {
	i := slices.IndexFunc(*list, func(lock Lock) bool { return lock.Mutex == named.Mutex && lock.Semaphore == named.Semaphore })
	if i < 0 {
		i, *list = len(*list), append(*list, named)
	}
	return &(*list)[i]
}
