package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// argoOnly holds the keys of Argo's controller that have no effect here, and what takes the place of each.
var argoOnly = map[string]string{
	"artifactDrivers":                      "there are no artifact plugins",
	"columns":                              "it is for Argo's web pages",
	"disableAgentPodCreation":              "there is no agent, and `http` templates always run, in pods of their own",
	"failedPodRestart":                     "a pod that is lost before its command starts is always replaced",
	"header":                               "no header but `Authorization` is trusted; use `auth`",
	"initialDelay":                         "workflows start at once",
	"initlessPod":                          "it is for Argo's pods",
	"kubeConfig":                           "the executor never calls Kubernetes",
	"links":                                "it is for Argo's web pages",
	"metricsConfig":                        "use `--metrics-listen` and the `OTEL_*` variables",
	"navColor":                             "it is for Argo's web pages",
	"nodeEvents":                           "Landfall writes no Kubernetes events",
	"persistence.clusterName":              "each installation has a database of its own",
	"persistence.connectionPool":           "all workflows are in `--database`",
	"persistence.connectionTimeoutSeconds": "all workflows are in `--database`",
	"persistence.mysql":                    "all workflows are in `--database`",
	"persistence.nodeStatusOffLoad":        "nodes are always in `--database`",
	"persistence.postgresql":               "all workflows are in `--database`",
	"persistence.reconnectionConfig":       "all workflows are in `--database`",
	"persistence.skipMigration":            "each service migrates its tables as it starts",
	"podGCGracePeriodSeconds":              "a pod is deleted with its own grace period",
	"podSpecLogStrategy":                   "pods' specs are never logged",
	"semaphoreLimitCacheSeconds":           "Landfall decides when to read a semaphore's limit",
	"sso":                                  "use `auth.oidc`",
	"synchronization":                      "all locks are in `--database`",
	"telemetryConfig":                      "use `--metrics-listen` and the `OTEL_*` variables",
	"workflowEvents":                       "Landfall writes no Kubernetes events",
}

// settings are the config's values by key, as JSON.
type settings map[string]json.RawMessage

func parseSettings(text []byte) (values settings, _ error) {
	document, err := yaml.YAMLToJSONStrict(text)
	if err != nil {
		return nil, err
	}
	if json.Unmarshal(document, &values) != nil {
		return nil, errors.New("it must be a mapping, with lines such as `lease: 45s`")
	}
	return values, nil
}

// fromArgo takes the settings out of a ConfigMap, if the file is one, and drops those that are for
// Argo alone. It says why it dropped each.
func fromArgo(values settings) (_ settings, ignored []ignoredKey, err error) {
	if string(values["kind"]) == `"ConfigMap"` {
		if values, err = fromConfigMap(values["data"]); err != nil {
			return nil, nil, err
		}
		if values["instanceID"] != nil {
			delete(values, "instanceID")
			ignored = append(ignored, ignoredKey{"instanceID", "in a ConfigMap it is taken for Argo's, and with the same ID each would take the other's pods and objects"})
		}
	}
	if whole, quoted := unquote(values["config"]); quoted && len(values) == 1 { // Argo's older form has all keys in this one.
		if values, err = parseSettings(whole); err != nil {
			return nil, nil, fmt.Errorf("config: %w", err)
		}
	}
	ignored = append(ignored, dropArgoOnly(values, "")...)
	const mixed = "persistence" // Only some of its keys are for Argo alone.
	if inner, quoted := unquote(values[mixed]); quoted {
		values[mixed] = inner
	}
	if inner := (settings{}); json.Unmarshal(values[mixed], &inner) == nil {
		ignored = append(ignored, dropArgoOnly(inner, mixed+".")...)
		values[mixed], err = json.Marshal(inner)
	}
	return values, ignored, err
}

func dropArgoOnly(values settings, prefix string) (ignored []ignoredKey) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if reason, ok := argoOnly[prefix+key]; ok {
			delete(values, key)
			ignored = append(ignored, ignoredKey{prefix + key, reason})
		}
	}
	return ignored
}

// fromConfigMap reads data in which each value is YAML in a string, or the key `config` has them all.
func fromConfigMap(document json.RawMessage) (settings, error) {
	var data map[string]string
	if document != nil && json.Unmarshal(document, &data) != nil {
		return nil, errors.New("data: must map keys to strings, as in any ConfigMap")
	}
	if whole, ok := data["config"]; ok && len(data) == 1 {
		return parseSettings([]byte(whole))
	}
	values := settings{}
	for key, text := range data {
		var err error
		if values[key], err = yaml.YAMLToJSONStrict([]byte(text)); err != nil {
			return nil, fmt.Errorf("data.%s: %w", key, err)
		}
	}
	return values, nil
}

// unquote reads a value that was pasted from a ConfigMap, such as "10" or a mapping under `|`.
func unquote(value json.RawMessage) (json.RawMessage, bool) {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return nil, false
	}
	inner, err := yaml.YAMLToJSONStrict([]byte(text))
	return inner, err == nil && inner[0] != '"'
}

// dropArgoExecutor keeps a copied config from putting Argo's program where Landfall's is needed.
func (c *File) dropArgoExecutor() {
	if c.Executor != nil && strings.Contains(c.Executor.Image, "argoexec") {
		c.Executor.Image = ""
		c.ignored = append(c.ignored, ignoredKey{"executor.image", "it is Argo's; use `--executor-image`"})
	}
}
