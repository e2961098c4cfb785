package intake

import (
	"cmp"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/intake/internal/queue"
	"github.com/landfall-workflows/landfall/services/intake/internal/scope"
)

// longestTemplateWait is well within the time for which a submission record allows a submission.
const longestTemplateWait = 30 * time.Minute

// Config is the intake's part of the config file.
type Config struct {
	// Intake turns on the service that takes workflows and templates from Kubernetes objects. See docs/operate/intake.md.
	Intake *Settings `json:"intake,omitempty"`
}

// Settings say which objects the intake takes, and how often it writes to them.
type Settings struct {
	// Namespaces are the namespaces to watch, or "*" for all. The intake takes the objects there that have the instance ID label.
	Namespaces []string `json:"namespaces"`
	// WithoutArgo lists the watched namespaces that no Argo controller watches, or "*" for the whole cluster. There the intake also takes objects without the label.
	WithoutArgo []string `json:"withoutArgo,omitempty"`
	// ClusterTemplates makes the intake watch ClusterWorkflowTemplates too.
	ClusterTemplates bool `json:"clusterTemplates,omitempty"`
	// TemplateWait is how long a Workflow waits for a missing template, which the same `kubectl apply` may still create. The default is 1m, and the maximum is 30m.
	TemplateWait metav1.Duration `json:"templateWait,omitzero"`
	// StatusInterval is the minimum time between a replica's progress updates to one object. The default is 2s.
	StatusInterval metav1.Duration `json:"statusInterval,omitzero"`
	// StatusWritesPerSecond is how many progress updates a replica may write in a second, to all objects together. The default is 20.
	StatusWritesPerSecond int `json:"statusWritesPerSecond,omitempty"`
}

// Validate names the key that is wrong.
func (s Settings) Validate() error {
	if s.StatusInterval.Duration < 0 || s.StatusWritesPerSecond < 0 {
		return errors.New("statusInterval, statusWritesPerSecond: may not be negative")
	}
	if wait := s.TemplateWait.Duration; wait < 0 || wait > longestTemplateWait {
		return errors.New("templateWait: must be between 0 and 30m")
	}
	return s.scope("").Validate()
}

func (s Settings) scope(instanceID string) scope.Scope {
	return scope.Scope{
		InstanceID: cmp.Or(instanceID, spec.DefaultInstanceID),
		Namespaces: s.Namespaces, WithoutArgo: s.WithoutArgo, ClusterTemplates: s.ClusterTemplates,
	}
}

func (s Settings) templateWait() time.Duration { return cmp.Or(s.TemplateWait.Duration, time.Minute) }

func (s Settings) newQueue() *queue.Queue {
	return queue.New(cmp.Or(s.StatusInterval.Duration, 2*time.Second), cmp.Or(s.StatusWritesPerSecond, 20))
}
