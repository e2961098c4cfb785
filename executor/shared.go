package executor

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"syscall"

	"github.com/landfall-workflows/landfall/executor/internal/link"
	"github.com/landfall-workflows/landfall/executor/internal/proc"
	"github.com/landfall-workflows/landfall/executor/internal/tenancy"
	"github.com/landfall-workflows/landfall/pkg/platform/fault"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// serve is the life of a shared pod's executor: it performs one attempt after another, until one
// leaves the container unfit for more or the collector has none. It returns the last exit code.
func serve(collector *link.Link, s settings, signals <-chan os.Signal, log *slog.Logger) (int, error) {
	container := &tenancy.Container{Scratch: s.scratch}
	for {
		fault.Crash(fault.BeforeClaim)
		session, err := claim(collector.ClaimNext, s.claim, signals)
		switch {
		case errors.Is(err, errInterrupted), err == nil && session == nil:
			return 0, nil
		case err != nil:
			return 0, fmt.Errorf("no command was started: %w", err)
		}
		fault.Crash(fault.AfterClaim)
		v := &visit{log: log}
		if v.tenancy, v.fault = container.Let(session.Task); v.fault == nil {
			s.scratch = v.tenancy.Scratch
		}
		if code, err := perform(session, s, signals, v); err != nil || !v.stays {
			return code, err
		}
	}
}

// visit is one attempt in a shared pod. It is nil in any other.
type visit struct {
	log     *slog.Logger
	tenancy *tenancy.Tenancy
	// fault is why the container could not be readied.
	fault error
	stays bool
}

// work is the job's, if the container is ready for it.
func (v *visit) work(j *job, session *link.Session, s settings, o orders) ending {
	if v == nil {
		return j.work(session, s, o)
	}
	if v.fault != nil {
		return ending{code: exitCannotExecute, startErr: v.fault}
	}
	end := j.work(session, s, o)
	if errors.Is(end.inputErr, fs.ErrPermission) || errors.Is(end.inputErr, syscall.EROFS) {
		end.inputErr = fmt.Errorf("%w: in a reused pod the step's own user puts inputs in place, so give "+
			"it a path that this user may write to, or set landfall.io/reuse-pods to \"false\" on the template", end.inputErr)
	}
	return end
}

// end clears up after a success, and reports whether the pod can take another attempt. After a
// failure it leaves everything as it is.
func (v *visit) end(report *executorv1.Report, signals <-chan os.Signal) bool {
	if v == nil || report.GetCause() != landfallv1.Cause_CAUSE_UNSPECIFIED || len(signals) > 0 {
		return false
	}
	err := errors.New("a process of the step cannot be killed")
	if !proc.HasSurvivors() {
		err = v.tenancy.End()
	}
	if v.stays = err == nil; !v.stays {
		v.log.Info("this pod will not be reused", "reason", err)
	}
	return v.stays
}
