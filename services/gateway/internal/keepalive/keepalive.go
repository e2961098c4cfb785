// Package keepalive keeps proxies from cutting a watch or a log stream that has nothing to send.
package keepalive

import (
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// longestSilence is well within the minute after which proxies cut a stream. They do not count HTTP/2's pings.
const longestSilence = 15 * time.Second

// Interceptor has a quiet stream send messages that change nothing for their reader.
func Interceptor(service any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	wrapped := &filledStream{ServerStream: stream}
	defer wrapped.stop()
	return handle(service, wrapped)
}

// fillerAfter gives what may follow a message without changing what its reader knows, or nil.
func fillerAfter(last any) proto.Message {
	switch last := last.(type) {
	case *landfallv1.WatchWorkflowResponse:
		return &landfallv1.WatchWorkflowResponse{Workflow: last.GetWorkflow(), Cursor: last.GetCursor(), CaughtUp: last.GetCaughtUp()}
	case *landfallv1.WatchWorkflowsResponse:
		return &landfallv1.WatchWorkflowsResponse{Cursor: last.GetCursor()}
	case *landfallv1.ReadLogsResponse:
		return &landfallv1.ReadLogsResponse{Cursor: last.GetCursor()}
	case *landfallv1.ReadLogsRequest: // A search may read for long before it finds a line.
		return &landfallv1.ReadLogsResponse{Cursor: last.GetCursor()}
	}
	return nil
}

type filledStream struct {
	grpc.ServerStream

	// mu keeps the timer's sends apart from the handler's.
	mu     sync.Mutex
	filler proto.Message
	timer  *time.Timer
}

func (s *filledStream) RecvMsg(request any) error {
	if err := s.ServerStream.RecvMsg(request); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waitAfter(request)
	return nil
}

func (s *filledStream) SendMsg(message any) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.waitAfter(message)
	return s.ServerStream.SendMsg(message)
}

func (s *filledStream) waitAfter(message any) {
	switch s.filler = fillerAfter(message); {
	case s.filler == nil:
	case s.timer == nil:
		s.timer = time.AfterFunc(longestSilence, s.fill)
	default:
		s.timer.Reset(longestSilence)
	}
}

func (s *filledStream) fill() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.filler != nil && s.ServerStream.SendMsg(s.filler) == nil {
		s.timer.Reset(longestSilence)
	}
}

func (s *filledStream) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.filler = nil; s.timer != nil {
		s.timer.Stop()
	}
}
