package chaos

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strconv"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
)

// stage is the point from which a kind of thing should go away.
type stage int

const (
	afterEnding stage = iota
	afterDeletion
)

type leftover struct {
	what string
	from stage
	list func(context.Context, *installation) ([]string, error)
}

var leftovers = []leftover{
	{"processes", afterEnding, func(_ context.Context, in *installation) ([]string, error) { return in.stepProcesses(), nil }},
	{"leases", afterEnding, rows(`SELECT attempt_id FROM collector_leases`)},
	{"open attempts", afterEnding, rows(`SELECT id FROM collector_attempts WHERE ended_at IS NULL`)},
	{"unfinished launches", afterEnding, rows(`SELECT attempt_id FROM podmanager_launches WHERE released_at IS NULL OR due_at IS NOT NULL`)},
	{"messages", afterEnding, rows(`SELECT id FROM orchestrator_outbox UNION ALL SELECT id FROM orchestrator_asks UNION ALL SELECT id FROM collector_outbox`)},
	{"timers", afterEnding, rows(`SELECT name FROM orchestrator_runs WHERE wakes_at IS NOT NULL`)},
	{"database locks", afterEnding, advisoryLocks},
	{"pods and their lock files", afterDeletion, podDirs},
	{"launches", afterDeletion, rows(`SELECT attempt_id FROM podmanager_launches`)},
	{"attempts", afterDeletion, rows(`SELECT id FROM collector_attempts`)},
	{"logs", afterDeletion, rows(`SELECT attempt_id FROM collector_logs`)},
	{"nodes", afterDeletion, rows(`SELECT run_uid FROM orchestrator_nodes`)},
}

func (s *suite) awaitLeftovers(t *testing.T, reached stage) {
	ctx, cancel := context.WithTimeout(t.Context(), s.timeout)
	defer cancel()
	for _, kind := range leftovers {
		var left []string
		var err error
		gone := func() bool {
			left, err = kind.list(t.Context(), s.installation)
			return err == nil && len(left) == 0
		}
		if kind.from <= reached && !await(ctx, gone) {
			s.find(leavesNothing, nil, "%s: %q (error: %v)", kind.what, left, err)
		}
	}
}

func rows(query string) func(context.Context, *installation) ([]string, error) {
	return func(ctx context.Context, in *installation) ([]string, error) {
		return database.All(in.db.Read(ctx), database.Column[string], query)
	}
}

func advisoryLocks(ctx context.Context, in *installation) ([]string, error) {
	if in.postgres == nil {
		return nil, nil
	}
	return rows(`SELECT pid::text FROM pg_locks WHERE locktype = 'advisory'`)(ctx, in)
}

func podDirs(_ context.Context, in *installation) (dirs []string, err error) {
	entries, err := os.ReadDir(in.path("data", "pods"))
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, entry.Name())
		}
	}
	return dirs, err
}

// stepProcesses lists the installation's supervisors, executors and commands.
func (in *installation) stepProcesses() (found []string) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return []string{err.Error()}
	}
	for _, entry := range entries {
		pid, _ := strconv.Atoi(entry.Name())
		line := bytes.ReplaceAll(commandLine(pid), []byte{0}, []byte(" "))
		if bytes.Contains(line, []byte(in.dir+"/")) && !bytes.HasPrefix(line, []byte(in.path("landfall")+" server")) {
			found = append(found, fmt.Sprintf("%d %s", pid, line))
		}
	}
	return found
}
