package worker

import (
	"encoding/gob"
	"encoding/json"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
	_ "time/tzdata" // A worker never gets past this package's init, so the zones must come before it.

	"github.com/landfall-workflows/landfall/pkg/language/expression"
)

const (
	// TimeLimit is how long one expression may compute.
	TimeLimit   = 2 * time.Second
	memoryLimit = 512 << 20
	stackLimit  = 64 << 20
	// checkInterval is how often a worker checks its job against the limits.
	checkInterval = 50 * time.Millisecond
)

// programName is a worker's first argument, and so its name in a list of processes.
const programName = "landfall-expression-worker"

// The codes with which a worker exits at a limit. Go's own failures give 2.
const (
	exitTime   = 3
	exitMemory = 4
)

// Serving from init spares every program and test a branch in its main, and a worker the set-up of
// the packages that it does not need.
func init() {
	gob.Register(map[string]any{})
	gob.Register([]any{})
	gob.Register(time.Time{})
	gob.Register(json.Number(""))
	if len(os.Args) == 1 && os.Args[0] == programName {
		serve()
		os.Exit(0)
	}
}

// serve answers jobs until the program that started the worker has gone.
func serve() {
	runtime.GOMAXPROCS(1)
	debug.SetMaxStack(stackLimit)
	debug.SetMemoryLimit(memoryLimit * 3 / 4) // so that garbage does not count against an expression
	jobs, results := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	for {
		var job expression.Job
		if jobs.Decode(&job) != nil || results.Encode(runWithinLimits(job)) != nil {
			return
		}
	}
}

// runWithinLimits counts CPU time, so that a busy or paused machine fails no expression.
func runWithinLimits(job expression.Job) expression.Result {
	restoreEmptyLists(job.Variables)
	done, began := make(chan expression.Result, 1), cpuTime()
	go func() { done <- job.Run() }()
	ticks := time.Tick(checkInterval)
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for {
		select {
		case result := <-done:
			return result
		case <-ticks:
		}
		if metrics.Read(heap); heap[0].Value.Uint64() > memoryLimit {
			os.Exit(exitMemory)
		}
		if cpuTime()-began >= TimeLimit {
			os.Exit(exitTime)
		}
	}
}

// restoreEmptyLists undoes gob's turning them into nil, which would print as null.
func restoreEmptyLists(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			value[key] = restoreEmptyLists(item)
		}
	case []any:
		if value == nil {
			return []any{}
		}
		for i, item := range value {
			value[i] = restoreEmptyLists(item)
		}
	}
	return value
}
