package mesh

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podspec"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/staging"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

type notes = map[string]string

// injector admits pods as a mesh's webhook does. Unless it has setUp, it counts on a CNI plug-in.
type injector struct {
	kind                       kind
	native, offersNative       bool
	setUp                      []string
	inherited                  notes
	proxyEnv, initEnv          []corev1.EnvVar
	refusal, annotationRefusal error

	dryRuns int
	sent    notes
}

func (i *injector) DryRun(_ context.Context, pod *corev1.Pod) (*corev1.Pod, error) {
	i.dryRuns++
	return i.admit(pod)
}

func (i *injector) Create(_ context.Context, pod *corev1.Pod) (*corev1.Pod, error) {
	i.sent = pod.Annotations
	return i.admit(pod)
}

func (i *injector) admit(pod *corev1.Pod) (*corev1.Pod, error) {
	if i.annotationRefusal != nil && len(pod.Annotations) > 0 {
		return nil, i.annotationRefusal
	}
	if pod = pod.DeepCopy(); i.kind == (kind{}) {
		return pod, i.refusal
	}
	own := pod.Annotations
	pod.Annotations = notes{}
	maps.Copy(pod.Annotations, i.inherited)
	maps.Copy(pod.Annotations, own)
	pod.Spec.InitContainers[0].Env = i.initEnv
	switch proxy := (corev1.Container{Name: i.kind.proxy, Env: i.proxyEnv}); {
	case i.native || i.offersNative && pod.Annotations[i.kind.native] == "true":
		proxy.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		pod.Spec.InitContainers = slices.Insert(pod.Spec.InitContainers, 0, proxy)
	case i.kind == linkerd:
		pod.Spec.Containers = slices.Insert(pod.Spec.Containers, 0, proxy)
	default:
		pod.Spec.Containers = append(pod.Spec.Containers, proxy)
	}
	if i.setUp != nil {
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, corev1.Container{Name: i.kind.setUp, Args: i.setUp})
	}
	return pod, nil
}

func stepPod(annotations notes) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "team", Annotations: annotations},
		Spec:       corev1.PodSpec{InitContainers: []corev1.Container{{Name: podspec.InitContainer}}, Containers: []corev1.Container{{Name: "main"}}},
	}
}

func needsFor(collector, input string) Needs {
	launch := podruntime.Launch{CollectorAddress: collector}
	if input != "" {
		transfer := &executorv1.Transfer{Staged: true, Artifact: &landfallv1.Artifact{Definition: input}}
		launch.Stage, launch.Tasks = &staging.Stage{}, []*executorv1.Task{{Artifacts: &executorv1.Artifacts{Inputs: []*executorv1.Transfer{transfer}}}}
	}
	return NeedsOf(launch)
}

const (
	held  = "holdApplicationUntilProxyStarts: true\n"
	minio = `{"s3": {"endpoint": "minio:9000", "accessKeySecret": {"name": "keys"}}}`
	aws   = `{"s3": {"endpoint": "s3.example.com", "useSDKCreds": true}}`
)

