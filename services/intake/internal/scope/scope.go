// Package scope decides which objects are Landfall's. None of them is one that an Argo controller would run.
package scope

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

const everywhere = "*"

// Scope is what the intake has been told of its cluster.
type Scope struct {
	InstanceID       string
	Namespaces       []string
	WithoutArgo      []string
	ClusterTemplates bool
}

// Validate names the config key that is wrong.
func (s Scope) Validate() error {
	if len(s.Namespaces) == 0 {
		return errors.New(`namespaces: name some, or "*" for all`)
	}
	for key, names := range map[string][]string{"namespaces": s.Namespaces, "withoutArgo": s.WithoutArgo} {
		for _, name := range names {
			if name != everywhere && len(validation.IsDNS1123Label(name)) > 0 {
				return fmt.Errorf(`%s: %.80q is neither a namespace's name nor "*"`, key, name)
			}
			if name != everywhere && !includes(s.Namespaces, name) {
				return fmt.Errorf("%s: %q is not among the namespaces", key, name)
			}
		}
	}
	return nil
}

func includes(names []string, namespace string) bool {
	return slices.Contains(names, everywhere) || slices.Contains(names, namespace)
}

// Watches reports whether the intake watches objects of this kind and namespace at all.
func (s Scope) Watches(key crd.Key) bool {
	if key.Kind == spec.KindClusterWorkflowTemplate {
		return s.ClusterTemplates
	}
	return includes(s.Namespaces, key.Namespace)
}

// Takes reports whether an object with these labels is Landfall's. An Argo controller runs those
// with its own instance ID or, if it has none, those without the label.
func (s Scope) Takes(key crd.Key, labels map[string]string) bool {
	id, labelled := labels[spec.LabelInstanceID]
	return s.Watches(key) && (labelled && id == s.InstanceID || !labelled && includes(s.WithoutArgo, key.Namespace))
}

// Source is what one watch covers. An empty namespace is all of them.
type Source struct{ Kind, Namespace string }

// Sources gives the label selector of each watch. Beside Argo, the API server sends only our own objects.
func (s Scope) Sources() map[Source]string {
	sources := map[Source]string{}
	add := func(kind, namespace string) {
		if sources[Source{kind, namespace}] = spec.LabelInstanceID + "=" + s.InstanceID; includes(s.WithoutArgo, namespace) {
			sources[Source{kind, namespace}] = ""
		}
	}
	for _, namespace := range s.watchedNamespaces() {
		for _, kind := range []string{spec.KindWorkflow, spec.KindWorkflowTemplate, spec.KindCronWorkflow} {
			add(kind, namespace)
		}
	}
	if s.ClusterTemplates {
		add(spec.KindClusterWorkflowTemplate, "")
	}
	return sources
}

func (s Scope) watchedNamespaces() []string {
	switch {
	case !slices.Contains(s.Namespaces, everywhere):
		return s.Namespaces
	case slices.Contains(s.WithoutArgo, everywhere):
		return []string{""}
	}
	return append([]string{""}, s.WithoutArgo...)
}
