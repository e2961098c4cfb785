package podmanager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"sync/atomic"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/spec"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/inspection"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/kube"
)

type server struct {
	podmanagerv1.UnimplementedPodManagerServiceServer
	*Service
	// whyLabelsIgnored is the last reason that was logged.
	whyLabelsIgnored atomic.Value
}

func (s *server) Accept(ctx context.Context, request *podmanagerv1.AcceptRequest) (*podmanagerv1.AcceptResponse, error) {
	for i, order := range request.GetOrders() {
		attemptID := cmp.Or(order.GetLaunch().GetAttemptId(), order.GetStop().GetAttemptId(), order.GetRelease().GetAttemptId())
		if order.GetRunUid() == "" || attemptID == "" && order.GetDeleteRun() == nil && order.GetEndRun() == nil {
			return nil, status.Errorf(codes.InvalidArgument, "order %d lacks its run or its attempt, or is of a kind that this build does not know", i)
		}
	}
	if err := s.manager.Accept(ctx, request.GetOrders()); err != nil {
		return nil, status.Errorf(codes.Unavailable, "store the orders: %v", err)
	}
	return &podmanagerv1.AcceptResponse{}, nil
}

func (s *server) Ask(ctx context.Context, request *podmanagerv1.AskRequest) (*podmanagerv1.AskResponse, error) {
	lookup := request.GetQuestion()
	if request.GetNamespace() == "" || lookup.GetConfigMapKey() == nil && (lookup.GetProvision() == nil || request.GetRunUid() == "") {
		return nil, status.Error(codes.InvalidArgument, "the lookup lacks its namespace or its run, or is of a kind that this build does not know")
	}
	return &podmanagerv1.AskResponse{Answer: s.manager.Provisions.Answer(ctx, request)}, nil
}

func (s *server) Inspect(ctx context.Context, request *podmanagerv1.InspectRequest) (*podmanagerv1.InspectResponse, error) {
	subject := request.GetSubject()
	cluster, ok := s.manager.Runtime.(*kube.Runtime)
	if !ok {
		return &podmanagerv1.InspectResponse{Conditions: inspection.WithoutCluster(subject.GetImage())}, nil
	}
	facts, err := cluster.Inspect(ctx, subject.GetNamespace(), subject.GetName())
	if limit := s.manager.RateLimit; limit != nil {
		facts.PodsPerSecond = limit.Limit
	}
	conditions := inspection.Conditions(facts)
	if err != nil {
		conditions = append(conditions, inspection.Unreadable(err))
	} else if subject.GetImage() != "" {
		step := inspection.StepWithoutCommand(subject, facts.Pod)
		err := s.manager.EntryPoints.Fill(ctx, step)
		conditions = append(conditions, inspection.EntryPoint(step.Spec.Containers[0], err))
	}
	return &podmanagerv1.InspectResponse{Conditions: conditions}, nil
}

func (s *server) ListNamespaceLimits(ctx context.Context, _ *podmanagerv1.ListNamespaceLimitsRequest) (*podmanagerv1.ListNamespaceLimitsResponse, error) {
	cluster, ok := s.manager.Runtime.(*kube.Runtime)
	if !ok {
		return &podmanagerv1.ListNamespaceLimitsResponse{Unreadable: true}, nil
	}
	labels, err := cluster.NamespaceLabels(ctx, spec.LabelParallelismLimit)
	if _, refused := errors.AsType[*podruntime.Refusal](err); refused {
		s.logIgnoredLabels(ctx, err.Error())
		return &podmanagerv1.ListNamespaceLimitsResponse{Unreadable: true}, nil
	} else if err != nil {
		return nil, status.Error(codes.Unavailable, err.Error())
	}
	limits, problems := parseLimits(labels)
	s.logIgnoredLabels(ctx, problems)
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

// logIgnoredLabels logs a reason once, though it is found every few seconds.
func (s *server) logIgnoredLabels(ctx context.Context, why string) {
	if last := s.whyLabelsIgnored.Swap(why); why != "" && last != why {
		slog.WarnContext(ctx, "the label "+spec.LabelParallelismLimit+" is ignored", "reason", why)
	}
}
