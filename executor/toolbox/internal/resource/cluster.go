package resource

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// cluster does its own discovery: client-go's, and so cli-runtime's, would add every API's types, and
// make the toolbox half as large again.
type cluster struct {
	rest      rest.Interface
	dynamic   dynamic.Interface
	signer    *signer
	namespace string
}

// kind is a type of object that the cluster serves.
type kind struct {
	schema.GroupVersionResource

	namespaced bool
}

func connect(namespace string, warnings io.Writer) (*cluster, error) {
	loader := kubeconfig()
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("a resource template needs a cluster: in a pod, the service account's token must be mounted; elsewhere, set KUBECONFIG")
	}
	if err != nil {
		return nil, err
	}
	own, _, err := loader.Namespace()
	if err != nil {
		return nil, err
	}
	config = dynamic.ConfigFor(config)
	config.QPS, config.Timeout = -1, time.Minute
	config.WarningHandler = rest.NewWarningWriter(warnings, rest.WarningWriterOptions{Deduplicate: true})
	s := &signer{server: config.Host}
	if s.transport, err = rest.TransportFor(config); err != nil {
		return nil, err
	}
	client, err := rest.UnversionedRESTClientForConfigAndClient(config, &http.Client{Transport: s, Timeout: config.Timeout})
	if err != nil {
		return nil, err
	}
	return &cluster{rest: client, dynamic: dynamic.New(client), signer: s, namespace: cmp.Or(namespace, own)}, nil
}

func (c *cluster) client(k kind, namespace string) dynamic.ResourceInterface {
	if !k.namespaced {
		namespace = ""
	}
	return c.dynamic.Resource(k.GroupVersionResource).Namespace(namespace)
}

func discover[T any](ctx context.Context, c *cluster, path string) (response T, err error) {
	err = retry(ctx, isTransient, func() error {
		body, err := c.rest.Get().AbsPath(path).Do(ctx).Raw()
		if err != nil {
			return err
		}
		return json.Unmarshal(body, &response)
	})
	return response, err
}

// find looks for a kind in one version of one group.
func (c *cluster) find(ctx context.Context, version schema.GroupVersion, matches func(metav1.APIResource) bool) (kind, bool, error) {
	path := "/apis/"
	if version.Group == "" {
		path = "/api/"
	}
	list, err := discover[metav1.APIResourceList](ctx, c, path+version.String())
	if err != nil && !apierrors.IsNotFound(err) {
		return kind{}, false, fmt.Errorf("discover %s: %w", version, err)
	}
	for _, resource := range list.APIResources {
		if !strings.Contains(resource.Name, "/") && matches(resource) {
			return kind{version.WithResource(resource.Name), resource.Namespaced}, true, nil
		}
	}
	return kind{}, false, nil
}

// kindOf finds the kind that a manifest declares.
func (c *cluster) kindOf(ctx context.Context, declared schema.GroupVersionKind) (kind, error) {
	k, found, err := c.find(ctx, declared.GroupVersion(), func(r metav1.APIResource) bool { return r.Kind == declared.Kind })
	if err == nil && !found {
		err = fmt.Errorf("the cluster has no kind %s in %s", declared.Kind, declared.GroupVersion())
	}
	return k, err
}

// kindByName finds a kind as kubectl's arguments name it: pod, pods, po, jobs.batch or jobs.v1.batch.
func (c *cluster) kindByName(ctx context.Context, text string) (kind, error) {
	name, group, qualified := strings.Cut(strings.ToLower(text), ".")
	groups, err := discover[metav1.APIGroupList](ctx, c, "/apis")
	if err != nil {
		return kind{}, fmt.Errorf("discover the API groups: %w", err)
	}
	versions := []schema.GroupVersion{{Version: "v1"}}
	for _, g := range groups.Groups {
		for _, v := range g.Versions { // The preferred one comes first.
			versions = append(versions, schema.GroupVersion{Group: g.Name, Version: v.Version})
		}
	}
	var errs []error
	for _, version := range versions {
		if qualified && group != version.Group && group != version.Version+"."+version.Group {
			continue
		}
		k, found, err := c.find(ctx, version, func(r metav1.APIResource) bool {
			return name == r.Name || name == r.SingularName || strings.EqualFold(name, r.Kind) || slices.Contains(r.ShortNames, name)
		})
		if found {
			return k, nil
		}
		errs = append(errs, err) // One broken extension must not hide the groups after it.
	}
	return kind{}, errors.Join(fmt.Errorf("the cluster has no type %q", text), errors.Join(errs...))
}
