package rpc

import (
	"context"
	"math/rand/v2"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/platform/fault"
)

// latestRepeat is long enough for a repeat to arrive after the calls that followed from the original.
const latestRepeat = 3 * time.Second

// injectFaults acts at the server, and so reaches the calls of services, executors and users alike.
func (s *Server) injectFaults(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	if fault.Hit(fault.RepeatedCall) {
		time.AfterFunc(rand.N(latestRepeat), func() { _, _ = handle(s.closing, request) }) // Nobody waits for the reply.
	}
	response, err := handle(ctx, request)
	if fault.Hit(fault.LostReply) {
		return nil, status.Error(codes.Unavailable, "the reply was lost")
	}
	return response, err
}