var annotationCases = map[string]struct {
	injector  injector
	own, want notes
	input     string
}{
	"no mesh": {input: minio, own: notes{istio.ports: "5432"}, want: notes{istio.ports: "5432,2745", linkerd.ports: "2745"}},
	"no input": {
		injector: injector{kind: istio, offersNative: true},
		want:     notes{istio.ports: "2745", istioConfig: held},
	},
	"a native sidecar": {injector: injector{kind: istio, native: true}, input: aws, want: notes{istio.ports: "2745"}},
	"a native sidecar if asked": {
		injector: injector{kind: linkerd, offersNative: true}, input: aws,
		want: notes{linkerd.ports: "2745", linkerd.native: "true"},
	},
	"a namespace that wants no native sidecar": {
		injector: injector{kind: linkerd, offersNative: true, inherited: notes{linkerd.native: "false"}}, input: minio,
		want: notes{linkerd.ports: "2745,9000"},
	},
	"the namespace's ports": {
		injector: injector{kind: linkerd, inherited: notes{linkerd.ports: "25, 4000-4100,9000"}}, input: minio,
		want: notes{linkerd.ports: "25,4000-4100,9000,2745"},
	},
	"no CNI plug-in": {
		injector: injector{kind: linkerd, setUp: []string{linkerd.portsFlag, "4567,4568"}}, input: minio,
		want: notes{linkerd.ports: "4567,4568,2745"},
	},
	"a cloud identity in Istio": {
		injector: injector{kind: istio, inherited: notes{istioRanges: "10.1.0.0/16"}}, input: aws,
		want: notes{istio.ports: "2745,443", istioRanges: "10.1.0.0/16," + metadataRanges, istioConfig: held},
	},
	"a cloud identity in Linkerd": {injector: injector{kind: linkerd}, input: aws, want: notes{linkerd.ports: "2745,443,80"}},
	"a source with an IP": {
		injector: injector{kind: istio}, input: `{"http": {"url": "http://[fd00::7]/file"}}`,
		want: notes{istio.ports: "2745", istioRanges: "fd00::7/128", istioConfig: held},
	},
	"captured DNS": {
		injector: injector{kind: istio, proxyEnv: []corev1.EnvVar{{Name: "ISTIO_META_DNS_CAPTURE", Value: "true"}}}, input: minio,
		want: notes{istio.ports: "2745,9000,53", istioConfig: held},
	},
	"an HTTP proxy": {
		injector: injector{kind: linkerd, initEnv: []corev1.EnvVar{{Name: "https_proxy", Value: "squid:3128"}}}, input: minio,
		want: notes{linkerd.ports: "2745,9000,3128"},
	},
	"the user's proxy config": {
		injector: injector{kind: istio}, own: notes{istioConfig: `{"concurrency": 1}`},
		want: notes{istio.ports: "2745", istioConfig: "concurrency: 1\n" + held},
	},
	"a user who wants no hold": {
		injector: injector{kind: istio}, own: notes{istioConfig: "holdApplicationUntilProxyStarts: false"},
		want: notes{istio.ports: "2745", istioConfig: "holdApplicationUntilProxyStarts: false"},
	},
	"a policy that does not say which annotation it is against": {
		injector: injector{annotationRefusal: apierrors.NewBadRequest("Annotations must be on the approved list")},
	},
	"a policy against the annotations": {
		injector: injector{kind: istio, annotationRefusal: apierrors.NewBadRequest(istio.ports + " is not allowed")},
	},
}

func TestPodLeavesTheMeshNoFurtherThanItMust(t *testing.T) {
	for name, c := range annotationCases {
		t.Run(name, func(t *testing.T) {
			if _, err := NewCreator().Create(t.Context(), &c.injector, stepPod(c.own), needsFor("collector:2745", c.input)); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(c.want, c.injector.sent); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestCollectorsPortThatOthersUseStaysInTheMeshUnlessTheInitContainerNeedsIt(t *testing.T) {
	for input, want := range map[string]string{"": "", `{}`: "443"} {
		pods := &injector{kind: linkerd}
		if _, err := NewCreator().Create(t.Context(), pods, stepPod(nil), needsFor("balancer:443", input)); err != nil || pods.sent[linkerd.ports] != want {
			t.Errorf("with the input %q: got %v, %v", input, pods.sent, err)
		}
	}
}

func TestDryRunIsRepeatedOnlyAfterAFailureOrAChange(t *testing.T) {
	quota := errors.New("exceeded quota")
	creator, pods := NewCreator(), &injector{refusal: quota}
	create := func(wantErr error, wantDryRuns int) {
		t.Helper()
		if _, err := creator.Create(t.Context(), pods, stepPod(nil), needsFor("collector:2745", "")); !errors.Is(err, wantErr) || pods.dryRuns != wantDryRuns {
			t.Fatalf("got %v after %d dry runs", err, pods.dryRuns)
		}
	}
	create(quota, 1)
	pods.refusal = nil
	create(nil, 2)
	create(nil, 2)
	pods.kind = istio
	create(nil, 2)
	create(nil, 3)
	create(nil, 3)
}

func TestSourcesOfEachDriver(t *testing.T) {
	for input, want := range map[string]string{
		`{"git": {"repo": "git@example.com:team/repo.git"}}`:                                          "[{example.com 22}]",
		`{"git": {"repo": "ssh://git@example.com:7999/repo.git"}}`:                                    "[{example.com 7999}]",
		`{"git": {"repo": "https://example.com/repo.git"}}`:                                           "[{example.com 443}]",
		`{"s3": {"endpoint": "minio", "insecure": true, "accessKeySecret": {"name": "keys"}}}`:        "[{minio 80}]",
		`{"gcs": {"serviceAccountKeySecret": {"name": "keys"}}}`:                                      "[{ 443}]",
		`{"azure": {"endpoint": "http://azurite:10000/account"}}`:                                     "[{azurite 10000}]",
		`{"artifactory": {"url": "http://store:8081/file"}}`:                                          "[{store 8081}]",
		`{"http": {"url": "http://store/a", "auth": {"oauth2": {"tokenURLSecret": {"name": "id"}}}}}`: "[{store 80} { 443}]",
		`{"http": {"url": "http://store:99999/file"}}`:                                                "[{ }]",
	} {
		if got := fmt.Sprint(needsFor("collector:2745", input).Sources); got != want {
			t.Errorf("%s: got %s, want %s", input, got, want)
		}
	}
}
