package resource

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
)

// target is one object to act on.
type target struct {
	// client is nil for an object from the manifest until it is acted on, since an earlier one may define its kind.
	client dynamic.ResourceInterface
	// object is what is known of it: its name, its manifest, or what the cluster last said.
	object *unstructured.Unstructured
}

func (t *target) String() string {
	return strings.ToLower(t.object.GetKind()) + "/" + cmp.Or(t.object.GetName(), t.object.GetGenerateName())
}

// targets come from the flags if those name any, and else from the manifest.
func (o *operation) targets(ctx context.Context) ([]*target, error) {
	if len(o.flags.arguments) > 0 {
		if o.Action != "patch" && (o.writes() || len(bytes.TrimSpace(o.manifest)) > 0) {
			return nil, fmt.Errorf("resource.flags name %q, but the objects to %s are those of the manifest", o.flags.arguments[0], o.Action)
		}
		return o.namedTargets(ctx)
	}
	if o.Action == "patch" && o.MergeStrategy == "json" {
		return nil, errors.New("a JSON patch does not say what to patch: give the type and the name in resource.flags")
	}
	objects, err := parseManifest(o.manifest)
	if err != nil {
		return nil, fmt.Errorf("resource.manifest: %w", err)
	}
	return o.manifestTargets(objects)
}

// writes reports whether the manifest is the object's whole content.
func (o *operation) writes() bool {
	return o.Action == "create" || o.Action == "apply" || o.Action == "replace"
}

func (o *operation) manifestTargets(objects []*unstructured.Unstructured) ([]*target, error) {
	if len(objects) == 0 {
		return nil, errors.New("the template has no manifest, and its flags name no object")
	}
	if o.flags.selector != "" || o.flags.fieldSelector != "" {
		return nil, errors.New("a selector in resource.flags needs a type there too, and no manifest")
	}
	var targets []*target
	for _, object := range objects {
		t := &target{object: object}
		if namespace := object.GetNamespace(); namespace != "" && o.flags.namespace != "" && namespace != o.flags.namespace {
			return nil, fmt.Errorf("%s is in the namespace %q, but resource.flags say %q", t, namespace, o.flags.namespace)
		}
		targets = append(targets, t)
	}
	return targets, nil
}

// parseManifest reads YAML or JSON documents, and flattens those that are lists.
func parseManifest(manifest []byte) (objects []*unstructured.Unstructured, err error) {
	for decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(manifest), 4096); ; {
		var document runtime.RawExtension
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if len(document.Raw) == 0 {
			continue
		}
		decoded, _, err := unstructured.UnstructuredJSONScheme.Decode(document.Raw, nil, nil)
		if runtime.IsMissingKind(err) || err == nil && decoded.GetObjectKind().GroupVersionKind().Version == "" {
			err = errors.New("an object lacks its apiVersion or its kind") // The library's error would quote the object.
		}
		if err != nil {
			return nil, err
		}
		switch decoded := decoded.(type) {
		case *unstructured.Unstructured:
			objects = append(objects, decoded)
		case *unstructured.UnstructuredList:
			for i := range decoded.Items {
				objects = append(objects, &decoded.Items[i])
			}
		}
	}
}

// selection is a type, and the names that were given for it, if any.
type selection struct {
	kind  string
	names []string
}

func parseArguments(arguments []string) (selections []selection, err error) {
	if !strings.Contains(arguments[0], "/") {
		for kind := range strings.SplitSeq(arguments[0], ",") {
			selections = append(selections, selection{kind, arguments[1:]})
		}
		return selections, nil
	}
	for _, argument := range arguments {
		kind, name, ok := strings.Cut(argument, "/")
		if !ok {
			return nil, fmt.Errorf("resource.flags: %q must be TYPE/NAME, as the first is", argument)
		}
		selections = append(selections, selection{kind, []string{name}})
	}
	return selections, nil
}

func (o *operation) namedTargets(ctx context.Context) (targets []*target, err error) {
	selections, err := parseArguments(o.flags.arguments)
	if err != nil {
		return nil, err
	}
	selects := o.flags.selector != "" || o.flags.fieldSelector != "" || o.flags.all
	for _, s := range selections {
		switch {
		case len(s.names) > 0 && selects:
			return nil, errors.New("resource.flags: give names or a selector, not both")
		case len(s.names) == 0 && !selects && o.Action != "get":
			return nil, fmt.Errorf("resource.flags: say which %s to %s, by name, --selector or --all", s.kind, o.Action)
		}
		selected, err := o.selected(ctx, s)
		if err != nil {
			return nil, err
		}
		targets = append(targets, selected...)
	}
	return targets, nil
}

func (o *operation) selected(ctx context.Context, s selection) (targets []*target, err error) {
	k, err := o.cluster.kindByName(ctx, s.kind)
	if err != nil {
		return nil, err
	}
	namespace := o.cluster.namespace
	for _, name := range s.names {
		object := &unstructured.Unstructured{}
		object.SetKind(s.kind)
		object.SetName(name)
		if err := o.checkReserved(k, namespace, object); err != nil {
			return nil, err
		}
		targets = append(targets, &target{o.cluster.client(k, namespace), object})
	}
	if len(s.names) > 0 {
		return targets, nil
	}
	if o.flags.allNamespaces {
		namespace = metav1.NamespaceAll
	}
	var list *unstructured.UnstructuredList
	err = retry(ctx, isTransient, func() (err error) {
		list, err = o.cluster.client(k, namespace).List(ctx, metav1.ListOptions{LabelSelector: o.flags.selector, FieldSelector: o.flags.fieldSelector})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("list %s: %w", k.Resource, err)
	}
	for i := range list.Items {
		if err := o.checkReserved(k, list.Items[i].GetNamespace(), &list.Items[i]); err != nil {
			return nil, err
		}
		targets = append(targets, &target{o.cluster.client(k, list.Items[i].GetNamespace()), &list.Items[i]})
	}
	return targets, nil
}
