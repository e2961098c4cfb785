// Package survey finds out what lies behind the names in a pod that is to run on this machine: its images, its
// Secrets and ConfigMaps, the variables that are passed to it, and the machine's files that it names.
// It gives only digests.
package survey

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"path/filepath"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/entrypoint"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/kubelet"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podspec"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// pullTimeout ends before the orchestrator gives up on a lookup.
const pullTimeout = 10 * time.Minute

// Images are those of a container engine.
type Images interface {
	// ID is empty for an image that the engine lacks. With pull, one that may be stale is pulled first.
	ID(ctx context.Context, pod *corev1.Pod, container corev1.Container, pull bool) (string, error)
}

// Surveyor surveys the pods of one runtime.
type Surveyor struct {
	Runtime  string
	Defaults podspec.Defaults
	// EntryPoints is the config's list of images' entry points.
	EntryPoints map[string]entrypoint.Image
	Objects     kubelet.Objects
	Env         map[string]string
	// Images is nil if steps are processes, whose programs are this machine's.
	Images Images
	// Key is called only for a pod that is given something secret. Without the key, no guess can be tried against a digest.
	Key func() []byte
}

// Survey implements the call of that name.
func (s Surveyor) Survey(ctx context.Context, request *podmanagerv1.SurveyRequest) (*podmanagerv1.SurveyResponse, error) {
	built, err := podspec.Build(request.GetLaunch(), request.GetNamespace(), s.Defaults)
	if err != nil {
		return nil, err
	}
	pod, parts := built.Pod, map[string]string{"the runtime": s.Runtime}
	response := &podmanagerv1.SurveyResponse{Parts: parts}
	if s.Defaults.Main != nil || len(s.EntryPoints) > 0 {
		parts["the config"] = digest(nil, s.Defaults.Main) + digest(nil, s.EntryPoints)
	}
	read, err := kubelet.Resolver{Objects: s.Objects, Pod: pod}.Reads()
	if err != nil {
		return nil, err
	}
	for title, data := range read {
		parts["the "+title] = digest(s.Key(), data)
	}
	for name, value := range s.Env {
		parts["the variable "+name] = digest(s.Key(), []byte(value))
	}
	response.HostPaths, response.Claims = mounts(pod)
	if s.Images == nil {
		response.Files = namedFiles(pod, request.GetLaunch().GetTasks())
		return response, nil
	}
	return response, s.addImages(ctx, pod, request.GetPull(), parts)
}

func (s Surveyor) addImages(ctx context.Context, pod *corev1.Pod, pull bool, parts map[string]string) (err error) {
	timeout := podruntime.CallTimeout
	if pull {
		timeout = pullTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for _, container := range containersOf(pod) {
		if container.Image != "" && err == nil {
			parts["the image "+container.Image], err = s.Images.ID(ctx, pod, container, pull)
		}
	}
	return err
}

func containersOf(pod *corev1.Pod) []corev1.Container {
	return slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
}

func mounts(pod *corev1.Pod) (paths []*podmanagerv1.HostPath, claims []string) {
	for _, volume := range pod.Spec.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil {
			claims = append(claims, claim.ClaimName)
		}
		if volume.HostPath == nil {
			continue
		}
		for _, container := range containersOf(pod) {
			for _, mount := range container.VolumeMounts {
				if mount.Name != volume.Name {
					continue
				}
				path := filepath.Join(volume.HostPath.Path, mount.SubPath)
				i := slices.IndexFunc(paths, func(p *podmanagerv1.HostPath) bool { return p.Path == path })
				if i < 0 {
					i, paths = len(paths), append(paths, &podmanagerv1.HostPath{Path: path, State: treeState(path)})
				}
				paths[i].Writable = paths[i].Writable || !mount.ReadOnly
			}
		}
	}
	return paths, claims
}

func digest[T any](key []byte, value T) string {
	sum := hmac.New(sha256.New, key)
	_ = json.NewEncoder(sum).Encode(value) //nolint:errchkjson // All of these were read from JSON, or are bytes.
	return base64.RawStdEncoding.EncodeToString(sum.Sum(nil)[:16])
}
