package lint

import (
	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

func (l *linter) locks(field string, locks *spec.Synchronization) {
	if locks == nil {
		return
	}
	for i, mutex := range locks.Mutexes {
		l.required(index(field+".mutexes", i)+".name", mutex.Name, "give it a name")
	}
	for i, semaphore := range locks.Semaphores {
		switch at := index(field+".semaphores", i); {
		case semaphore.ConfigMapKeyRef != nil && semaphore.Database != nil:
			l.fail(at, "has both configMapKeyRef and database", "keep one")
		case semaphore.ConfigMapKeyRef != nil:
			l.configMapKey(at+".configMapKeyRef", semaphore.ConfigMapKeyRef)
		case semaphore.Database != nil:
			l.required(at+".database.key", semaphore.Database.Key, "name the semaphore")
		default:
			l.fail(at, "does not say where its limit is kept", "set configMapKeyRef or database")
		}
	}
}

var memoKey = nameRule{nodeName.pattern, 0, nodeName.fix}

func (l *linter) memoize(field string, memoize *spec.Memoize) {
	if memoize == nil {
		return
	}
	l.required(field+".key", memoize.Key, "build it from the inputs that decide the outputs")
	if memoize.Key != "" && !expression.HasTags(memoize.Key) {
		l.spelling(field+".key", memoize.Key, memoKey)
	}
	l.duration(field+".maxAge", memoize.MaxAge)
	if memoize.Cache == nil || memoize.Cache.ConfigMap == nil || memoize.Cache.ConfigMap.Name == "" {
		l.fail(field+".cache.configMap.name", "is missing", "name the cache")
	}
}
