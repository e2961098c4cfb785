// Package grant has what the user gives to steps on this machine: some variables, and one context of
// a kubeconfig. Runtimes add them to a pod as they create it, so neither reaches the database.
package grant

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// Grants are the values of --env, --context and --allow.
type Grants struct {
	// Env goes to every container, Landfall's own too. What a container declares wins over it.
	Env     map[string]string
	Context string
	Allowed Allowed
}

var errNoContext = errors.New("a resource step acts on a cluster, and none was chosen: start Landfall with --context NAME, which names a context of your kubeconfig")

// Check finds a context that does not exist, before any step needs it.
func (g Grants) Check() (err error) {
	if g.Context != "" {
		_, err = g.context()
	}
	return err
}

// Kubeconfig is nil unless the launch is that of a resource step. It then has the granted context alone,
// and needs no file or plugin. The container that runs the toolbox needs it in a file that KUBECONFIG names.
// Errors are for the user, and final.
func (g Grants) Kubeconfig(launch podruntime.Launch) ([]byte, error) {
	if !isResourceStep(launch) {
		return nil, nil
	}
	if g.Context == "" {
		return nil, errNoContext
	}
	return g.kubeconfig()
}

func (g Grants) kubeconfig() ([]byte, error) {
	config, err := g.context()
	if err != nil {
		return nil, err
	}
	if err := embedCredentials(config); err != nil {
		return nil, fmt.Errorf("--context %s: %w", g.Context, err)
	}
	return clientcmd.Write(*config)
}

// Connection leads to the granted context's cluster, as the user.
func (g Grants) Connection() (*rest.Config, error) {
	config, err := g.context()
	if err != nil {
		return nil, err
	}
	return clientcmd.NewDefaultClientConfig(*config, nil).ClientConfig()
}

// context reads the kubeconfig each time, since tools renew the credentials in it.
func (g Grants) context() (*clientcmdapi.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.MigrationRules = nil // They would move the user's files.
	config, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("--context %s: %w", g.Context, err)
	}
	if config.Contexts[g.Context] == nil {
		known := cmp.Or(strings.Join(slices.Sorted(maps.Keys(config.Contexts)), ", "), "none")
		return nil, fmt.Errorf("--context %s: your kubeconfig has no such context (it has %s)", g.Context, known)
	}
	config.CurrentContext = g.Context
	if err = clientcmdapi.MinifyConfig(config); err == nil {
		err = clientcmdapi.FlattenConfig(config)
	}
	if err != nil {
		return nil, fmt.Errorf("--context %s: %w", g.Context, err)
	}
	return config, nil
}

func isResourceStep(launch podruntime.Launch) bool {
	for _, task := range launch.Tasks {
		var template spec.Template
		if task.GetAction() && json.Unmarshal(task.GetScript(), &template) == nil && template.Resource != nil {
			return true
		}
	}
	return false
}
