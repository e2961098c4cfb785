package docker

import (
	"context"

	"github.com/moby/moby/client"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/docker/manifest"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/grant"
)

func (n *node) kubeconfigHolders(ctx context.Context) (holders []grant.Holder, _ error) {
	running, err := n.Engine.ContainerList(ctx, client.ContainerListOptions{Filters: client.Filters{}.Add("label", manifest.LabelContext)})
	for _, c := range running.Items {
		if c.Labels[labelInstallation] != n.InstallationID || c.Labels[manifest.LabelContext] != n.Grants.Context {
			continue
		}
		holders = append(holders, func(kubeconfig []byte) error {
			files, err := manifest.KubeconfigFiles(kubeconfig)
			if err == nil {
				_, err = n.Engine.CopyToContainer(ctx, c.ID, client.CopyToContainerOptions{DestinationPath: manifest.FilesDir, Content: files})
			}
			return err
		})
	}
	return holders, err
}
