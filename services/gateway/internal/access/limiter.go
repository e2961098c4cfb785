package access

import (
	"sync"

	"golang.org/x/time/rate"
	"k8s.io/utils/lru"
)

// KeyedLimiter is a rate limiter for each key. It remembers the most recent ones; a key that it has forgotten starts afresh.
type KeyedLimiter[K comparable] struct {
	perSecond, burst int

	mu       sync.Mutex
	limiters *lru.Cache
}

// NewKeyedLimiter gives each key the same limit.
func NewKeyedLimiter[K comparable](perSecond, burst int) *KeyedLimiter[K] {
	return &KeyedLimiter[K]{perSecond: perSecond, burst: burst, limiters: lru.New(cacheSize)}
}

// Allow reports whether a key may have one more event now.
func (l *KeyedLimiter[K]) Allow(key K) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	limiter, known := l.limiters.Get(key)
	if !known {
		limiter = rate.NewLimiter(rate.Limit(l.perSecond), l.burst)
		l.limiters.Add(key, limiter)
	}
	return limiter.(*rate.Limiter).Allow()
}
