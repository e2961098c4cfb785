package plan

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/launch"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/retry"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tickets"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
)

// describe gives a step notes on what surrounds its body. It has the engine's own code check each of those.
func (p *planner) describe(step *Step, n *tree.Node, pods launch.Resolver) error {
	template, scope := step.template, pods.Scopes.Template(n)
	var lockErr, memoErr, retryErr error
	step.Notes, lockErr = p.lockNotes(template.Synchronization, scope)
	if template.Memoize != nil {
		memoErr = describeMemoize(step, scope)
	}
	if strategy := pods.Library.RetryStrategy(template); strategy != nil {
		retryErr = describeRetries(step, strategy, pods.Scopes.RetryStrategy(n))
	}
	if limit := ptr.Deref(template.Parallelism, 0); limit > 0 && !template.Body().InPod() {
		step.Note(fmt.Sprintf("limits its steps to %d at a time", limit))
	}
	if n.IsCall() && (status.Tolerated(status.Failed, n.Step().ContinueOn) || status.Tolerated(status.Errored, n.Step().ContinueOn)) {
		step.Note("has continueOn")
	}
	return cmp.Or(certain(lockErr), certain(memoErr), certain(retryErr))
}

func describeInputs(step *Step, inputs *landfallv1.Values) {
	for _, input := range inputs.GetParameters() {
		step.Parameters = append(step.Parameters, Value{Text(input.Name), Text(input.Value)})
	}
	for _, input := range inputs.GetArtifacts() {
		step.Artifacts = append(step.Artifacts, Value{Text(input.Name), Text(sourceOf(input))})
	}
}

func sourceOf(input *landfallv1.Artifact) string {
	switch artifact, err := values.ParseArtifact(input.Definition); {
	case err != nil:
		return "(not supplied)"
	case artifact.Raw != nil:
		return "(raw data)"
	case artifact.Git != nil:
		return strings.TrimSpace(artifact.Git.Repo + " " + cmp.Or(artifact.Git.Revision, artifact.Git.Branch))
	default:
		key := artifact.Key()
		if plain, _ := url.PathUnescape(key); !expression.HasUnknown(key) && expression.HasUnknown(plain) {
			return plain // A URL has escaped the mark.
		}
		return key
	}
}

func (p *planner) lockNotes(declared *spec.Synchronization, scope expression.Scope) (notes []Text, _ error) {
	locks, err := expression.SubstituteAll(declared, "synchronization", scope)
	if locks == nil || err != nil {
		return nil, err
	}
	for _, mutex := range locks.Mutexes {
		notes = append(notes, Text("holds the mutex "+mutex.Name))
	}
	for _, semaphore := range locks.Semaphores {
		if ref := semaphore.ConfigMapKeyRef; ref != nil {
			notes = append(notes, Text("holds the semaphore "+ref.Name+"/"+ref.Key))
		} else {
			notes = append(notes, Text("holds the semaphore "+semaphore.Database.Key))
		}
	}
	if !expression.HasUnknown(values.JSON(locks)) {
		_, err = tickets.Resolve(declared, p.workflow.Namespace, scope, p.LookUp)
	}
	return notes, err
}

func describeMemoize(step *Step, scope expression.Scope) error {
	memoize, err := expression.SubstituteAll(step.template.Memoize, "memoize", scope)
	if err != nil {
		return err
	}
	if step.MemoKey = Text(memoize.Key); !expression.HasUnknown(values.JSON(memoize)) {
		_, err = engine.MemoKeyOf(step.template.Memoize, scope)
	}
	return err
}

func describeRetries(step *Step, declared *spec.RetryStrategy, scope expression.Scope) error {
	strategy, err := expression.SubstituteAll(declared, "retryStrategy", scope)
	if err != nil {
		return err
	}
	note := "retries with no limit"
	if strategy.Limit != nil {
		note = "retries: at most " + strategy.Limit.String()
	}
	if strategy.RetryPolicy != "" {
		note += ", " + string(strategy.RetryPolicy)
	}
	if strategy.Backoff != nil && strategy.Backoff.Duration != "" {
		note += ", with a backoff from " + strategy.Backoff.Duration
	}
	if strategy.Expression != "" {
		note += ", if " + strategy.Expression
	}
	step.Note(note)
	_, err = retry.Decide(declared, []*tree.Node{{Node: &landfallv1.Node{Phase: status.Failed}}}, time.Time{}, scope)
	return err
}

func describeSuspend(step *Step, scope expression.Scope) error {
	duration, err := expression.SubstituteAll(step.template.Suspend.Duration, "suspend.duration", scope)
	if err != nil {
		return err
	}
	if duration == "" {
		step.Note("waits for approval")
		return nil
	}
	pause, err := values.Duration("suspend.duration", duration)
	if err == nil {
		duration = pause.String()
	}
	step.Note("waits", duration+", or until it is resumed")
	return err
}

// describePod takes from a template, with its tags replaced, what its launch does not show.
func describePod(step *Step, template *spec.Template) {
	switch {
	case template.HTTP != nil:
		step.Action, step.Body = Text(cmp.Or(template.HTTP.Method, "GET")+" "+template.HTTP.URL), Text(template.HTTP.Body)
	case template.Resource != nil:
		step.Action, step.Body = Text(strings.Join(append([]string{template.Resource.Action}, template.Resource.Flags...), " ")), Text(template.Resource.Manifest)
	case template.Data != nil && template.Data.Source.ArtifactPaths != nil:
		step.Action = Text("list " + template.Data.Source.ArtifactPaths.Key())
	}
	if ptr.Deref(template.Daemon, false) {
		step.Note("is a daemon, and runs until the template around it ends")
	}
	if template.Timeout != "" {
		step.Note("has the timeout", template.Timeout)
	}
	if seconds := template.ActiveDeadlineSeconds; seconds != nil {
		step.Note("has activeDeadlineSeconds", seconds.String())
	}
}
