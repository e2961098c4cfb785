// Package identity carries the signed-in user from the gateway to the other services, and records that
// user in a workflow's labels. The services trust it, since only their peers can reach them.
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

// Forward makes the calls that use the context carry the user, without their groups.
func Forward(ctx context.Context, user *landfallv1.User) (context.Context, error) {
	encoded, err := proto.Marshal(&landfallv1.User{Subject: user.GetSubject(), Email: user.GetEmail(), PreferredUsername: user.GetPreferredUsername()})
	return metadata.AppendToOutgoingContext(ctx, header, string(encoded)), err
}

// userOf gives the user of a call that is being served. With no authentication, all fields are empty.
func userOf(ctx context.Context) *landfallv1.User {
	user := &landfallv1.User{}
	if values := metadata.ValueFromIncomingContext(ctx, header); len(values) == 1 && proto.Unmarshal([]byte(values[0]), user) != nil {
		return nil
	}
	return user
}

// ScopeKey makes an idempotency key private to the user. A repeat is answered with what the first call
// made, which another user may have no permission to read, and did not ask for.
func ScopeKey(ctx context.Context, key string) string {
	subject := userOf(ctx).GetSubject()
	if key == "" || subject == "" {
		return key
	}
	return fmt.Sprintf("%x/%s", sha256.Sum256([]byte(subject)), key)
}

// AsCreator returns a copy of labels in which the user, and nobody else, is the creator.
func AsCreator(ctx context.Context, labels map[string]string) map[string]string {
	copied := spec.WithoutIdentity(labels)
	setUser(copied, spec.LabelCreator, userOf(ctx))
	return copied
}

// AsActor returns a copy of labels in which the user is the last to have acted, by Argo's name
// for an action. If nobody has signed in, it names no actor and no action.
func AsActor(ctx context.Context, labels map[string]string, action string) map[string]string {
	copied, user := map[string]string{}, userOf(ctx)
	maps.Copy(copied, labels)
	setUser(copied, spec.LabelActor, user)
	if copied[spec.LabelAction] = action; user.GetSubject() == "" {
		delete(copied, spec.LabelAction)
	}
	return copied
}

func setUser(labels map[string]string, key string, user *landfallv1.User) {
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
