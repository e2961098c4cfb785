package lint

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/language/schedule"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

const (
	// A run's name adds a dash and ten digits.
	maxCronName  = maxWorkflowName - 11
	maxSchedules = 100
)

var cronVariables = []string{"name", "namespace", "labels", "annotations", "lastScheduledTime", "failed", "succeeded"}

// CronSample is the workflow of a cron workflow, less what [CronSettings] checks.
func CronSample(cron *spec.CronWorkflow) *spec.Workflow {
	bare := &spec.CronWorkflow{Spec: cron.Spec}
	bare.Name = "cron"
	return bare.Workflow()
}

// InCron moves the problems of a [CronSample] to the fields that they have in the CronWorkflow.
func InCron(problems spec.Problems) spec.Problems {
	for i, problem := range problems {
		if rest, ok := strings.CutPrefix(problem.Field, "spec"); ok {
			problems[i].Field = "spec.workflowSpec" + rest
		} else if rest, ok := strings.CutPrefix(problem.Field, "metadata"); ok {
			problems[i].Field = "spec.workflowMetadata" + rest
		}
	}
	return problems
}

// CronSettings gives the problems of a CronWorkflow outside its workflow.
func CronSettings(cron *spec.CronWorkflow) spec.Problems {
	l := &linter{wf: &spec.Workflow{ObjectMeta: cron.ObjectMeta}}
	if len(cron.Name) > maxCronName {
		l.tooLong("metadata.name", cron.Name, maxCronName)
	} else {
		l.metadata()
	}
	_, err := cron.CatchUp()
	l.failIf("metadata.annotations."+spec.AnnotationCatchUp, err)
	s := &cron.Spec
	l.schedules(s)
	policies := []string{spec.ConcurrencyAllow, spec.ConcurrencyForbid, spec.ConcurrencyReplace}
	if policy := cmp.Or(s.ConcurrencyPolicy, spec.ConcurrencyAllow); !slices.Contains(policies, policy) {
		l.fail("spec.concurrencyPolicy", quoted(policy)+" is not a policy", "use Allow, Forbid or Replace")
	}
	if s.StartingDeadlineSeconds != nil && *s.StartingDeadlineSeconds < 0 {
		l.fail("spec.startingDeadlineSeconds", "is negative", "give a number of seconds, or remove it")
	}
	l.cronWhen(s.When)
	if s.StopStrategy != nil {
		l.cronExpression("spec.stopStrategy.expression", s.StopStrategy.Expression)
	}
	return l.problems
}

func (l *linter) schedules(s *spec.CronWorkflowSpec) {
	const fix = `write minute, hour, day, month and weekday, as in "30 2 * * MON-FRI", or "@daily" or "@every 5m"`
	if _, err := schedule.Zone(s.Timezone); err != nil {
		l.fail("spec.timezone", err.Error(), `use an IANA name, such as "Europe/Berlin" or "UTC"`)
	}
	if len(s.Schedules) == 0 {
		l.fail("spec.schedules", "is missing", fix)
	} else if len(s.Schedules) > maxSchedules {
		l.fail("spec.schedules", "has more than 100 items", "use lists and ranges within a schedule")
		return
	}
	for i, line := range s.Schedules {
		if parsed, err := schedule.Parse([]string{line}, "UTC"); err != nil {
			l.fail(index("spec.schedules", i), err.Error(), fix)
		} else if parsed.Next(time.Unix(0, 0)).IsZero() {
			l.warn(index("spec.schedules", i), quoted(line)+" names a day that never comes", "")
		}
	}
}

func (l *linter) cronWhen(condition string) {
	const field = "spec.when"
	l.failIf(field, checkWhen(condition))
	for _, tag := range expression.Tags(condition) {
		switch {
		case tag.Nested():
		case tag.IsExpression:
			l.cronExpression(field, tag.Body)
		default:
			l.cronVariable(field, strings.Split(tag.Body, "."))
		}
	}
}

func (l *linter) cronExpression(field, source string) {
	for _, path := range l.compile(field, source) {
		l.cronVariable(field, path)
	}
}

func (l *linter) cronVariable(field string, path []string) {
	if len(path) > 0 && (path[0] != "cronworkflow" || len(path) > 1 && !slices.Contains(cronVariables, path[1])) {
		l.fail(field, quoted(strings.Join(path, "."))+" is not known here", "cronworkflow has "+strings.Join(cronVariables, ", "))
	}
}
