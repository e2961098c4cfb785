//go:build unix

package grant

import (
	"context"
	"os"
	"strings"
	"testing"
	"testing/synctest"

	"golang.org/x/time/rate"
	"k8s.io/client-go/tools/clientcmd"

	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

const kubeconfig = `
current-context: production
clusters:
- {name: production, cluster: {server: "https://production.invalid"}}
- {name: test, cluster: {server: "https://test.invalid"}}
contexts:
- {name: production, context: {cluster: production, user: admin}}
- {name: file, context: {cluster: test, user: file}}
- {name: plugin, context: {cluster: test, user: plugin}}
users:
- {name: admin, user: {token: of-production}}
- {name: file, user: {tokenFile: token}}
- name: plugin
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      command: sh
      args: [-c, 'printf ''{"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential", "status": {"token": "%s"}}'' "$LOGIN"']
`

func action(template string) podruntime.Launch {
	return podruntime.Launch{Tasks: []*executorv1.Task{{Action: true, Script: []byte(template)}}}
}

func useKubeconfig(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{"config": kubeconfig, "token": "of-file"} {
		if err := os.WriteFile(dir+"/"+name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("KUBECONFIG", dir+"/config")
	t.Setenv("LOGIN", "of-plugin")
}

func TestResourceStepGetsOneContextThatNeedsNothingElse(t *testing.T) {
	useKubeconfig(t)
	for _, name := range []string{"file", "plugin"} {
		text, err := Grants{Context: name}.Kubeconfig(action(`{"resource": {}}`))
		if err != nil {
			t.Fatal(err)
		}
		config, err := clientcmd.RESTConfigFromKubeConfig(text)
		if err != nil || config.Host != "https://test.invalid" || config.BearerToken != "of-"+name ||
			config.BearerTokenFile != "" || config.ExecProvider != nil || strings.Contains(string(text), "production") {
			t.Errorf("got %v:\n%s", err, text)
		}
	}
}

func TestNoOtherStepGetsAContextAndNoneIsAssumed(t *testing.T) {
	useKubeconfig(t)
	if text, err := (Grants{Context: "file"}).Kubeconfig(action(`{"http": {}}`)); text != nil || err != nil {
		t.Errorf("an http step got %q, %v", text, err)
	}
	if text, err := (Grants{}).Kubeconfig(action(`{"resource": {}}`)); text != nil || err == nil || !strings.Contains(err.Error(), "--context") {
		t.Errorf("got %q, %v", text, err)
	}
	if err := (Grants{Context: "prod"}).Check(); err == nil || !strings.Contains(err.Error(), "file, plugin, production") {
		t.Errorf("got %v", err)
	}
}

func TestRunningStepsGetNewTokens(t *testing.T) {
	useKubeconfig(t)
	pluginRuns = rate.Sometimes{Every: 1}
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		var given []string
		Grants{Context: "plugin"}.KeepRenewed(ctx, func(context.Context) ([]Holder, error) {
			return []Holder{func(kubeconfig []byte) error {
				t.Setenv("LOGIN", "renewed")
				if given = append(given, string(kubeconfig)); len(given) == 2 {
					stop()
				}
				return nil
			}}, nil
		})
		if !strings.Contains(given[0], "of-plugin") || !strings.Contains(given[1], "renewed") {
			t.Errorf("got %q", given)
		}
	})
}
