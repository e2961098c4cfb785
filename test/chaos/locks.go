package chaos

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

const (
	// holdsFile gets a line as a command that holds locks begins its work, and another as it ends it.
	holdsFile = "holds"
	semaphore = "pool"
)

var capacities = map[string]int{"red": 1, "blue": 1, semaphore: 2}

func init() {
	leaves = append(leaves, lockedStep)
	preparations = append(preparations, createSemaphore)
	checks = append(checks, checkHolders)
	leftovers = append(leftovers,
		leftover{"tickets for locks", afterEnding, rows(`SELECT name FROM orchestrator_tickets`)},
		leftover{"locks", afterEnding, rows(`SELECT name FROM orchestrator_locks WHERE holders <> 0 OR NOT kept`)})
}

func createSemaphore(ctx context.Context, in *installation) error {
	return whileUnavailable(ctx, func() error {
		request := &landfallv1.SetSemaphoreRequest{Namespace: namespace, Key: semaphore, Limit: int32(capacities[semaphore])}
		_, err := in.client.Semaphores.SetSemaphore(ctx, request)
		return err
	})
}

// lockedStep competes with those of all workflows for a mutex, the semaphore, or both at once.
func lockedStep(g *generator) part {
	const pool = "semaphores: [{database: {key: " + semaphore + "}}]"
	mutex := []string{"red", "blue"}[g.IntN(2)]
	names, fields := mutex, "mutexes: [{name: "+mutex+"}]"
	switch g.IntN(3) {
	case 0:
		names, fields = semaphore, pool
	case 1:
		names, fields = names+" "+semaphore, fields+", "+pool
	}
	note := `note() { echo "$1 $ARGO_WORKFLOW_NAME $ARGO_NODE_ID/$$$$ ` + names + `" >>"{{workflow.parameters.dir}}/` + holdsFile + `"; }; `
	return g.pod(note+`note begin; sleep 0.5; note end; echo "$1.locked"`, "synchronization: {"+fields+"}")
}

// checkHolders replays the commands' own notes. It skips those that were cut short, whose end
// is unknown, and those of deleted workflows, which lose their locks before their pods.
func checkHolders(t *testing.T, s *suite) {
	text, err := os.ReadFile(s.path(holdsFile))
	if !os.IsNotExist(err) {
		harness.Check(t, err)
	}
	subjects, holders := s.byName(), map[string]int{}
	for line := range strings.Lines(string(text)) {
		fields := strings.Fields(line)
		event, w, command, locks := fields[0], subjects[fields[1]], fields[2], fields[3:]
		if w.deleted() || !strings.Contains(string(text), fmt.Sprintf("end %s %s ", w.name, command)) {
			continue
		}
		for _, lock := range locks {
			if event == "end" {
				holders[lock]--
				continue
			}
			s.count("locks taken", 1)
			if holders[lock]++; holders[lock] > capacities[lock] {
				s.find(keepsLimits, w, "%s made %d holders of %s", command, holders[lock], lock)
			}
		}
	}
}
