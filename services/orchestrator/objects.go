package orchestrator

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// objectCallTimeout ends the wait for a pod-manager that is down.
const objectCallTimeout = 15 * time.Second

// objectRelay passes the calls about Secrets and ConfigMaps on, since only the orchestrator reaches the pod-manager.
type objectRelay struct {
	landfallv1.UnimplementedObjectServiceServer

	to landfallv1.ObjectServiceClient
}

func (r objectRelay) SaveSecret(ctx context.Context, request *landfallv1.SaveSecretRequest) (*landfallv1.SaveSecretResponse, error) {
	return relay(ctx, r.to.SaveSecret, request)
}

func (r objectRelay) ListSecrets(ctx context.Context, request *landfallv1.ListSecretsRequest) (*landfallv1.ListSecretsResponse, error) {
	return relay(ctx, r.to.ListSecrets, request)
}

func (r objectRelay) DeleteSecret(ctx context.Context, request *landfallv1.DeleteSecretRequest) (*landfallv1.DeleteSecretResponse, error) {
	return relay(ctx, r.to.DeleteSecret, request)
}

func (r objectRelay) SaveConfigMap(ctx context.Context, request *landfallv1.SaveConfigMapRequest) (*landfallv1.SaveConfigMapResponse, error) {
	return relay(ctx, r.to.SaveConfigMap, request)
}

func (r objectRelay) ListConfigMaps(ctx context.Context, request *landfallv1.ListConfigMapsRequest) (*landfallv1.ListConfigMapsResponse, error) {
	return relay(ctx, r.to.ListConfigMaps, request)
}

func (r objectRelay) DeleteConfigMap(ctx context.Context, request *landfallv1.DeleteConfigMapRequest) (*landfallv1.DeleteConfigMapResponse, error) {
	return relay(ctx, r.to.DeleteConfigMap, request)
}

func relay[Request, Response any](ctx context.Context, call func(context.Context, Request, ...grpc.CallOption) (Response, error), request Request) (Response, error) {
	ctx, cancel := context.WithTimeout(ctx, objectCallTimeout)
	defer cancel()
	response, err := call(ctx, request)
	if status.Code(err) == codes.DeadlineExceeded {
		err = status.Error(codes.Unavailable, "the pod-manager, which keeps Secrets and ConfigMaps, does not answer: check that it is running")
	}
	return response, err
}
