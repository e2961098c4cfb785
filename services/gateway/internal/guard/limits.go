package guard

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/gateway/internal/access"
)

const (
	// MaxRequestSize leaves room around the largest manifest.
	MaxRequestSize = 20 << 20
	maxTokenSize   = 16 << 10
)

// RateLimit is what one user may ask of one replica of the gateway.
type RateLimit struct {
	// CallsPerSecond is how many calls a user may make in a second, on average. The default is 100.
	CallsPerSecond int `json:"callsPerSecond,omitempty"`
	// Burst is how many calls a user may make at once. The default is 1,000.
	Burst int `json:"burst,omitempty"`
	// Streams is how many watches, log streams and downloads a user may have open. The default is 1,000.
	Streams int `json:"streams,omitempty"`
}

// limits applies a RateLimit to each user.
type limits struct {
	limit RateLimit
	rates *access.KeyedLimiter[userKey]

	mu      sync.Mutex
	streams map[userKey]int
}

type userKey struct {
	method  landfallv1.SignInMethod
	subject string
}

func newLimits(limit RateLimit) (*limits, error) {
	if min(limit.CallsPerSecond, limit.Burst, limit.Streams) < 0 {
		return nil, errors.New("rateLimit: callsPerSecond, burst and streams may not be negative")
	}
	limit = RateLimit{cmp.Or(limit.CallsPerSecond, 100), cmp.Or(limit.Burst, 1000), cmp.Or(limit.Streams, 1000)}
	return &limits{limit: limit, rates: access.NewKeyedLimiter[userKey](limit.CallsPerSecond, limit.Burst), streams: map[userKey]int{}}, nil
}

func (l *limits) allowCall(user *landfallv1.User) error {
	key := userKey{user.GetMethod(), user.GetSubject()}
	if !l.rates.Allow(key) {
		return rateLimited(fmt.Sprintf("%q is over the limit of %d calls a second", key.subject, l.limit.CallsPerSecond))
	}
	return nil
}

func (l *limits) openStream(user *landfallv1.User) (release func(), err error) {
	key := userKey{user.GetMethod(), user.GetSubject()}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.streams[key] >= l.limit.Streams {
		return nil, rateLimited(fmt.Sprintf("%q is at the limit of %d open streams", key.subject, l.limit.Streams))
	}
	l.streams[key]++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.streams[key]--; l.streams[key] == 0 {
			delete(l.streams, key)
		}
	}, nil
}

// rateLimited adds RetryInfo, by which clients tell it from a request that is too large. That has the same code.
func rateLimited(reason string) error {
	return apierror.WithDetail(status.New(codes.ResourceExhausted, reason+": try again shortly"), &errdetails.RetryInfo{RetryDelay: durationpb.New(time.Second)})
}
