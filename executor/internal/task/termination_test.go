package task

import (
	"errors"
	"testing"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func TestOutOfMemoryOutranksExitCodeAndOutputs(t *testing.T) {
	end := termination{code: 137, outOfMemory: true}
	if cause, message := end.cause(errors.New("missing")); cause != landfallv1.Cause_CAUSE_OOM_KILLED || message != "OOMKilled (exit code 137)" {
		t.Errorf("got %v, %q", cause, message)
	}
}

func TestFirstReasonToStopIsTheCause(t *testing.T) {
	var stopped, interrupted termination
	stopped.cancel()
	stopped.interrupt("SIGTERM")
	interrupted.interrupt("SIGTERM")
	interrupted.cancel()
	if cause, _ := stopped.cause(nil); cause != landfallv1.Cause_CAUSE_CANCELLED {
		t.Errorf("a stop and then a signal gave %v", cause)
	}
	if cause, _ := interrupted.cause(nil); cause != landfallv1.Cause_CAUSE_INTERRUPTED {
		t.Errorf("a signal and then a stop gave %v", cause)
	}
}
