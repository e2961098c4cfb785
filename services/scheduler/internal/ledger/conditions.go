package ledger

import (
	"github.com/landfall-workflows/landfall/pkg/language/expression"
)

func (c *Cron) when() (bool, error) {
	condition, err := expression.Substitute(c.Manifest.Spec.When, c.scope())
	if err != nil {
		return false, err
	}
	return expression.When(condition, c.scope())
}

// checkStop applies the stopStrategy. While that cannot be evaluated, no slot starts.
func (c *Cron) checkStop() {
	strategy, status := c.Manifest.Spec.StopStrategy, c.Record.Status
	status.SpecError = ""
	if strategy == nil || status.Stopped {
		return
	}
	switch met, err := expression.EvalBool(strategy.Expression, c.scope()); {
	case err != nil:
		status.SpecError = "stopStrategy: " + err.Error()
		c.withdraw(c.queue(bySchedule), missed, status.SpecError)
	case met:
		status.Stopped = true
		c.withdraw(c.queue(bySchedule), skipped, "the stopStrategy had stopped the cron workflow")
	}
}

func (c *Cron) scope() expression.Scope {
	m, status := c.Manifest, c.Record.Status
	variables := expression.Vars{
		"name": m.Name, "namespace": m.Namespace, "labels": withJSON(m.Labels), "annotations": withJSON(m.Annotations),
		"succeeded": status.Succeeded, "failed": status.Failed, "lastScheduledTime": nil,
	}
	if status.LastScheduledAt != nil {
		variables["lastScheduledTime"] = status.LastScheduledAt.AsTime()
	}
	return expression.Limited{Scope: expression.Vars{"cronworkflow": variables}, Evaluator: c.Evaluator}
}

func withJSON(values map[string]string) expression.Scope {
	whole := expression.Lazy(func() any {
		text, _ := expression.JSON(values) // Strings always encode.
		return text
	})
	return expression.Layers{expression.Dotted(values), expression.Vars{"json": whole}}
}
