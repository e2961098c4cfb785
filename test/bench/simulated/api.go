// Package simulated owns a cluster that runs no containers, so that a benchmark sees Landfall's own
// cost. It serves the part of Kubernetes' API that the pod-manager uses, and for each pod makes the
// calls that an executor would.
package simulated

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/landfall-workflows/landfall/test/harness"
)

var (
	format, _ = runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), runtime.ContentTypeProtobuf)
	encoder   = scheme.Codecs.EncoderForVersion(format.Serializer, corev1.SchemeGroupVersion)
)

// Cluster is an API server whose pods all behave alike.
type Cluster struct {
	// Kubeconfig is the file that leads to it.
	Kubeconfig string

	pods      *pods
	executors *executors
}

// Start runs a cluster until the test ends.
func Start(t testing.TB, behavior Behavior) *Cluster {
	t.Helper()
	c := &Cluster{Kubeconfig: filepath.Join(t.TempDir(), "kubeconfig"), pods: newPods(), executors: newExecutors(t, behavior)}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /api/v1/pods", listOrWatch(c.pods.list, c.pods.watch))
	routes.HandleFunc("GET /api/v1/events", listOrWatch(func() runtime.Object { return &corev1.EventList{} }, watchNothing))
	routes.HandleFunc("POST /api/v1/namespaces/{namespace}/pods", c.create)
	routes.HandleFunc("GET /api/v1/namespaces/{namespace}/pods/{name}", onePod(c.pods.get))
	// The only patch is the label that takes a finished pod out of the pod-manager's sight.
	routes.HandleFunc("PATCH /api/v1/namespaces/{namespace}/pods/{name}", onePod(c.pods.remove))
	routes.HandleFunc("DELETE /api/v1/namespaces/{namespace}/pods/{name}", onePod(c.pods.remove))

	server := httptest.NewUnstartedServer(routes)
	server.EnableHTTP2 = true
	server.StartTLS()
	t.Cleanup(server.Close)
	harness.Check(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"simulated": {Server: server.URL, InsecureSkipTLSVerify: true}},
		Contexts:       map[string]*clientcmdapi.Context{"simulated": {Cluster: "simulated"}},
		CurrentContext: "simulated",
	}, c.Kubeconfig))
	return c
}

func (c *Cluster) create(w http.ResponseWriter, r *http.Request) {
	isDryRun := r.URL.Query().Has("dryRun")
	if !isDryRun {
		c.executors.noteCreation()
	}
	pod := new(corev1.Pod)
	body, err := io.ReadAll(r.Body)
	if err == nil {
		err = runtime.DecodeInto(format.Serializer, body, pod)
	}
	switch {
	case err != nil:
		refuse(w, apierrors.NewBadRequest(err.Error()))
	case isDryRun:
		reply(w, http.StatusCreated, pod)
	case !c.pods.add(pod):
		refuse(w, apierrors.NewAlreadyExists(corev1.Resource("pods"), pod.Name))
	default:
		reply(w, http.StatusCreated, pod)
		c.executors.start(pod, func() { c.pods.succeed(pod.Name) })
	}
}

func onePod(find func(name string) *corev1.Pod) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if pod := find(r.PathValue("name")); pod != nil {
			reply(w, http.StatusOK, pod)
		} else {
			refuse(w, apierrors.NewNotFound(corev1.Resource("pods"), r.PathValue("name")))
		}
	}
}

func listOrWatch(list func() runtime.Object, watch http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch query := r.URL.Query(); {
		case query.Has("sendInitialEvents"):
			refuse(w, apierrors.NewBadRequest("list first, and then watch"))
		case query.Has("watch"):
			w.Header().Set("Content-Type", runtime.ContentTypeProtobuf+";stream=watch")
			watch(w, r)
		default:
			reply(w, http.StatusOK, list())
		}
	}
}

func watchNothing(w http.ResponseWriter, r *http.Request) {
	_ = http.NewResponseController(w).Flush()
	<-r.Context().Done()
}

func refuse(w http.ResponseWriter, err *apierrors.StatusError) {
	reply(w, int(err.ErrStatus.Code), &err.ErrStatus)
}

func reply(w http.ResponseWriter, code int, object runtime.Object) {
	w.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
	w.WriteHeader(code)
	_, _ = w.Write(encode(object)) // A client that has gone will ask again.
}

// encode works on a copy, since the encoder writes to what it is given.
func encode(object runtime.Object) []byte {
	if pod, ok := object.(*corev1.Pod); ok {
		object = new(*pod)
	}
	return []byte(runtime.EncodeOrDie(encoder, object))
}
