package debugger

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/server"
)

// SweeperCommand is the subcommand of this program that runs [Sweep]. A shell's pod may hold the user's Secrets,
// so after a kill it must not wait for the next Landfall to remove it.
const SweeperCommand = "debug-sweeper"

// leftovers are what a sweeper removes.
type leftovers struct {
	Dir           string
	HasContainers bool
}

// startSweeper starts a process that outlives this one, unless dismiss is called.
func startSweeper(what leftovers) (dismiss func(), _ error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	sweeper := exec.Command(self, SweeperCommand)
	sweeper.SysProcAttr = detached()
	lifeline, err := sweeper.StdinPipe()
	if err == nil {
		err = sweeper.Start()
	}
	if err != nil {
		return nil, err
	}
	return func() { _, _ = sweeper.Process.Kill(), sweeper.Wait() }, gob.NewEncoder(lifeline).Encode(what)
}

// Sweep waits for the end of its input, which comes when the process that started it has died.
func Sweep(lifeline io.Reader) error {
	var what leftovers
	if err := gob.NewDecoder(lifeline).Decode(&what); err != nil {
		return err
	}
	_, _ = io.Copy(io.Discard, lifeline) // An error is the end too.
	var err error
	if what.HasContainers { // Each Landfall begins by removing those of the dead, whose lock it finds in their directory.
		var shutdown func() error
		if _, shutdown, err = server.StartLocal(context.Background(), server.LocalOptions{RuntimeOptions: server.RuntimeOptions{Runtime: server.DockerRuntime}}); err == nil {
			err = shutdown()
		}
	}
	// Processes end when their directory goes, and may write to it until then.
	for tries := 0; os.RemoveAll(what.Dir) != nil; time.Sleep(time.Second) {
		if tries++; tries == 10 {
			return errors.Join(err, os.RemoveAll(what.Dir))
		}
	}
	return err
}
