package admission

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/rest"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/staging"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/kube/kubeapi"
)

// admitting is an API server whose admit may change a pod, and returns why it is refused, if it is.
// Each call is noted, with the user of the pod's init container.
func admitting(t *testing.T, admit func(*corev1.PodSpec) string) (Creator, chan string) {
	calls, scheme := make(chan string, 100), runtime.NewScheme()
	scheme.AddKnownTypes(corev1.SchemeGroupVersion, &corev1.Pod{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.Method == http.MethodGet {
			calls <- "list"
			_ = json.NewEncoder(w).Encode(corev1.LimitRangeList{})
			return
		}
		pod := new(corev1.Pod)
		body, _ := io.ReadAll(r.Body) // A short one is not decoded.
		if _, _, err := protobuf.NewSerializer(scheme, scheme).Decode(body, nil, pod); err != nil {
			t.Error(err)
			return
		}
		calls <- map[string]string{"": "create ", metav1.DryRunAll: "try "}[r.URL.Query().Get("dryRun")] + userOf(pod.Spec.InitContainers[0])
		var reply any = pod
		if why := admit(&pod.Spec); why != "" {
			w.WriteHeader(http.StatusForbidden)
			reply = metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusFailure, Code: http.StatusForbidden, Message: why}
		}
		_ = json.NewEncoder(w).Encode(reply)
	}))
	t.Cleanup(server.Close)
	client, err := kubeapi.New(&rest.Config{Host: server.URL, QPS: -1})
	if err != nil {
		t.Fatal(err)
	}
	return NewCreator(client), calls
}

func refusing(user string) func(*corev1.PodSpec) string {
	return func(pod *corev1.PodSpec) string {
		return map[string]string{user: "not as " + user}[userOf(pod.InitContainers[0])]
	}
}

func giving(security corev1.PodSecurityContext) func(*corev1.PodSpec) string {
	return func(pod *corev1.PodSpec) string {
		pod.SecurityContext = &security
		return ""
	}
}

func TestAdmissionIsAskedOnceAndThenEachPodTakesOneCall(t *testing.T) {
	const linux, windows = "containers: [{name: main}]", "{os: {name: windows}, containers: [{name: main}]}"
	allowing, assigned := refusing("nobody"), new(int64(1000))
	for what, c := range map[string]struct {
		spec   string
		inputs []string
		admit  func(*corev1.PodSpec) string
		// want is the calls for two pods.
		want, wantErr string
	}{
		"no inputs":               {linux, nil, allowing, "create none, create none", ""},
		"no policy":               {linux, []string{"/in"}, allowing, "try none, create 0, create 0", ""},
		"the pod is given a user": {linux, []string{"/in"}, giving(corev1.PodSecurityContext{RunAsUser: assigned}), "try none, create none, create none", ""},
		"the step alone is given a user": {linux, []string{"/in"}, func(pod *corev1.PodSpec) string {
			pod.Containers[0].SecurityContext = &corev1.SecurityContext{RunAsUser: assigned}
			return ""
		}, "try none, create 1000, create 1000", ""},
		"root is refused": {linux, []string{"/in"}, refusing("0"), "try none, create 0, list, create none, create none", ""},
		"the administrator is refused": {windows, nil, refusing("ContainerAdministrator"),
			"try ContainerUser, create ContainerAdministrator, list, create ContainerUser, create ContainerUser", ""},
		"a Windows pod is made non-root": {windows, nil, giving(corev1.PodSecurityContext{RunAsNonRoot: new(true)}),
			"try ContainerUser, create ContainerUser, create ContainerUser", ""},
		"a Windows pod is given a Linux user": {windows, nil, giving(corev1.PodSecurityContext{RunAsUser: assigned}),
			"try ContainerUser, create ContainerAdministrator, create ContainerAdministrator", ""},
		"a quota wants what only the step is given": {linux, []string{"/in"}, func(pod *corev1.PodSpec) string {
			return map[bool]string{true: "failed quota: q: must specify requests.cpu for: init"}[isUnsized(pod.InitContainers[0])]
		}, "try none, create 0, list, create 0, create 0", ""},
		"the step is at fault": {linux, []string{"/in"}, func(*corev1.PodSpec) string { return "no label" },
			"try none, create 0, list, create none, try none, create 0, list, create none", "no label"},
		"a quota is full": {linux, nil, func(*corev1.PodSpec) string { return "exceeded quota" }, "create none, create none", "exceeded quota"},
	} {
		a, calls := admitting(t, c.admit)
		launch := launchOf(t, c.spec, "name: init")
		launch.Pod.Namespace, launch.Stage = "team", &staging.Stage{Targets: c.inputs}
		for range 2 {
			_, err := a.Create(t.Context(), manifest(launch), launch, a.client.Pods("team").Create)
			if (err == nil) != (c.wantErr == "") || err != nil && err.Error() != c.wantErr {
				t.Errorf("%s: got the error %v", what, err)
			}
		}
		var got []string
		for len(calls) > 0 {
			got = append(got, <-calls)
		}
		if diff := cmp.Diff(c.want, strings.Join(got, ", ")); diff != "" {
			t.Errorf("%s: %s", what, diff)
		}
	}
}
