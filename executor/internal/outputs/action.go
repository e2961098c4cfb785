package outputs

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// OfAction reads the startup.Outcome at path. Its values are taken exactly, line endings included.
func OfAction(task *executorv1.Task, path string, room int) (values *landfallv1.Values, failure string, err error) {
	var outcome startup.Outcome
	document, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(document, &outcome)
	}
	if err != nil {
		return &landfallv1.Values{}, "", fmt.Errorf("read the toolbox's outcome: %w", err)
	}
	return OfOutcome(task, outcome, room)
}

// OfOutcome is [OfAction] for an outcome that has been read.
func OfOutcome(task *executorv1.Task, outcome startup.Outcome, room int) (values *landfallv1.Values, failure string, err error) {
	values = &landfallv1.Values{}
	if outcome.Result != nil && task.GetCaptureResult() {
		if len(*outcome.Result) > maxValue {
			return values, outcome.Failure, fmt.Errorf("result: %w", errTooLarge)
		}
		values.Result = outcome.Result
	}
	used := len(values.GetResult())
	for _, p := range outcome.Parameters {
		if used += len(p.Name) + len(p.Value) + framing; len(p.Value) > maxValue || used > room {
			return values, outcome.Failure, fmt.Errorf("output parameter %q: %w", p.Name, errTooLarge)
		}
		values.Parameters = append(values.Parameters, &landfallv1.Parameter{Name: p.Name, Value: p.Value})
	}
	return values, outcome.Failure, nil
}
