package process

import (
	"context"
	"errors"
	"os"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/grant"
)

func (d directory) kubeconfigPath() string { return d.path(startup.DataDir, "scratch", "kubeconfig") }

// giveKubeconfig is a grant.Holder. It drafts the file out of the pod's reach, so it follows no link that the pod has made.
func (d directory) giveKubeconfig(kubeconfig []byte) error {
	draft := d.path(startup.DataDir, "kubeconfig")
	if err := os.WriteFile(draft, kubeconfig, 0o600); err != nil {
		return err
	}
	return robustio.Rename(draft, d.kubeconfigPath())
}

func (r *Runtime) kubeconfigHolders(context.Context) (holders []grant.Holder, _ error) {
	dirs, err := r.dirsNamed(podPrefix)
	for _, d := range dirs {
		if name, _ := os.ReadFile(d.path(startup.DataDir, contextFile)); string(name) == r.options.Grants.Context {
			holders = append(holders, func(kubeconfig []byte) error { return unlessGone(goneIfMissing(d.giveKubeconfig(kubeconfig))) })
		}
	}
	return holders, err
}

// contextFile, among the data of a resource step's pod, names its context.
const contextFile = "context"

func (p *planner) addKubeconfig() (path string, _ error) {
	return p.dir.kubeconfigPath(), errors.Join(
		p.dir.giveKubeconfig(p.kubeconfig), os.WriteFile(p.dir.path(startup.DataDir, contextFile), []byte(p.options.Grants.Context), 0o600))
}
