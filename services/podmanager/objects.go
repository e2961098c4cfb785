package podmanager

import (
	"os"
	"path/filepath"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/objectapi"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/objects"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/kubelet"
)

// objects are the Secrets and ConfigMaps of a runtime with no cluster.
func (o Options) objects() kubelet.Objects {
	if o.KeepsObjects {
		return o.objectStore()
	}
	return kubelet.Given{Secrets: o.Secrets, ConfigMaps: o.ConfigMaps}
}

func (o Options) objectStore() objects.Store {
	return objects.Store{Dir: filepath.Join(o.DataDir, "objects")}
}

// KeptObjects reports whether Secrets or ConfigMaps have been stored under a data directory, and where.
func KeptObjects(dataDir string) (dir string, kept bool) {
	dir = Options{DataDir: dataDir}.objectStore().Dir
	_, err := os.Stat(dir)
	return dir, err == nil
}

func (o Options) objectServer() *objectapi.Server {
	switch {
	case o.Runtime == RuntimeKubernetes:
		return &objectapi.Server{Refusal: "this server's steps run on Kubernetes, and read the cluster's own Secrets and ConfigMaps: manage those with kubectl"}
	case !o.KeepsObjects:
		return &objectapi.Server{Refusal: "only `landfall server` keeps Secrets and ConfigMaps"}
	}
	return &objectapi.Server{Store: o.objectStore()}
}
