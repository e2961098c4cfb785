package task

import (
	"context"
	"os"
	"syscall"
	"time"

	"github.com/landfall-workflows/landfall/executor/internal/proc"
)

// stops deliver the reasons to end a task early. A nil channel delivers none.
type stops struct {
	// cancelled is closed when the collector asks for a stop.
	cancelled <-chan struct{}
	// lost says why the attempt is no longer this executor's.
	lost    <-chan error
	signals <-chan os.Signal
}

// during does work while no command runs. If a stop cuts that short, it returns the termination.
func (s stops) during(work func(context.Context)) *termination {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	done := make(chan struct{})
	go func() {
		defer close(done)
		work(ctx)
	}()
	end := &termination{code: exitStopped}
	select {
	case <-done:
		return nil
	case <-s.cancelled:
		end.cancel()
	case signal := <-s.signals:
		end.interrupt(proc.SignalName(signal))
	case end.lost = <-s.lost:
	}
	cancel()
	<-done
	return end
}

// process is a running command, such as a *proc.Tree.
type process interface {
	Exited() <-chan int64
	Signal(os.Signal)
	Kill()
}

// wait passes stops on to a command until it exits. The first of them starts the grace period.
func (s stops) wait(p process, grace time.Duration) termination {
	var end termination
	var graceOver <-chan time.Time
	for {
		select {
		case end.code = <-p.Exited():
			if len(s.signals) > 0 {
				// The sender may have signalled the command too.
				end.interrupt(proc.SignalName(<-s.signals))
			}
			return end
		case <-s.cancelled:
			s.cancelled = nil
			end.cancel()
			p.Signal(syscall.SIGTERM)
		case signal := <-s.signals:
			end.interrupt(proc.SignalName(signal))
			p.Signal(signal)
		case end.lost = <-s.lost:
			p.Kill()
		case <-graceOver:
			p.Kill()
		}
		if graceOver == nil {
			graceOver = time.After(grace)
		}
	}
}
