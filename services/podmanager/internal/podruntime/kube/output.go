package kube

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// LastOutput implements podruntime.LogReader.
func (r *Runtime) LastOutput(ctx context.Context, ref podruntime.Ref, container string) (*collectorv1.ContainerOutput, error) {
	log, err := r.client.Pods(ref.Namespace).Log(ctx, ref.Name, &corev1.PodLogOptions{Container: container, Timestamps: true, TailLines: new(int64(podruntime.LastLines))})
	if err != nil {
		return nil, fmt.Errorf("read the log of pod %s/%s: %w", ref.Namespace, ref.Name, err)
	}
	defer log.Close()
	return podruntime.ReadOutput(container, log)
}
