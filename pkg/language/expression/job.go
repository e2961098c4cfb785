package expression

import (
	"errors"
	"fmt"
	"time"
)

// ErrLimit is wrapped by the error for an expression that was stopped for the time or the memory
// that it took. No default may stand in for its value.
var ErrLimit = errors.New("was stopped")

// Job is one evaluation with all that it reads, so that another process can run it.
type Job struct {
	Source string
	// IsCondition says that Source is a `when` condition, which has no variables.
	IsCondition bool
	Variables   map[string]any
	// Quick says that it cannot take long, and so may Run in any process.
	Quick bool
	// Now, unless it is zero, is the time that now() and sprig.now() give.
	Now time.Time
}

// Result is what a Job gave. Its fields keep their names, since gob may bring it from a worker of another release.
type Result struct {
	// Text is a string as it is, and any other value as JSON.
	Text    string
	IsBool  bool
	NoValue bool
	// Fault says what is wrong with the expression, if anything.
	Fault string
}

// Evaluator runs jobs. It limits the time and memory of those that are not Quick.
type Evaluator interface {
	Evaluate(Job) (Result, error)
}

// Limited is a Scope whose expressions go to an Evaluator. So do those in any
// Layers that hold it. In other scopes they run in this process, for as long as they take.
type Limited struct {
	Scope

	Evaluator Evaluator
}

func evaluatorOf(scope Scope) Evaluator {
	switch scope := scope.(type) {
	case Limited:
		return scope.Evaluator
	case Merged:
		return evaluatorOf(Layers(scope))
	case Layers:
		for _, layer := range scope {
			if evaluator := evaluatorOf(layer); evaluator != nil {
				return evaluator
			}
		}
	}
	return nil
}

// Run evaluates the job in this process.
func (j Job) Run() Result {
	value, err := j.value()
	var text string
	if err == nil {
		text, err = toText(value)
	}
	switch {
	case err != nil:
		return Result{Fault: err.Error()}
	case len(text) > MaxText:
		return Result{Fault: fmt.Sprintf("%#.200q gives more than %d MiB", j.Source, MaxText>>20)}
	}
	_, isBool := value.(bool)
	return Result{Text: text, IsBool: isBool, NoValue: value == nil}
}

func (j Job) value() (any, error) {
	if j.IsCondition {
		return decide(j.Source)
	}
	return execute(j.Source, j.Variables, j.Now)
}

// runIn runs the job with the scope's Evaluator, or in this process if it has none.
func (j Job) runIn(scope Scope) (result Result, err error) {
	if evaluator := evaluatorOf(scope); evaluator == nil {
		result = j.Run()
	} else if result, err = evaluator.Evaluate(j); err != nil {
		return Result{}, fmt.Errorf("%#.200q %w", j.Source, err)
	}
	switch {
	case result.Fault != "":
		return Result{}, errors.New(result.Fault)
	case result.NoValue:
		return Result{}, noValue(j.Source)
	}
	return result, nil
}

func noValue(source string) error { return fmt.Errorf("%#q %w", source, ErrNoValue) }
