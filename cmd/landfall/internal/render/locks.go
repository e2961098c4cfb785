package render

import (
	"fmt"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// locks says who is in the way at each lock that is waited for.
func (w *why) locks(awaited []*landfallv1.AwaitedLock) {
	if len(awaited) > 0 {
		w.text.WriteString("\nLocks:\n")
	}
	for _, lock := range awaited {
		w.line(1, fmt.Sprintf("%s (%d of %d taken)", lock.GetDescription(), lock.GetHolderCount(), lock.GetLimit()))
		for _, holder := range lock.GetHolders() {
			w.line(2, "held by "+w.lockUser(holder))
		}
		if rest := int(lock.GetHolderCount()) - len(lock.GetHolders()); rest > 0 {
			w.line(2, fmt.Sprintf("and by %d more", rest))
		}
		for _, waiter := range lock.GetKeptFor() {
			w.line(2, "kept free for "+w.lockUser(waiter)+", which is ahead in line")
		}
	}
}

func (w *why) lockUser(user *landfallv1.LockUser) string {
	name := user.GetName()
	if name == "" {
		name = "a workflow that you may not see"
	} else if user.GetNamespace() != w.workflow.GetNamespace() {
		name += " in " + user.GetNamespace()
	}
	if user.GetStopping() {
		name += ", until its commands have stopped"
	}
	return name
}
