package executor

import (
	"fmt"
	"net"
	"os"
	"strconv"

	"github.com/landfall-workflows/landfall/executor/internal/outputs"
	"github.com/landfall-workflows/landfall/executor/internal/writeback"
	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// inheritKeeper takes over the connection to the keeper, if there is one, so that no command inherits it.
func inheritKeeper() (net.Conn, error) {
	descriptor, err := strconv.ParseUint(os.Getenv(startup.EnvSupervisor), 10, 16)
	if err != nil {
		return nil, nil //nolint:nilerr // There is none.
	}
	inherited := os.NewFile(uintptr(descriptor), "keeper")
	defer inherited.Close()
	return net.FileConn(inherited)
}

// writeBack has the keeper put on the machine what the command did beside its declared paths. It
// follows the reading of the outputs, which may be links to those files, and may spoil a success.
func (j *job) writeBack(keeper net.Conn, report *executorv1.Report) (_ *executorv1.Report, changed bool) {
	if keeper == nil {
		return report, false
	}
	result, log := writeback.Request(keeper), j.logs.Stream()
	for _, note := range result.Notes {
		fmt.Fprintln(log, "landfall:", outputs.ValidUTF8(note))
	}
	if result.Failure != "" && report.GetCause() == landfallv1.Cause_CAUSE_UNSPECIFIED {
		report = j.signed(landfallv1.Cause_CAUSE_OUTPUT, result.Failure, report.GetOutputs())
	}
	return report, result.Changed
}
