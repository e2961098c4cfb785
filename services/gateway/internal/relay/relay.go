// Package relay passes calls of the public API on to the service that implements them.
package relay

import (
	"context"
	"errors"
	"fmt"
	"io"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// Register serves every method of the services by calling the same method on upstream. It works from
// their descriptors, so a new RPC needs no code here. Clients' metadata is not passed on.
func Register(server grpc.ServiceRegistrar, upstream Peer, services ...grpc.ServiceDesc) error {
	for _, service := range services {
		relayed := grpc.ServiceDesc{ServiceName: service.ServiceName, Metadata: service.Metadata}
		found, err := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(service.ServiceName))
		if err != nil {
			return fmt.Errorf("relay %s: %w", service.ServiceName, err)
		}
		methods := found.(protoreflect.ServiceDescriptor).Methods()
		for i := range methods.Len() {
			if err := addMethod(&relayed, methods.Get(i), upstream); err != nil {
				return fmt.Errorf("relay %s: %w", methods.Get(i).FullName(), err)
			}
		}
		server.RegisterService(&relayed, nil)
	}
	return nil
}

type method struct {
	path              string
	request, response protoreflect.MessageType
	manyRequests      bool
	upstream          Peer
}

func addMethod(service *grpc.ServiceDesc, desc protoreflect.MethodDescriptor, upstream Peer) error {
	request, requestErr := protoregistry.GlobalTypes.FindMessageByName(desc.Input().FullName())
	response, responseErr := protoregistry.GlobalTypes.FindMessageByName(desc.Output().FullName())
	name, manyRequests, manyResponses := string(desc.Name()), desc.IsStreamingClient(), desc.IsStreamingServer()
	m := method{"/" + service.ServiceName + "/" + name, request, response, manyRequests, upstream}
	switch {
	case manyRequests && manyResponses:
		return errors.New("it is not a method whose requests come before its responses")
	case manyRequests || manyResponses:
		service.Streams = append(service.Streams, grpc.StreamDesc{StreamName: name, Handler: m.serveStream, ServerStreams: manyResponses, ClientStreams: manyRequests})
	default:
		service.Methods = append(service.Methods, grpc.MethodDesc{MethodName: name, Handler: m.serveCall})
	}
	return errors.Join(requestErr, responseErr)
}

// serveCall needs a server that has an interceptor, as every rpc.Server does.
func (m method) serveCall(_ any, ctx context.Context, decode func(any) error, intercept grpc.UnaryServerInterceptor) (any, error) { //nolint:revive // gRPC fixes the order of the arguments.
	request := m.request.New().Interface()
	if err := decode(request); err != nil {
		return nil, err
	}
	return intercept(ctx, request, &grpc.UnaryServerInfo{FullMethod: m.path}, func(ctx context.Context, request any) (any, error) {
		response := m.response.New().Interface()
		return response, m.upstream.Invoke(ctx, m.path, request, response)
	})
}

func (m method) serveStream(_ any, client grpc.ServerStream) error {
	source, err := m.openUpstream(client)
	if err != nil {
		return err
	}
	for {
		response := m.response.New().Interface()
		if err := source.RecvMsg(response); err != nil {
			return ignoreEOF(err)
		}
		if err := client.SendMsg(response); err != nil {
			return err
		}
	}
}

// openUpstream passes on all requests. Nothing is opened until the guard has let the first one through.
func (m method) openUpstream(client grpc.ServerStream) (grpc.ClientStream, error) {
	request := m.request.New().Interface()
	if err := client.RecvMsg(request); errors.Is(err, io.EOF) {
		return nil, status.Error(codes.InvalidArgument, "the call has no request")
	} else if err != nil {
		return nil, err
	}
	source, err := m.upstream.NewStream(client.Context(), &grpc.StreamDesc{ServerStreams: true, ClientStreams: m.manyRequests}, m.path)
	if err != nil {
		return nil, err
	}
	for err = source.SendMsg(request); err == nil && m.manyRequests; {
		request = m.request.New().Interface()
		if err = client.RecvMsg(request); err == nil {
			err = source.SendMsg(request)
		}
	}
	// From the client, EOF is the last request. From upstream, it means that RecvMsg will say what went wrong.
	if err := ignoreEOF(err); err != nil {
		return nil, err
	}
	return source, source.CloseSend()
}

func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
