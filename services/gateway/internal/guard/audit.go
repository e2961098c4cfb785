package guard

import (
	"cmp"
	"path"
	"strings"

	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// longestName is Kubernetes' limit. A refused request may hold a name of any length.
const longestName = 253

// auditAttributes say who did what to which object. They hold no manifest, parameter or message.
func auditAttributes(user *landfallv1.User, method string, request, response any, err error) []any {
	clip := func(name string) string { return name[:min(len(name), longestName)] }
	attributes := []any{
		"call", path.Base(method), "namespace", clip(namespaceOf(request)), "name", clip(cmp.Or(nameIn(response), nameOf(request))),
		"result", status.Code(err).String(),
	}
	if dry, ok := request.(interface{ GetDryRun() bool }); ok && dry.GetDryRun() || strings.HasPrefix(path.Base(method), "Check") {
		attributes = append(attributes, "dryRun", true)
	}
	if user != nil {
		attributes = append(attributes, "user", user.GetSubject(), "signIn", strings.ToLower(strings.TrimPrefix(user.GetMethod().String(), "SIGN_IN_METHOD_")))
	}
	if user.GetEmail() != "" {
		attributes = append(attributes, "email", user.GetEmail())
	}
	return attributes
}

// nameIn finds the object that a response describes, whose name the request may have left to the server.
func nameIn(response any) (name string) {
	if message, ok := response.(proto.Message); ok {
		message.ProtoReflect().Range(func(_ protoreflect.FieldDescriptor, value protoreflect.Value) bool {
			if object, ok := value.Interface().(protoreflect.Message); ok {
				name = nameOf(object.Interface())
			}
			return name == ""
		})
	}
	return name
}
