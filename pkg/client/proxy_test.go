package client

import (
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// The browser tests have a real nginx cut streams, which checks these words against gRPC's.
func TestOnlyAProxysInternalErrorIsTriedAgain(t *testing.T) {
	for message, want := range map[string]bool{
		"stream terminated by RST_STREAM with error code: INTERNAL_ERROR": true,
		"server closed the stream without sending trailers":               true,
		"unexpected EOF":                     true,
		"read the manifest: unexpected EOF":  false,
		"Landfall met a fault of its own; …": false,
	} {
		if got := endedByProxy(status.Error(codes.Internal, message)); got != want {
			t.Errorf("%s: got %v", message, got)
		}
	}
}
