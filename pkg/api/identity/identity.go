// Package identity owns how the gateway tells the other services whose call it is passing on, and the
// labels that record that on a workflow. The services believe it, since only their peers reach them.
package identity

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const header = "landfall-caller-bin"

// Pass makes the calls that use the context carry the user, less their groups.
func Pass(ctx context.Context, user *landfallv1.User) (context.Context, error) {
	encoded, err := proto.Marshal(&landfallv1.User{Subject: user.GetSubject(), Email: user.GetEmail(), PreferredUsername: user.GetPreferredUsername()})
	return metadata.AppendToOutgoingContext(ctx, header, string(encoded)), err
}

// from gives the user of a call that is being served. With no authentication, all fields are empty.
func from(ctx context.Context) *landfallv1.User {
	user := &landfallv1.User{}
	if values := metadata.ValueFromIncomingContext(ctx, header); len(values) == 1 && proto.Unmarshal([]byte(values[0]), user) != nil {
		return nil
	}
	return user
}

// OwnKey makes an idempotency key the caller's own. A repeat is answered with what the first call
// made, which another user may have no right to read, and did not ask for.
func OwnKey(ctx context.Context, key string) string {
	subject := from(ctx).GetSubject()
	if key == "" || subject == "" {
		return key
	}
	return fmt.Sprintf("%x/%s", sha256.Sum256([]byte(subject)), key)
}

// AsCreator returns a copy of labels in which the caller, and nobody else, is the creator.
func AsCreator(ctx context.Context, labels map[string]string) map[string]string {
	signed := spec.WithoutIdentity(labels)
	sign(signed, spec.LabelCreator, from(ctx))
	return signed
}

// AsActor returns a copy of labels in which the caller is the last to have acted, by Argo's name
// for an action. If nobody has signed in, it names no actor and no action.
func AsActor(ctx context.Context, labels map[string]string, action string) map[string]string {
	signed, user := map[string]string{}, from(ctx)
	maps.Copy(signed, labels)
	sign(signed, spec.LabelActor, user)
	if signed[spec.LabelAction] = action; user.GetSubject() == "" {
		delete(signed, spec.LabelAction)
	}
	return signed
}

func sign(labels map[string]string, key string, user *landfallv1.User) {
	for suffix, text := range map[string]string{
		"":                       user.GetSubject(),
		spec.LabelSuffixEmail:    strings.Replace(user.GetEmail(), "@", ".at.", 1),
		spec.LabelSuffixUsername: user.GetPreferredUsername(),
	} {
		if labels[key+suffix] = labelValue(text); labels[key+suffix] == "" {
			delete(labels, key+suffix)
		}
	}
}

var notInLabel = regexp.MustCompile(`[^\w.-]`)

// labelValue keeps the end of a long name, which is where service accounts differ.
func labelValue(text string) string {
	text = notInLabel.ReplaceAllString(text, "-")
	return strings.Trim(text[max(0, len(text)-validation.LabelValueMaxLength):], "-_.")
}
