package placement_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/placement"
)

func anyOf(expressions ...string) string {
	return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [" +
		strings.Join(expressions, "]}, {matchExpressions: [") + "]}]}}}"
}

func TestSystemAndBuildAreReadFromThePod(t *testing.T) {
	const (
		windows   = "{key: kubernetes.io/os, operator: In, values: [windows]}"
		build2019 = "{key: node.kubernetes.io/windows-build, operator: In, values: [10.0.17763]}"
		build2022 = "{key: node.kubernetes.io/windows-build, operator: In, values: [10.0.20348]}"
		zone      = "{key: zone, operator: In, values: [a]}"
	)
	type kind struct {
		windows bool
		build   string
	}
	for spec, want := range map[string]kind{
		"":                    {},
		"os: {name: linux}":   {},
		"os: {name: windows}": {windows: true},
		"nodeSelector: {kubernetes.io/os: linux}":                                {},
		"nodeSelector: {kubernetes.io/os: windows}":                              {windows: true},
		"nodeSelector: {beta.kubernetes.io/os: windows}":                         {windows: true},
		"nodeSelector: {node.kubernetes.io/windows-build: 10.0.17763}":           {true, "10.0.17763"},
		"securityContext: {windowsOptions: {hostProcess: true}}":                 {windows: true},
		"containers: [{securityContext: {windowsOptions: {hostProcess: true}}}]": {windows: true},
		"securityContext: {windowsOptions: {runAsUserName: ContainerUser}}":      {},

		anyOf(windows + "," + zone):          {windows: true},
		anyOf(windows, zone):                 {},
		anyOf(build2019, build2019+","+zone): {true, "10.0.17763"},
		anyOf(build2019, build2022):          {windows: true},
		anyOf(build2019, windows):            {windows: true},

		anyOf("{key: kubernetes.io/os, operator: NotIn, values: [linux]}"):       {windows: true},
		anyOf("{key: kubernetes.io/os, operator: NotIn, values: [windows]}"):     {},
		anyOf("{key: kubernetes.io/os, operator: In, values: [linux, windows]}"): {},
		anyOf("{key: node.kubernetes.io/windows-build, operator: DoesNotExist}"): {},
		anyOf(zone) + "\nnodeSelector: {kubernetes.io/os: windows}":              {windows: true},
	} {
		var pod corev1.PodSpec
		if err := yaml.UnmarshalStrict([]byte(spec), &pod); err != nil {
			t.Fatal(err)
		}
		if got := (kind{placement.IsWindows(&pod), placement.Label(&pod, corev1.LabelWindowsBuild)}); got != want {
			t.Errorf("%s: got %+v, want %+v", spec, got, want)
		}
	}
}
