package access

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"golang.org/x/time/rate"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/utils/lru"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const (
	// cacheTTL is how long the cluster's answer is cached, and so how long a change takes to apply.
	cacheTTL  = 10 * time.Second
	cacheSize = 10000
	// newTokensPerSecond keeps callers who have not signed in from flooding the API server through us.
	newTokensPerSecond = 50
)

// KubernetesConfig turns on the tokens of the cluster of $KUBECONFIG, or of the one around us.
type KubernetesConfig struct {
	// Audiences, if set, are the audiences to accept in place of the API server's. A token must have one of them.
	Audiences []string `json:"audiences,omitempty"`
}

type kubernetesTokens struct {
	audiences []string
	cluster   rest.Interface
	newTokens *rate.Limiter
	// users is keyed by a token's digest, and permissions by an accessKey.
	users, permissions *lru.Cache
}

type accessKey struct {
	token      digest
	permission Permission
}

type cached[T any] struct {
	value T
	at    time.Time
}

func lookUp[T any](cache *lru.Cache, key lru.Key) (value T, known, fresh bool) {
	found, _ := cache.Get(key)
	a, known := found.(cached[T])
	return a.value, known, known && time.Since(a.at) < cacheTTL
}

func findCluster(config KubernetesConfig) (*kubernetesTokens, error) {
	connection, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("find the cluster: %w", err)
	}
	return newKubernetesTokens(config, connection)
}

func newKubernetesTokens(config KubernetesConfig, connection *rest.Config) (*kubernetesTokens, error) {
	connection.QPS, connection.Timeout = -1, requestTimeout
	connection.NegotiatedSerializer = serializer.NewCodecFactory(runtime.NewScheme()).WithoutConversion()
	cluster, err := rest.UnversionedRESTClientFor(connection)
	return &kubernetesTokens{
		audiences: config.Audiences, cluster: cluster, newTokens: rate.NewLimiter(newTokensPerSecond, 2*newTokensPerSecond),
		users: lru.New(cacheSize), permissions: lru.New(cacheSize),
	}, err
}

func (k *kubernetesTokens) authenticate(ctx context.Context, token string) (*Principal, error) {
	key := sha256.Sum256([]byte(token))
	principal, known, fresh := lookUp[*Principal](k.users, key)
	if fresh {
		return principal, nil
	}
	if !known && !k.newTokens.Allow() {
		return nil, ErrBusy
	}
	review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token, Audiences: k.audiences}}
	if err := k.create(ctx, "authentication.k8s.io/v1/tokenreviews", review); err != nil {
		return nil, err
	}
	// An authenticator that knows nothing of audiences accepts a token without naming one.
	wanted := func(audience string) bool { return slices.Contains(k.audiences, audience) }
	if !review.Status.Authenticated || len(k.audiences) > 0 && !slices.ContainsFunc(review.Status.Audiences, wanted) {
		k.users.Remove(key)
		return nil, ErrBadToken
	}
	user := review.Status.User
	principal = &Principal{
		User: &landfallv1.User{Method: landfallv1.SignInMethod_SIGN_IN_METHOD_KUBERNETES, Subject: user.Username, Groups: user.Groups},
		May: func(ctx context.Context, permission Permission) (bool, error) {
			return k.authorize(ctx, user, accessKey{key, permission})
		},
	}
	k.users.Add(key, cached[*Principal]{principal, time.Now()})
	return principal, nil
}

func (k *kubernetesTokens) authorize(ctx context.Context, user authenticationv1.UserInfo, key accessKey) (bool, error) {
	if allowed, _, fresh := lookUp[bool](k.permissions, key); fresh {
		return allowed, nil
	}
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
		ResourceAttributes: attributes(key.permission),
	}}
	for name, values := range user.Extra {
		review.Spec.Extra[name] = authorizationv1.ExtraValue(values)
	}
	if err := k.create(ctx, "authorization.k8s.io/v1/subjectaccessreviews", review); err != nil {
		return false, err
	}
	k.permissions.Add(key, cached[bool]{review.Status.Allowed, time.Now()})
	return review.Status.Allowed, nil
}

func attributes(permission Permission) *authorizationv1.ResourceAttributes {
	a := &authorizationv1.ResourceAttributes{Verb: string(permission.Verb), Namespace: permission.Namespace}
	switch permission.Resource {
	case PodLogs:
		a.Resource, a.Subresource = "pods", "log"
	case Secrets, ConfigMaps:
		a.Resource, a.Name = string(permission.Resource), permission.Name
	default:
		a.Group, a.Resource, a.Name = "argoproj.io", string(permission.Resource), permission.Name
	}
	return a
}

// create posts a review, and fills in its status.
func (k *kubernetesTokens) create(ctx context.Context, path string, review runtime.Object) error {
	body, err := json.Marshal(review)
	if err == nil {
		body, err = k.cluster.Post().AbsPath("/apis", path).SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body).DoRaw(ctx)
	}
	if err != nil {
		return fmt.Errorf("create %s: %w", path, err)
	}
	return json.Unmarshal(body, review)
}
