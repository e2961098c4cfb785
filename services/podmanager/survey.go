package podmanager

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/launches"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/survey"
)

// surveyor is nil for a cluster, whose Secrets the pod-manager does not read.
func (o Options) surveyor(parts launches.Options) *survey.Surveyor {
	if o.Runtime == RuntimeKubernetes || o.DigestKey == nil {
		return nil
	}
	images, _ := parts.Images.(survey.Images)
	return &survey.Surveyor{
		Runtime: o.Runtime, Defaults: parts.Defaults, EntryPoints: o.Config.Images, Objects: o.objects(), Env: o.Env, Images: images, Key: o.DigestKey,
	}
}

func (s *server) Survey(ctx context.Context, request *podmanagerv1.SurveyRequest) (*podmanagerv1.SurveyResponse, error) {
	if s.surveyor == nil {
		return nil, status.Error(codes.Unimplemented, "only pods on this machine can be surveyed")
	}
	return s.surveyor.Survey(ctx, request)
}
