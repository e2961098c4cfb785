package entrypoint

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	containerv1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	corev1 "k8s.io/api/core/v1"
)

const app = "hub.test/team/app"

// hub counts pulls as Docker Hub does: each GET of a manifest.
type hub struct {
	shelf

	requests, pulls int
	// refusals are statuses by method.
	refusals map[string]int
}

func newHub(t *testing.T) *hub {
	t.Helper()
	h := &hub{shelf: newShelf()}
	h.push(t, "team/app", imageThatRuns("/first"))
	replaceInternet(t, func(w http.ResponseWriter, r *http.Request) {
		h.requests++
		if strings.Contains(r.URL.Path, "/manifests/") {
			if status := h.refusals[r.Method]; status != 0 {
				w.WriteHeader(status)
				return
			}
			if r.Method == http.MethodGet {
				h.pulls++
			}
		}
		h.serveTo(w, r, "me", "pw")
	})
	return h
}

func TestATagCostsAPullOnlyWhenItHasMoved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, finder := newHub(t), finderWith("hub.test", "a", "b")
		for _, namespace := range []string{"a", "b", "a", "b"} {
			wantProgram(t, finder, namespace, app, "/first")
			time.Sleep(time.Hour)
		}
		h.push(t, "team/app", imageThatRuns("/second"))
		wantProgram(t, finder, "a", app, "/second")
		if h.pulls != 2 {
			t.Errorf("two images took %d pulls", h.pulls)
		}
		if got, err := fill(t, finder, "stranger", corev1.Container{Image: app}); err == nil {
			t.Errorf("a namespace with no login was told %s", got)
		}
	})
}

func TestADigestIsAskedForOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, finder := newHub(t), finderWith("hub.test", "a")
		pinned := app + "@" + must(imageThatRuns("/first").Digest()).String()
		wantProgram(t, finder, "a", pinned, "/first")
		h.requests = 0
		time.Sleep(time.Hour)
		if wantProgram(t, finder, "a", pinned, "/first"); h.requests > 0 {
			t.Errorf("it took %d more requests", h.requests)
		}
	})
}

func TestTheLastAnswerServesItsOwnNamespaceWhileTheRegistryRefuses(t *testing.T) {
	for _, status := range []int{http.StatusTooManyRequests, http.StatusUnauthorized, http.StatusServiceUnavailable, hangUp} {
		synctest.Test(t, func(t *testing.T) {
			h, finder := newHub(t), finderWith("hub.test", "a")
			wantProgram(t, finder, "a", app, "/first")
			h.refusals = map[string]int{http.MethodHead: status, http.MethodGet: status}
			for range 2 {
				time.Sleep(24 * time.Hour)
				wantProgram(t, finder, "a", app, "/first")
			}
			if got, err := fill(t, finder, "stranger", corev1.Container{Image: app}); err == nil {
				t.Errorf("on %d, a namespace with no login was told %s", status, got)
			}
			h.refusals = nil
			h.push(t, "team/app", imageThatRuns("/second"))
			time.Sleep(time.Hour)
			wantProgram(t, finder, "a", app, "/second")
		})
	}
}

func TestARegistryNeedNotAnswerHEAD(t *testing.T) {
	newHub(t).refusals = map[string]int{http.MethodHead: http.StatusMethodNotAllowed}
	wantProgram(t, finderWith("hub.test", "a"), "a", app, "/first")
}

func TestAnImageNeedNotBeBuiltForThePodManagersArchitecture(t *testing.T) {
	var index containerv1.ImageIndex = empty.Index
	// BuildKit lists its attestations as unknown/unknown.
	for _, platform := range []string{"unknown/unknown", "windows/amd64", "linux/s390x", "linux/ppc64le"} {
		index = mutate.AppendManifests(index, mutate.IndexAddendum{
			Add: imageThatRuns(platform), Descriptor: containerv1.Descriptor{Platform: must(containerv1.ParsePlatform(platform))},
		})
	}
	newHub(t).push(t, "team/app", index)
	finder := finderWith("hub.test", "")
	for _, c := range []struct{ label, value, want string }{
		{"pool", "batch", "linux/s390x"},
		{corev1.LabelArchStable, "ppc64le", "linux/ppc64le"},
		{corev1.LabelOSStable, "windows", "windows/amd64"},
		{corev1.LabelArchStable, "riscv64", ""},
	} {
		pod := &corev1.Pod{Spec: corev1.PodSpec{NodeSelector: map[string]string{c.label: c.value}, Containers: []corev1.Container{{Image: app}}}}
		err := finder.Fill(t.Context(), pod)
		if got := strings.Join(pod.Spec.Containers[0].Command, " "); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}
