package containers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/moby/moby/api/pkg/authconfig"
	"github.com/moby/moby/api/types/jsonstream"
	"github.com/moby/moby/api/types/registry"
	"github.com/moby/moby/client"
)

const (
	// helperTimeout leaves someone time to unlock a keychain.
	helperTimeout = time.Minute
	maxTries      = 3
)

// silenceLimit ends a pull of which the engine has stopped telling. Podman says nothing while a layer arrives.
func (e *Engine) silenceLimit() time.Duration {
	if e.Podman {
		return 2 * time.Hour
	}
	return 10 * time.Minute
}

// refusedError is a registry's answer that it lacks an image or wants another login. Most do not say which.
type refusedError struct{ error }

func (e *Engine) pull(ctx context.Context, request ImageRequest) error {
	ref, err := name.ParseReference(request.Name)
	if err != nil {
		return ImageError{fmt.Errorf("the engine does not have image %q, and no registry can: %w", request.Name, err)}
	}
	if request.Progress == nil {
		request.Progress = func(string) {}
	}
	request.Progress(Pulling(request.Name))
	logins := slices.DeleteFunc(Logins(request.Secrets, ref.Context()), func(a authn.Authenticator) bool { return a == authn.Anonymous })
	for _, login := range logins {
		if err := e.pullWithRetries(ctx, request, ref, login); !errors.As(err, new(refusedError)) {
			return e.explainPull(ctx, ref, err, nil)
		}
	}
	// A credential helper that is broken must not keep public images away.
	own, loginErr := usersLogin(ctx, ref.Context())
	if loginErr != nil {
		own = authn.Anonymous
	}
	return e.explainPull(ctx, ref, e.pullWithRetries(ctx, request, ref, own), loginErr)
}

// usersLogin stops waiting for a credential helper, which its library has no way to stop.
func usersLogin(ctx context.Context, repository name.Repository) (authn.Authenticator, error) {
	var login authn.Authenticator
	done := make(chan error, 1)
	go func() {
		var err error
		login, err = authn.Resolve(ctx, authn.DefaultKeychain, repository)
		done <- err
	}()
	select {
	case err := <-done:
		return login, err
	case <-time.After(helperTimeout):
		return nil, fmt.Errorf("its credential helper gave no answer in %s", helperTimeout)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// pullWithRetries gets over a hiccup, and still tells someone who is offline within seconds.
func (e *Engine) pullWithRetries(ctx context.Context, request ImageRequest, ref name.Reference, login authn.Authenticator) error {
	for tries := 1; ; tries++ {
		err := e.pullAs(ctx, request, ref, login)
		if err == nil || tries == maxTries || errors.As(err, new(refusedError)) {
			return err
		}
		select {
		case <-time.After(time.Duration(tries) * time.Second):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (e *Engine) explainPull(ctx context.Context, ref name.Reference, err, loginErr error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	if outage := e.Outage(ctx); outage != nil {
		return fmt.Errorf("pull image %q: %w", ref, outage)
	}
	advice := "Check its name, and that the engine can reach its registry"
	switch registry := strings.TrimPrefix(ref.Context().RegistryStr(), "index."); {
	case strings.Contains(err.Error(), "no matching manifest") || strings.Contains(err.Error(), "no image found in"):
		advice = fmt.Sprintf("It has no build for linux/%s. If the engine can emulate another, run `docker pull --platform linux/amd64 %s`", e.Arch, ref)
	case !errors.As(err, new(refusedError)):
	case loginErr != nil:
		advice = fmt.Sprintf("Your login for %s could not be read: %v", registry, loginErr)
	default:
		advice = fmt.Sprintf("Check its name and tag, or build it. If it is private, run `docker login %s`, or name a Secret in imagePullSecrets", registry)
	}
	return ImageError{fmt.Errorf("cannot pull image %q: %w. %s", ref, err, advice)}
}

func (e *Engine) pullAs(ctx context.Context, request ImageRequest, ref name.Reference, login authn.Authenticator) error {
	header, err := authHeader(ctx, login, ref.Context().RegistryStr())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	limit := e.silenceLimit()
	silence := time.AfterFunc(limit, func() { cancel(fmt.Errorf("nothing has arrived for %s", limit)) })
	defer silence.Stop()
	messages, err := e.ImagePull(ctx, request.Name, client.ImagePullOptions{RegistryAuth: header})
	if err != nil {
		return pullFailure(ctx, err)
	}
	layers := progress{}
	for message, err := range messages.JSONMessages(ctx) {
		if message.Error != nil {
			err = message.Error
		}
		if err != nil {
			return pullFailure(ctx, err)
		}
		silence.Reset(limit)
		layers.update(message)
		request.Progress(layers.describe(request.Name))
	}
	return nil
}

func authHeader(ctx context.Context, login authn.Authenticator, server string) (string, error) {
	if login == authn.Anonymous {
		return "", nil
	}
	auth, err := authn.Authorization(ctx, login)
	if err != nil {
		return "", err
	}
	if server == name.DefaultRegistry {
		server = authn.DefaultAuthKey
	}
	return authconfig.Encode(registry.AuthConfig{
		ServerAddress: server, Username: auth.Username, Password: auth.Password, IdentityToken: auth.IdentityToken, RegistryToken: auth.RegistryToken,
	})
}

// pullFailure goes by the text, because both engines answer most refusals with status 500 or in the middle of the stream.
func pullFailure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	text := strings.TrimRight(strings.TrimPrefix(err.Error(), "Error response from daemon: "), ".\n")
	for _, words := range []string{"unauthorized", "denied", "forbidden", "authentication required", "no basic auth", "not found", "manifest unknown", "name unknown"} {
		if strings.Contains(strings.ToLower(text), words) {
			return refusedError{errors.New(text)}
		}
	}
	return errors.New(text)
}

const pullingPrefix = "pulling image "

// Pulling is how a message about a pull's progress begins.
func Pulling(image string) string { return pullingPrefix + strconv.Quote(image) }

// PulledIn returns the image whose pull a message is about, if it is such a message.
func PulledIn(message string) (quotedImage string, ok bool) {
	rest, ok := strings.CutPrefix(message, pullingPrefix)
	quotedImage, err := strconv.QuotedPrefix(rest)
	return quotedImage, ok && err == nil
}

// progress has the layers of a pull by their IDs.
type progress map[string]layer

type layer struct {
	arrived, size int64
	done          bool
}

func (p progress) update(message jsonstream.Message) {
	l := p[message.ID]
	switch message.Status {
	case "Pulling fs layer", "Waiting":
	case "Downloading":
		if message.Progress != nil {
			l.arrived, l.size = message.Progress.Current, message.Progress.Total
		}
	case "Download complete", "Pull complete", "Already exists":
		l.arrived, l.done = max(l.arrived, l.size), true
	default:
		return
	}
	p[message.ID] = l
}

// describe gives no total size, since that of a layer is unknown until its turn comes.
func (p progress) describe(image string) string {
	var arrived int64
	var done int
	for _, l := range p {
		arrived += l.arrived
		if l.done {
			done++
		}
	}
	text := Pulling(image)
	if len(p) > 0 {
		text += fmt.Sprintf(": %d of %d layers", done, len(p))
	}
	if arrived > 0 {
		text += ", " + units.HumanSizeWithPrecision(float64(arrived), 3)
	}
	return text
}
