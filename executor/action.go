package executor

import (
	"github.com/landfall-workflows/landfall/executor/internal/outputs"
	"github.com/landfall-workflows/landfall/executor/startup"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// collect returns the result and the output parameters. Unlike a user's command, the toolbox
// also says why it failed.
func (j *job) collect() (values *landfallv1.Values, failure string, err error) {
	if j.task.GetAction() {
		return outputs.OfAction(j.task, j.script+startup.OutcomeSuffix, maxOutputs)
	}
	values, err = outputs.Collect(j.task, &j.result, maxOutputs)
	return values, "", err
}
