package httpapi

import (
	"context"
	"net/http"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// withoutSecrets writes errors as usual, except that it rewords the JSON decoder's about a Secret, which quote the value at fault.
func withoutSecrets(ctx context.Context, api *runtime.ServeMux, marshaler runtime.Marshaler, w http.ResponseWriter, r *http.Request, err error) {
	if pattern, _ := runtime.HTTPPathPattern(ctx); strings.HasSuffix(pattern, "/secrets/{name}") && strings.HasPrefix(status.Convert(err).Message(), "proto:") {
		err = status.Error(codes.InvalidArgument, "the body is no SaveSecretRequest: check the fields' names, that data has base64, and that stringData has strings")
	}
	runtime.DefaultHTTPErrorHandler(ctx, api, marshaler, w, r, err)
}
