package config

import (
	"slices"
	"strings"
	"testing"
	"time"
)

const controllerData = `
  parallelism: "7"
  podGCDeleteDelayDuration: 1m
  navColor: teal
  resourceRateLimit: |
    limit: 0.5
    burst: 25
  persistence: |
    archive: true
    archiveTTL: 7d
    postgresql: {host: db}
  executor: |
    image: example.com/argoexec:v4
    imagePullPolicy: Never
  artifactRepository: |
    s3: {bucket: results, endpoint: "store:9000"}
  workflowDefaults: |
    spec:
      serviceAccountName: runner
`

func TestArgosControllerConfigIsReadInEachOfItsForms(t *testing.T) {
	const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata:"
	for name, text := range map[string]string{
		"pasted data": controllerData,
		"a ConfigMap": configMap + controllerData,
		"one key":     configMap + "\n config: |" + strings.ReplaceAll(controllerData, ": |", ":"),
		"that pasted": "config: |" + strings.ReplaceAll(controllerData, ": |", ":"),
	} {
		t.Run(name, func(t *testing.T) {
			c, err := parse([]byte(text))
			check(t, err)
			if c.Parallelism != 7 || c.PodGCDeleteDelayDuration.Duration != time.Minute || c.ArtifactRepository.S3.Bucket != "results" ||
				c.WorkflowDefaults.Spec.ServiceAccountName != "runner" || c.Executor.ImagePullPolicy != "Never" || c.Executor.Image != "" ||
				c.ResourceRateLimit.Limit != 0.5 || c.ResourceRateLimit.Burst != 25 ||
				!c.Persistence.Archive || time.Duration(c.Persistence.ArchiveTTL) != 7*24*time.Hour {
				t.Errorf("got %+v", c)
			}
			if keys := ignoredKeys(c); !slices.Equal(keys, []string{"navColor", "persistence.postgresql", "executor.image"}) {
				t.Errorf("ignored %q", keys)
			}
		})
	}
}

func ignoredKeys(c File) (keys []string) {
	for _, ignored := range c.ignored {
		keys = append(keys, ignored.key)
	}
	return keys
}

func TestArgosInstanceIDIsNotTakenFromItsConfigMap(t *testing.T) {
	c, err := parse([]byte("kind: ConfigMap\ndata: {instanceID: argo-blue}"))
	check(t, err)
	if c.InstanceID != "" || !slices.Equal(ignoredKeys(c), []string{"instanceID"}) {
		t.Errorf("got the ID %q, and ignored %q", c.InstanceID, c.ignored)
	}
	if c, err = parse([]byte(`instanceID: "123"`)); c.InstanceID != "123" || err != nil {
		t.Errorf("got %q, %v", c.InstanceID, err)
	}
}

func TestErrorsInArgosFormsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"artifactRepository: |\n  oss: {bucket: results}\n":    "artifactRepository.oss",
		"kind: ConfigMap\ndata: {parallelism: 7}":              "strings",
		"kind: ConfigMap\ndata: {images: '{'}":                 "data.images",
		"kind: ConfigMap\ndata: {paralelism: '7'}":             "paralelism",
		"persistence: {achive: true}":                          "persistence.achive",
		"persistence: {archiveTTL: 7}":                         "archiveTTL: 7 is not a length of time",
		"persistence: {archiveTTL: -1d}":                       "is not a length of time",
		"intake: {}":                                           "intake.namespaces",
		"intake: {namespaces: [a], withoutArgo: [b]}":          `intake.withoutArgo: "b"`,
		"intake: {namespaces: [a], statusInterval: -1s}":       "statusInterval",
		"intake: {namespaces: [a], templateWait: 1h}":          "intake.templateWait",
		"{namespace: a, intake: {namespaces: ['*']}}":          "must be [a]",
		"intake: {namespaces: [a], clusterTemplate: true}":     "intake.clusterTemplate",
		"intake: {namespaces: ['team a'], withoutArgo: ['*']}": `"team a"`,
	} {
		_, err := parse([]byte(text))
		wantError(t, err, want)
	}
}

func TestConfigHoldsTheKeysOfAllServices(t *testing.T) {
	c, err := parse([]byte("lease: 2m\nimages:\n  alpine:3.23: {cmd: [sh]}\n"))
	check(t, err)
	if c.Lease.Duration != 2*time.Minute || !slices.Equal(c.Images["alpine:3.23"].Cmd, []string{"sh"}) {
		t.Errorf("got %+v", c)
	}
	_, err = parse([]byte("# Nothing is set.\n"))
	check(t, err)
}

func TestErrorsInTheConfigAreNamed(t *testing.T) {
	_, err := parse([]byte("leese: 2m\nImages: {}\nimages: {alpine: {comand: [sh]}}\n"))
	wantError(t, err, "leese", "Images", "comand")
	_, err = parse([]byte("lease: 1m\nlease: 2m\n"))
	wantError(t, err, "lease", "line 2")
	_, err = parse([]byte("- lease\n"))
	wantError(t, err, "mapping")
	_, err = parse([]byte("lease: soon\n"))
	wantError(t, err, "lease", "soon")
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}
