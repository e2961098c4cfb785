package survey_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/kubelet"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/survey"
)

// The patch counts as the pod does.
const (
	pod = `{"spec": {"volumes": [{"name": "v", "projected": {"sources": [{"configMap": {"name": "settings", "items": [{"key": "read", "path": "p"}]}}]}},
		{"name": "h", "hostPath": {"path": %q}}],
		"containers": [{"name": "main", "volumeMounts": [{"name": "v", "mountPath": "/v"}, {"name": "h", "mountPath": "/h", "subPath": "part", "readOnly": true}]}]}}`
	patch = `{"containers": [{"name": "main", "envFrom": [{"secretRef": {"name": "door"}}]}]}`
)

func TestEachPartFollowsWhatThePodGetsOfIt(t *testing.T) {
	dir := t.TempDir()
	parts := func(given map[string]string) map[string]string {
		response, err := survey.Surveyor{
			Runtime: "process", Env: map[string]string{"TOKEN": given["token"]}, Key: func() []byte { return []byte(given["key"]) },
			Objects: kubelet.Given{
				Secrets:    []corev1.Secret{{ObjectMeta: metav1.ObjectMeta{Name: "door"}, Data: map[string][]byte{"word": []byte(given["word"])}}},
				ConfigMaps: []corev1.ConfigMap{{ObjectMeta: metav1.ObjectMeta{Name: "settings"}, Data: map[string]string{"read": given["read"], "unread": given["unread"]}}},
			},
		}.Survey(t.Context(), &podmanagerv1.SurveyRequest{Launch: &podmanagerv1.Launch{Pod: fmt.Appendf(nil, pod, dir), PodSpecPatches: []string{patch}}})
		if err != nil || len(response.HostPaths) != 1 || response.HostPaths[0].Writable {
			t.Fatalf("got %v, %v", response, err)
		}
		response.Parts["host"] = response.HostPaths[0].State
		return response.Parts
	}
	first := parts(nil)
	want := func(change string, now map[string]string, want ...string) {
		t.Helper()
		maps.DeleteFunc(now, func(part, digest string) bool { return first[part] == digest })
		if got := slices.Sorted(maps.Keys(now)); !slices.Equal(got, want) {
			t.Errorf("%s has changed %q, want %q", change, got, want)
		}
	}
	for name, changed := range map[string][]string{
		"word": {`the Secret "door"`}, "read": {`the ConfigMap "settings"`}, "unread": nil, "token": {"the variable TOKEN"},
		"key": {`the ConfigMap "settings"`, `the Secret "door"`, "the variable TOKEN"},
	} {
		want(name, parts(map[string]string{name: "other"}), changed...)
	}
	for _, c := range [][]string{{"beside"}, {"part", "host"}} {
		if err := os.WriteFile(filepath.Join(dir, c[0]), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		want("the file "+c[0], parts(nil), c[1:]...)
	}
}

func TestAHostPathHasTheFilesThatItsLinksName(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.Mkdir(filepath.Join(dir, "part"), 0o700), os.Symlink("../beside", filepath.Join(dir, "part", "link"))); err != nil {
		t.Skip(err)
	}
	stateWith := func(content string) string {
		err := os.WriteFile(filepath.Join(dir, "beside"), []byte(content), 0o600)
		surveyor := survey.Surveyor{Objects: kubelet.Given{}, Key: func() []byte { return nil }}
		response, failure := surveyor.Survey(t.Context(), &podmanagerv1.SurveyRequest{Launch: &podmanagerv1.Launch{Pod: fmt.Appendf(nil, pod, dir)}})
		if err := errors.Join(err, failure); err != nil {
			t.Fatal(err)
		}
		return response.HostPaths[0].State
	}
	if stateWith("short") == stateWith("longer") {
		t.Error("the state is the same after an edit")
	}
}
