package podmanager

import (
	"strings"
	"testing"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func TestOnKubernetesSecretsAreLeftToKubectl(t *testing.T) {
	options := Options{Runtime: RuntimeKubernetes, KeepsObjects: true, DataDir: t.TempDir()}
	_, err := options.objectServer().SaveSecret(t.Context(), &landfallv1.SaveSecretRequest{Namespace: "team", Name: "s"})
	if _, kept := KeptObjects(options.DataDir); kept || err == nil || !strings.Contains(err.Error(), "kubectl") {
		t.Errorf("got %v, and something is kept: %t", err, kept)
	}
}
