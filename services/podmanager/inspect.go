package podmanager

import (
	"context"

	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/inspection"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/kube"
)

func (s *server) Inspect(ctx context.Context, request *podmanagerv1.InspectRequest) (*podmanagerv1.InspectResponse, error) {
	subject := request.GetSubject()
	cluster, ok := s.manager.Runtime.(*kube.Runtime)
	if !ok {
		return &podmanagerv1.InspectResponse{Conditions: inspection.WithoutCluster(subject.GetImage())}, nil
	}
	facts, err := cluster.Inspect(ctx, subject.GetNamespace(), subject.GetName())
	if s.rateLimit != nil {
		facts.PodsPerSecond = s.rateLimit.Limit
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
