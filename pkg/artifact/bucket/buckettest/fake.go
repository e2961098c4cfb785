package buckettest

import (
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// pageSize is small, so that most listings have several pages.
const pageSize = 2

// objects is what a fake has stored.
type objects struct {
	mu      sync.Mutex
	content map[string][]byte
}

func (o *objects) get(key string) ([]byte, bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	content, found := o.content[key]
	return content, found
}

func (o *objects) set(key string, content []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.content == nil {
		o.content = map[string][]byte{}
	}
	o.content[key] = content
}

// receive stores a request's body, if all of it arrives.
func (o *objects) receive(key string, request *http.Request) bool {
	content, err := io.ReadAll(request.Body)
	if err == nil {
		o.set(key, content)
	}
	return err == nil
}

func (o *objects) remove(key string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	_, found := o.content[key]
	delete(o.content, key)
	return found
}

// page returns the keys with a prefix that start at from, and where the next page starts.
func (o *objects) page(prefix, from string) (keys []string, next string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	keys = slices.DeleteFunc(slices.Sorted(maps.Keys(o.content)), func(key string) bool { return !strings.HasPrefix(key, prefix) || key < from })
	if len(keys) > pageSize {
		return keys[:pageSize], keys[pageSize]
	}
	return keys, ""
}
