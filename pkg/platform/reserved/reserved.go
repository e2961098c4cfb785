// Package reserved decides whether an object uses what belongs to Landfall, in the namespace where
// Landfall itself runs. Kubernetes lets a pod use any Secret, claim and service account of its namespace.
//
// It goes by the names of fields, at any depth. That covers every kind of volume and container, and
// the pods inside a Job or a custom resource.
package reserved

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Variable gives the toolbox the Objects, as JSON.
const Variable = "LANDFALL_RESERVED"

// Objects are those that no workflow may use. A name that ends in * stands for all that start so.
type Objects struct {
	// Namespace is the namespace that Landfall runs in. Nothing is reserved in any other.
	Namespace string `json:"namespace,omitempty"`
	// Secrets lists the names of Secrets. In all of these lists, a name that ends in * matches every name with that prefix.
	Secrets []string `json:"secrets,omitempty"`
	// ConfigMaps lists the names of ConfigMaps.
	ConfigMaps []string `json:"configMaps,omitempty"`
	// Claims lists the names of volume claims, which may be neither mounted nor cloned.
	Claims []string `json:"claims,omitempty"`
	// ServiceAccounts lists the names of service accounts. The Secrets that hold their tokens are reserved too.
	ServiceAccounts []string `json:"serviceAccounts,omitempty"`
	// PodLabels are the labels that select Landfall's own pods. No workflow's pod may have all of them.
	PodLabels map[string]string `json:"podLabels,omitempty"`
}

// The kinds of object that can be reserved by name.
const (
	Secret         = "Secret"
	ConfigMap      = "ConfigMap"
	Claim          = "PersistentVolumeClaim"
	ServiceAccount = "ServiceAccount"
)

// Covers reports whether anything is reserved in a namespace.
func (o Objects) Covers(namespace string) bool { return o.Namespace != "" && namespace == o.Namespace }

// CheckName refuses a reserved object.
func (o Objects) CheckName(kind, name string) error {
	names := map[string][]string{Secret: o.Secrets, ConfigMap: o.ConfigMaps, Claim: o.Claims, ServiceAccount: o.ServiceAccounts}[kind]
	for _, reserved := range names {
		if prefix, open := strings.CutSuffix(reserved, "*"); name == reserved || open && strings.HasPrefix(name, prefix) {
			return fmt.Errorf("the %s %q is Landfall's own, and no workflow may use it: give the workflow one of its own", kind, name)
		}
	}
	return nil
}

// Check refuses an object, given as decoded JSON, that refers to anything reserved or has the pods' labels.
func (o Objects) Check(object any) error {
	for _, use := range usesIn(object) {
		err := o.CheckName(use.kind, use.name)
		if err == nil && o.hasPodLabels(use.labels) {
			err = fmt.Errorf("the labels %s are those of Landfall's own pods, and no workflow may use them together", strings.Join(slices.Sorted(maps.Keys(o.PodLabels)), " and "))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", use.path, err)
		}
	}
	return nil
}

func (o Objects) hasPodLabels(labels map[string]any) bool {
	for key, value := range o.PodLabels {
		if labels[key] != value {
			return false
		}
	}
	return len(o.PodLabels) > 0
}

// SecretsIn lists the Secrets that an object refers to.
func SecretsIn(object any) (names []string) {
	for _, use := range usesIn(object) {
		if use.kind == Secret && use.name != "" && !slices.Contains(names, use.name) {
			names = append(names, use.name)
		}
	}
	return names
}
