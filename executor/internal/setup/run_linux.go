package setup

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/landfall-workflows/landfall/executor/internal/proc"
	"github.com/landfall-workflows/landfall/executor/startup"
)

// Pause is startup.PauseCommand.
func Pause() error {
	signal.Ignore(syscall.SIGCHLD) // The kernel then reaps the orphans of a pod that shares its processes.
	<-proc.Interrupts()
	return nil
}

// Run is startup.SetUpCommand. It returns the exit code of a staging that failed, which has said why.
func Run(s startup.Setup) (int, error) {
	for _, v := range s.Volumes {
		if err := inVolume(v, func(root *os.Root) error { return fill(root, v, s.FSGroup) }); err != nil {
			return 0, err
		}
	}
	if len(s.Stage) > 0 {
		stage := exec.Command(s.Stage[0], s.Stage[1:]...)
		stage.Stderr = os.Stderr
		stage.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: s.User, Gid: s.Groups[0], Groups: s.Groups}}
		err := stage.Run()
		if exit, failed := errors.AsType[*exec.ExitError](err); failed && exit.Exited() {
			return exit.ExitCode(), nil
		} else if err != nil {
			return 0, fmt.Errorf("fetch the input artifacts: %w", err)
		}
	}
	// These come last, since an input may be a file at one of them.
	for _, v := range s.Volumes {
		if err := inVolume(v, func(root *os.Root) error { return makeSubPaths(root, v.SubPaths) }); err != nil {
			return 0, err
		}
	}
	return 0, nil
}

func inVolume(v startup.Volume, do func(*os.Root) error) error {
	root, err := os.OpenRoot(v.Path)
	if err == nil {
		defer root.Close()
		err = do(root)
	}
	if err != nil {
		return fmt.Errorf("volume %q: %w", v.Name, err)
	}
	return nil
}
