package keeper

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/landfall-workflows/landfall/executor/internal/proc"
	"github.com/landfall-workflows/landfall/executor/startup"
)

const stopPoll = 100 * time.Millisecond

type keeper struct {
	plan   startup.Plan
	status startup.Status
}

// Run carries out the plan that input holds.
func Run(input io.Reader) error {
	signals := proc.Interrupts()
	if err := proc.TakeCharge(); err != nil {
		return err
	}
	var k keeper
	if err := gob.NewDecoder(input).Decode(&k.plan); err != nil {
		return fmt.Errorf("read the pod's plan: %w", err)
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go func() {
		awaitStop(k.plan.Dir, signals)
		stop()
	}()
	if err := k.keep(ctx); err != nil {
		k.status.Failure = err.Error()
	}
	k.status.Done = true
	return k.record()
}

func awaitStop(dir string, signals <-chan os.Signal) {
	for exists(dir) && !exists(filepath.Join(dir, startup.StopFile)) {
		select {
		case <-signals:
			return
		case <-time.After(stopPoll):
		}
	}
}

func (k *keeper) keep(ctx context.Context) error {
	if !k.plan.Isolate {
		var t turn
		defer t.end()
		err := t.begin(ctx, slices.Concat(k.plan.Init, k.plan.Containers), func(path string) {
			k.status.WaitingFor = path
			_ = k.record() // Only the last record matters.
		})
		if err != nil {
			return err
		}
	}
	running, err := newExecutors(k.plan)
	if err != nil {
		return err
	}
	defer running.close()
	if err := k.stageArtifacts(ctx); err != nil {
		return err
	}
	for _, c := range k.plan.Init {
		if err := k.initialise(ctx, running, c); err != nil || k.status.InitCode != 0 {
			return err
		}
	}
	return k.runContainers(ctx, running)
}

func (k *keeper) record() error {
	data, err := json.Marshal(k.status)
	if err != nil {
		return err
	}
	path := filepath.Join(k.plan.Dir, startup.StatusFile)
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	return robustio.Rename(path+".new", path) // Windows refuses while the server reads the old one.
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
