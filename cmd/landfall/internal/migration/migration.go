// Package migration owns the copying of templates and cron workflows from a cluster into Landfall.
// It never writes to the cluster, and never makes a cron workflow fire.
package migration

import (
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/argo/objectclient"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

const pageSize = 200

// Outcome is what became of one object.
type Outcome string

// The outcomes.
const (
	Created   Outcome = "created"
	Updated   Outcome = "updated"
	Unchanged Outcome = "unchanged"
	// Differs means that Landfall has another of that name, and has kept it.
	Differs Outcome = "differs"
	Refused Outcome = "refused"
	// Managed means that the intake keeps it up to date.
	Managed Outcome = "left to the intake"
)

// Result is the report on one object.
type Result struct {
	Key     crd.Key
	Outcome Outcome
	// Differences are the fields in which Landfall's copy was not the cluster's.
	Differences []string
	// Problems refuse it, or say how it will behave otherwise than under Argo.
	Problems spec.Problems
}

// Importer copies objects to one server.
type Importer struct {
	Objects objectclient.Client
	// Update replaces what differs, and DryRun stores nothing.
	Update, DryRun bool
}

// List reads the objects of a kind in a namespace, or in all if that is empty.
func List(ctx context.Context, cluster crd.Cluster, kind, namespace, selector string) (all []unstructured.Unstructured, _ error) {
	for options := (metav1.ListOptions{LabelSelector: selector, Limit: pageSize}); ; {
		page, err := cluster.Objects(kind, namespace).List(ctx, options)
		if err != nil {
			return nil, fmt.Errorf("list the cluster's %ss: %w", kind, err)
		}
		all = append(all, page.Items...)
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return all, nil
		}
	}
}

// ImportAll copies objects in order. An error is the server's, and comes with the results so far.
func (i Importer) ImportAll(ctx context.Context, objects []unstructured.Unstructured) (results []Result, _ error) {
	for _, object := range objects {
		result, err := i.importOne(ctx, &object)
		if err != nil {
			return i.finish(results), fmt.Errorf("%s: %w", result.Key, err)
		}
		results = append(results, result)
	}
	return i.finish(results), nil
}

func (i Importer) importOne(ctx context.Context, object *unstructured.Unstructured) (Result, error) {
	result := Result{Key: crd.KeyOf(object), Outcome: Created}
	stored, err := i.Objects.Get(ctx, result.Key)
	if err != nil || stored.MadeFrom() != "" {
		return Result{Key: result.Key, Outcome: Managed}, err
	}
	manifest := copyOf(object, stored)
	if stored != nil {
		switch result.Differences = differences(stored.Manifest, manifest); {
		case len(result.Differences) == 0:
			result.Outcome = Unchanged
		case i.Update:
			result.Outcome = Updated
		default:
			result.Outcome = Differs
		}
	}
	if i.DryRun || result.Outcome == Unchanged || result.Outcome == Differs {
		result.Problems, err = i.Objects.Check(ctx, manifest)
	} else {
		result.Problems, err = i.Objects.Save(ctx, manifest, stored)
	}
	if err != nil && !result.Problems.Refuse() {
		return result, err
	}
	if result.Key.Kind == spec.KindCronWorkflow {
		result.Problems = append(result.Problems, cronWarnings(object, stored)...)
	}
	return result, nil
}

// copyOf is an object as it is to be stored. A cron workflow is suspended, unless someone has resumed its copy.
func copyOf(object *unstructured.Unstructured, stored *objectclient.Stored) crd.Manifest {
	object = object.DeepCopy()
	if content, ok := object.Object["spec"].(map[string]any); ok && object.GetKind() == spec.KindCronWorkflow {
		content["suspend"] = !isUnsuspended(stored)
	}
	m := crd.ManifestOf(object)
	m.Metadata.Labels = portable(m.Metadata.Labels)
	m.Metadata.Annotations[spec.AnnotationImported] = "true"
	return m
}

// portable drops the labels that say who owned it under Argo.
func portable(labels map[string]string) map[string]string {
	labels = spec.WithoutIdentity(labels)
	delete(labels, spec.LabelInstanceID)
	delete(labels, spec.LabelCronCompleted)
	return labels
}

func isUnsuspended(stored *objectclient.Stored) bool {
	var cron struct {
		Suspend bool `json:"suspend"`
	}
	return stored != nil && stored.Cron != nil && json.Unmarshal(stored.Spec, &cron) == nil && !cron.Suspend
}
