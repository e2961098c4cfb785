package reserved

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

var own = Objects{
	Secrets: []string{"key", "sh.helm.*"}, ConfigMaps: []string{"config"}, Claims: []string{"data"}, ServiceAccounts: []string{"server"},
	PodLabels: map[string]string{"name": "landfall", "instance": "one"},
}

func verdict(t *testing.T, document string) error {
	var object any
	if err := yaml.Unmarshal([]byte(document), &object); err != nil {
		t.Fatal(err)
	}
	return own.Check(object)
}

func TestEachUseIsRefusedByItsPlaceAndName(t *testing.T) {
	for document, want := range map[string]string{
		`volumes: [{}, {secret: {secretName: sh.helm.release.v1.landfall.v2}}]`:         `volumes[1].secret.secretName: the Secret "sh.helm.release.v1.landfall.v2"`,
		`projected: {sources: [{secret: {name: key, items: [{key: a}]}}]}`:              `sources[0].secret: the Secret "key"`,
		`projected: {sources: [{configMap: {name: config}}]}`:                           `the ConfigMap "config"`,
		`csi: {volumeAttributes: {SECRETNAME: key}}`:                                    `the Secret "key"`,
		`persistentVolumeClaim: {claimName: data}`:                                      `the PersistentVolumeClaim "data"`,
		`spec: {dataSourceRef: {kind: PersistentVolumeClaim, name: data}}`:              `spec.dataSourceRef: the PersistentVolumeClaim "data"`,
		`env: [{name: A, valueFrom: {configMapKeyRef: {name: config}}}]`:                `the ConfigMap "config"`,
		`envFrom: [{configMapRef: {name: config}}]`:                                     `the ConfigMap "config"`,
		`{serviceAccountName: mine, serviceAccount: server}`:                            `the ServiceAccount "server"`,
		`template: {spec: {serviceAccountName: server}}`:                                `the ServiceAccount "server"`,
		`annotations: {kubernetes.io/service-account.name: server}`:                     `the ServiceAccount "server"`,
		`template: {metadata: {labels: {name: landfall, instance: one, more: labels}}}`: `template.metadata.labels: the labels instance and name`,
	} {
		if err := verdict(t, document); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("for %s got %v, want %s", document, err, want)
		}
	}
}

func TestOtherObjectsAndOtherKindsOfTheSameNamePass(t *testing.T) {
	if err := verdict(t, `
metadata: {name: key, labels: {name: landfall, instance: two, secret: key}}
spec:
  serviceAccountName: server-2
  imagePullSecrets: [{name: key}]
  volumes: [{name: data, secret: {secretName: config}}, {name: key, configMap: {name: key}}]
  containers: [{name: server, args: [key], env: [{name: secretName, value: key}]}]
  affinity: {labelSelector: {matchLabels: {name: landfall, instance: one}}}`); err != nil {
		t.Error(err)
	}
}

// This fails when Kubernetes adds a way for a pod to name a Secret.
func TestEveryFieldOfAPodThatNamesASecretIsKnown(t *testing.T) {
	var found int
	var visit func(reflect.Type, string)
	visit = func(parent reflect.Type, path string) {
		for parent.Kind() == reflect.Pointer || parent.Kind() == reflect.Slice {
			parent = parent.Elem()
		}
		if parent.Kind() != reflect.Struct {
			return
		}
		for field := range parent.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			// A secretFile is a path on the node, and only the node reads imagePullSecrets.
			if strings.Contains(strings.ToLower(key), "secret") && key != "secretFile" && key != "imagePullSecrets" {
				found++
				document, _ := json.Marshal(map[string]any{key: []any{map[string]any{"name": "key"}}})
				if verdict(t, string(document)) == nil {
					t.Errorf("%s.%s is not checked", path, key)
				}
			}
			visit(field.Type, path+"."+key)
		}
	}
	if visit(reflect.TypeFor[corev1.PodSpec](), "spec"); found < 10 {
		t.Errorf("only %d fields were found", found)
	}
}
