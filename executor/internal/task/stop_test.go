package task

import (
	"errors"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

// stubborn is a command that exits only when it is killed.
type stubborn chan int64

func (p stubborn) Exited() <-chan int64 { return p }
func (stubborn) Signal(os.Signal)       {}
func (p stubborn) Kill()                { p <- 137 }

func TestLaterStopDoesNotExtendTheGracePeriod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cancelled, signals, began := make(chan struct{}), make(chan os.Signal, 1), time.Now()
		time.AfterFunc(time.Hour, func() { close(cancelled) })
		time.AfterFunc(time.Hour+20*time.Second, func() { signals <- os.Interrupt })
		end := stops{cancelled: cancelled, signals: signals}.wait(make(stubborn, 1), 30*time.Second)
		if took := time.Since(began); end != (termination{code: 137, cancelled: true}) || took != time.Hour+30*time.Second {
			t.Errorf("got %+v after %v", end, took)
		}
	})
}

func TestLostAttemptGetsNoGracePeriod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lost, began := make(chan error, 1), time.Now()
		lost <- errors.New("the attempt has ended")
		end := stops{lost: lost}.wait(make(stubborn, 1), time.Hour)
		if took := time.Since(began); end.lost == nil || took != 0 {
			t.Errorf("got %+v after %v", end, took)
		}
	})
}
