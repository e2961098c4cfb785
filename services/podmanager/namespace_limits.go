package podmanager

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/spec"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/kube"
)

func (s *server) ListNamespaceLimits(ctx context.Context, _ *podmanagerv1.ListNamespaceLimitsRequest) (*podmanagerv1.ListNamespaceLimitsResponse, error) {
	cluster, ok := s.manager.Runtime.(*kube.Runtime)
	if !ok {
		return &podmanagerv1.ListNamespaceLimitsResponse{Unreadable: true}, nil
	}
	labels, err := cluster.NamespaceLabels(ctx, spec.LabelParallelismLimit)
	if _, refused := errors.AsType[*podruntime.Refusal](err); refused {
		s.noteIgnoredLabels(ctx, err.Error())
		return &podmanagerv1.ListNamespaceLimitsResponse{Unreadable: true}, nil
	} else if err != nil {
		return nil, status.Error(codes.Unavailable, err.Error())
	}
	limits, problems := parseLimits(labels)
	s.noteIgnoredLabels(ctx, problems)
	return &podmanagerv1.ListNamespaceLimitsResponse{Limits: limits}, nil
}

func parseLimits(labels map[string]string) (limits map[string]int32, problems string) {
	limits = map[string]int32{}
	for _, namespace := range slices.Sorted(maps.Keys(labels)) {
		if limit, err := strconv.ParseInt(labels[namespace], 10, 32); err == nil {
			limits[namespace] = int32(limit)
		} else {
			problems += fmt.Sprintf("In %s it is %q, and not a whole number. ", namespace, labels[namespace])
		}
	}
	return limits, problems
}

// noteIgnoredLabels logs a reason once, though it is found every few seconds.
func (s *server) noteIgnoredLabels(ctx context.Context, why string) {
	if last := s.whyLabelsIgnored.Swap(why); why != "" && last != why {
		slog.WarnContext(ctx, "the label "+spec.LabelParallelismLimit+" is ignored", "reason", why)
	}
}
