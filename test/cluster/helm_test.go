//go:build unix

package cluster_test

import (
	"testing"

	"github.com/landfall-workflows/landfall/test/harness"
)

// The chart's other tests take longer, and are in test/helm.
func TestDefaultChartRunsEveryExample(t *testing.T) {
	t.Parallel()
	cluster, release := harness.NewCluster(t), harness.ThisRelease(t)
	l := cluster.Install(t, release, harness.Shape{})
	l.RunExamples(t)
	l.CheckPermissions(t)
	t.Run("but nothing that uses what is Landfall's own", func(t *testing.T) { checkOwnNamespace(t, l) })

	certificate := func() string {
		return l.System.Kubectl(t, "get", "secret", "landfall-certificate", "--output", "jsonpath={.data}")
	}
	before := certificate()
	l.Upgrade(t, release)
	if certificate() != before {
		t.Error("an upgrade changed the certificate")
	}
}
