package gateway

import (
	"context"

	"github.com/landfall-workflows/landfall/pkg/platform/version"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/gateway/internal/access"
)

type infoService struct {
	landfallv1.UnimplementedInfoServiceServer
	auth access.Config
}

func (s infoService) GetInfo(ctx context.Context, _ *landfallv1.GetInfoRequest) (*landfallv1.GetInfoResponse, error) {
	info := &landfallv1.GetInfoResponse{Version: version.String(), SignInMethods: s.auth.Methods()}
	if oidc := s.auth.OIDC; oidc != nil {
		info.OidcIssuer, info.OidcClientId = oidc.Issuer, oidc.ClientID
	}
	if principal := principalOf(ctx); principal != nil {
		info.User, info.Namespaces = principal.User, principal.Namespaces
	}
	return info, nil
}
