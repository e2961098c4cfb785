// Package testfile owns the format of *.test.yaml files: their types, the checks that need no workflow, and
// what it means for a value to match. docs/write/testing.md is the format's reference.
package testfile

import (
	"encoding/json"
	"time"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// File holds the tests of one workflow.
type File struct {
	// Files are the files and directories that hold the workflow, and its templates, ConfigMaps and Secrets. They are
	// relative to this file. The default for NAME.test.yaml is NAME.yaml.
	Files []string `json:"files,omitempty"`
	// Workflow is the name of the Workflow, CronWorkflow or template to test, if the files have several.
	Workflow string `json:"workflow,omitempty"`
	// Mocks serve every test, for the steps that its own mocks do not cover.
	Mocks []Mock `json:"mocks,omitempty"`
	// Tests each run the workflow once.
	Tests []Test `json:"tests"`

	document *spec.Document
}

// Test is one run of the workflow.
type Test struct {
	// Name says what the test shows. It must be unique in the file.
	Name string `json:"name"`
	// Entrypoint is the template to start with, in place of the workflow's.
	Entrypoint string `json:"entrypoint,omitempty"`
	// Parameters are the workflow's parameters, and the entrypoint's inputs.
	Parameters map[string]Value `json:"parameters,omitempty"`
	// Artifacts are the entrypoint's input artifacts.
	Artifacts map[string]Content `json:"artifacts,omitempty"`
	// ConfigMaps gives values by the ConfigMap's name and then by key, over those of the files.
	ConfigMaps map[string]map[string]Value `json:"configMaps,omitempty"`
	// Semaphores gives the limits of database semaphores, by key. The default is 1.
	Semaphores map[string]int32 `json:"semaphores,omitempty"`
	// StartTime is when the workflow is created, and a cron workflow's scheduled time. The default is 2030-01-01T00:00:00Z.
	StartTime *Time `json:"startTime,omitempty"`
	// Mocks say how steps end, or let them really run.
	Mocks []Mock `json:"mocks,omitempty"`
	// Approvals answer suspend steps.
	Approvals []Approval `json:"approvals,omitempty"`
	// StopAfter is how long after its start the workflow is stopped, as by `landfall stop`.
	StopAfter *Duration `json:"stopAfter,omitempty"`
	// TerminateAfter is how long after its start the workflow is terminated, as by `landfall terminate`.
	TerminateAfter *Duration `json:"terminateAfter,omitempty"`
	// ResumeAfter is how long after its start the workflow is resumed, as by `landfall resume`.
	ResumeAfter *Duration `json:"resumeAfter,omitempty"`
	// Expect is what must be true once the workflow has ended.
	Expect Expect `json:"expect"`

	// Field is its path in the file.
	Field string `json:"-"`
}

// Start is when the test's workflow is created.
func (t *Test) Start() time.Time {
	if t.StartTime == nil {
		return time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	}
	return t.StartTime.Time
}

// Every, as a mock's step, stands for all the steps that have a pod.
const Every = "*"

// Selector picks steps.
type Selector struct {
	// Step is the name of a step, a task or a hook, such as "load", "build.load", "load(0)" or "onExit".
	Step string `json:"step,omitempty"`
	// Template picks every step that calls the template with this name.
	Template string `json:"template,omitempty"`
	// Item picks the item of a loop by its value. A mapping needs only some of the item's fields.
	Item spec.Item `json:"item,omitempty"`

	// Field is the path in the file of what has the selector.
	Field string `json:"-"`
}

// Mock says how some steps end. One that only picks steps makes them succeed at once.
type Mock struct {
	Selector `json:",inline"`
	Ending   `json:",inline"`

	// Times is how many steps the mock serves. Later ones get the next mock that picks them.
	Times *int `json:"times,omitempty"`
	// Tries gives an ending for each try under a retryStrategy. The last also serves any later tries.
	Tries []Ending `json:"tries,omitempty"`
	// Run lets the steps really run on this machine.
	Run bool `json:"run,omitempty"`
}

// Ending is what becomes of one pod.
type Ending struct {
	Exit `json:",inline"`

	// Outputs are what the command prints and writes.
	Outputs Outputs `json:"outputs,omitzero"`
	// Pending is how long the pod waits for room in the cluster.
	Pending Duration `json:"pending,omitempty"`
	// IP is the pod's address, which the steps after a daemon can read. The default is 10.0.0.1.
	IP string `json:"ip,omitempty"`
	// Containers says how single members of a container set, sidecars or init containers end.
	Containers map[string]Exit `json:"containers,omitempty"`
	// Response is what the server answers to an http template.
	Response *Response `json:"response,omitempty"`
	// Object is a resource template's object, for its conditions and outputs.
	Object spec.Item `json:"object,omitempty"`
	// Keys are what a data template's source lists, before its transformation.
	Keys []string `json:"keys,omitzero"`
}

// Exit is how one command ends.
type Exit struct {
	// ExitCode is the command's exit code.
	ExitCode *int64 `json:"exitCode,omitempty"`
	// Cause is what goes wrong, such as OOMKilled, Evicted, PodDeleted, NodeLost or Image.
	Cause Cause `json:"cause,omitempty"`
	// Message is what Kubernetes says of the cause, or why an http, resource or data template fails.
	Message string `json:"message,omitempty"`
	// Duration is how long the command takes on the virtual clock, such as 90s or 2h, or "forever".
	Duration *Duration `json:"duration,omitempty"`
}

// Outputs are what a mocked command leaves.
type Outputs struct {
	// Result is what it prints.
	Result *Value `json:"result,omitempty"`
	// Parameters are the contents of its output parameters' files, by the parameters' names.
	Parameters map[string]Value `json:"parameters,omitempty"`
	// Artifacts are its output artifacts, by name.
	Artifacts map[string]Content `json:"artifacts,omitempty"`
}

// Response is an HTTP response.
type Response struct {
	// StatusCode is 200 by default.
	StatusCode int `json:"statusCode,omitempty"`
	// Headers have one value each.
	Headers map[string]Value `json:"headers,omitempty"`
	// Body becomes the step's result.
	Body Value `json:"body,omitempty"`
}

// Content is a file or a directory. Text alone is short for a file with that text.
type Content struct {
	// Text is the content of a file.
	Text *Value `json:"text,omitempty"`
	// Files are those of a directory, by their paths in it.
	Files map[string]Value `json:"files,omitzero"`
	// Path is a file or a directory on this machine, relative to the test's file.
	Path string `json:"path,omitempty"`
}

// Short implements [spec.ShortForm].
func (c *Content) Short() any { return &c.Text }

// MarshalJSON uses the short form for a file.
func (c Content) MarshalJSON() ([]byte, error) {
	type long Content
	if c.Text != nil {
		return json.Marshal(c.Text)
	}
	return json.Marshal(long(c))
}

// Approval answers suspend steps.
type Approval struct {
	Selector `json:",inline"`

	// After is how long the step waits for the answer.
	After Duration `json:"after,omitempty"`
	// Parameters are the step's supplied outputs.
	Parameters map[string]Value `json:"parameters,omitempty"`
	// Reject makes the step fail.
	Reject bool `json:"reject,omitempty"`
	// Message becomes the step's message.
	Message string `json:"message,omitempty"`
	// Times is how many steps it answers. Later ones get the next approval that picks them.
	Times *int `json:"times,omitempty"`
}

// Expect is what must be true of a workflow that has ended.
type Expect struct {
	Outcome `json:",inline"`

	// Order names steps, of which each must have ended before the next began.
	Order []string `json:"order,omitempty"`
	// Steps say what must be true of some steps.
	Steps []StepExpect `json:"steps,omitempty"`
}

// Outcome is how a workflow or a step must have ended.
type Outcome struct {
	// Phase is Succeeded, Failed or Error, or for a step also Skipped or Omitted.
	Phase Phase `json:"phase,omitempty"`
	// Cause is why it ended badly, such as ExitCode or Deadline.
	Cause Cause `json:"cause,omitempty"`
	// Message is the one that `landfall get` would show.
	Message *Match `json:"message,omitempty"`
	// Duration is how long it took on the virtual clock.
	Duration *Span `json:"duration,omitempty"`
	// Outputs are a step's, or for the workflow those with a globalName.
	Outputs *ExpectedOutputs `json:"outputs,omitempty"`
}

// StepExpect must be true of every step that it picks, and it must pick one unless its count is 0.
type StepExpect struct {
	Selector `json:",inline"`
	Outcome  `json:",inline"`
	Request  `json:",inline"`

	// Try makes the rest apply to one try, counted from 0 as {{retries}} is.
	Try *int `json:"try,omitempty"`
	// Count is how many of the steps ran, such as the items of a loop. Skipped and omitted ones did not.
	Count *int `json:"count,omitempty"`
	// Tries is how many tries each step had.
	Tries *int `json:"tries,omitempty"`
	// After names steps that must all have ended before these began.
	After []string `json:"after,omitempty"`
	// Inputs are what the step was given.
	Inputs *ExpectedValues `json:"inputs,omitempty"`
}

// Request is what a step's pod must have been asked to do, with its tags replaced.
type Request struct {
	// Image is the container's image.
	Image *Match `json:"image,omitempty"`
	// Command is the command followed by its arguments: as a list, or as text with spaces between them.
	Command *Match `json:"command,omitempty"`
	// Source is a script template's source.
	Source *Match `json:"source,omitempty"`
	// Env has the container's variables that are written as values, by name.
	Env map[string]Match `json:"env,omitempty"`
	// URL is an http template's URL.
	URL *Match `json:"url,omitempty"`
	// Body is an http template's body.
	Body *Match `json:"body,omitempty"`
	// Manifest is a resource template's manifest.
	Manifest *Match `json:"manifest,omitempty"`
}

// ExpectedValues are some of the inputs or outputs.
type ExpectedValues struct {
	// Parameters are by name.
	Parameters map[string]Match `json:"parameters,omitempty"`
	// Artifacts gives the contents of files: NAME for an artifact that is one, and NAME/PATH for one in a directory.
	Artifacts map[string]Match `json:"artifacts,omitempty"`
}

// ExpectedOutputs are some of the outputs.
type ExpectedOutputs struct {
	ExpectedValues `json:",inline"`

	// Result is what the command printed, less the last line ending.
	Result *Match `json:"result,omitempty"`
	// ExitCode is the command's exit code.
	ExitCode *int64 `json:"exitCode,omitempty"`
}
