// Package resource carries out resource templates: it does to Kubernetes objects what kubectl would,
// waits for their conditions, and reads outputs from them. It finds its cluster as kubectl does.
package resource

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/platform/reserved"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// operation is one template, parsed. It has passed every check that needs no cluster.
type operation struct {
	*spec.Resource

	manifest   []byte
	flags      flags
	conditions conditions
	reserved   reserved.Objects
	cluster    *cluster
	log        io.Writer
}

// Run carries out a template, and returns those of outputs that come from the object.
func Run(ctx context.Context, template *spec.Resource, outputs []spec.Parameter, log io.Writer) ([]startup.Parameter, error) {
	o, err := newOperation(template, log)
	if err != nil {
		return nil, err
	}
	readers, err := parseOutputs(outputs)
	if err != nil {
		return nil, err
	}
	if template.Action == "delete" && (len(readers) > 0 || !o.conditions.empty()) {
		return nil, errors.New("a deleted object has no outputs, and meets no successCondition or failureCondition")
	}
	if o.cluster, err = connect(o.flags.namespace, log); err != nil {
		return nil, err
	}
	objects, err := o.run(ctx)
	if err != nil {
		return nil, err
	}
	return readOutputs(ctx, readers, objects)
}

func newOperation(template *spec.Resource, log io.Writer) (o *operation, err error) {
	o = &operation{Resource: template, manifest: []byte(template.Manifest), log: log}
	if verbs[template.Action] == nil {
		return nil, fmt.Errorf("resource.action is %q: use get, create, apply, replace, patch or delete", template.Action)
	}
	if from := template.ManifestFrom; from != nil && from.Artifact != nil {
		if o.manifest, err = os.ReadFile(from.Artifact.Path); err != nil {
			return nil, fmt.Errorf("resource.manifestFrom: %w", err)
		}
	}
	if o.flags, err = parseFlags(template.Flags); err != nil {
		return nil, fmt.Errorf("resource.flags: %w", err)
	}
	if o.reserved, err = readReserved(); err != nil {
		return nil, err
	}
	o.conditions, err = parseConditions(template)
	return o, err
}

// run acts on every target before it waits for any, since one may need another.
func (o *operation) run(ctx context.Context) ([]*unstructured.Unstructured, error) {
	targets, err := o.targets(ctx)
	if err != nil {
		return nil, err
	}
	var present []*target
	for _, t := range targets {
		found, err := o.act(ctx, t)
		if err != nil {
			return nil, fmt.Errorf("%s %s: %w", o.Action, t, err)
		}
		if found {
			fmt.Fprintln(o.log, strings.ToLower(o.Action), t)
			present = append(present, t)
		}
	}
	var objects []*unstructured.Unstructured
	for _, t := range present {
		if err := o.await(ctx, t); err != nil {
			return nil, fmt.Errorf("%s: %w", t, err)
		}
		objects = append(objects, t.object)
	}
	return objects, nil
}
