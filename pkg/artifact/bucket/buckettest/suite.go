// Package buckettest holds the tests that every bucket must pass, and fakes of GCS and Azure.
package buckettest

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/artifact/bucket"
)

// severalParts is a size that no driver sends in one piece from memory.
const severalParts = 17 << 20

// Secret names a secret whose value, according to Secrets, is the given one.
func Secret(value string) *corev1.SecretKeySelector {
	return &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: "test"}, Key: value}
}

// Secrets is the bucket.Secrets for what Secret returns.
func Secrets(ref *corev1.SecretKeySelector) ([]byte, error) { return []byte(ref.Key), nil }

// Run tests a bucket, using only keys that begin with prefix.
func Run(t *testing.T, b bucket.Bucket, prefix string) {
	for name, test := range map[string]func(suite){
		"objects come back as they were put": suite.roundTrips,
		"an absent object is told apart":     suite.absent,
		"broken content stores nothing":      suite.brokenContent,
		"a listing goes by prefix":           suite.listing,
	} {
		t.Run(name, func(t *testing.T) { test(suite{t, b, prefix + strings.ReplaceAll(name, " ", "-") + "/"}) })
	}
}

type suite struct {
	t      *testing.T
	bucket bucket.Bucket
	prefix string
}

func (s suite) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s suite) put(key string, content []byte, size int64) {
	s.t.Helper()
	s.check(s.bucket.Put(s.t.Context(), s.prefix+key, io.MultiReader(bytes.NewReader(content)), size))
}

func (s suite) get(key string) ([]byte, error) {
	content, err := s.bucket.Get(s.t.Context(), s.prefix+key)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

func randomBytes(size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content) // It never fails.
	return content
}

func (s suite) roundTrips() {
	const key = "a b/ü+%2F?#&=.txt"
	for _, size := range []int{severalParts, 100, 0} {
		content := randomBytes(size)
		for _, announced := range []int64{int64(size), bucket.UnknownSize} {
			slices.Reverse(content)
			s.put(key, content, announced)
			if got, err := s.get(key); err != nil || !bytes.Equal(got, content) {
				s.t.Errorf("put %d bytes announced as %d, and got back %d others (%v)", size, announced, len(got), err)
			}
		}
	}
}

func (s suite) absent() {
	s.put("folder/file", nil, 0)
	s.put("deleted", nil, 0)
	for range 2 {
		s.check(s.bucket.Delete(s.t.Context(), s.prefix+"deleted"))
	}
	for _, key := range []string{"never", "deleted", "folder"} {
		if _, err := s.get(key); !errors.Is(err, fs.ErrNotExist) || bucket.IsTransient(err) {
			s.t.Errorf("getting %s gave %v", key, err)
		}
	}
}

func (s suite) brokenContent() {
	s.put("kept", []byte("old"), 3)
	for _, size := range []int{100, 2 << 20} {
		cut := io.MultiReader(bytes.NewReader(randomBytes(size)), iotest.ErrReader(io.ErrUnexpectedEOF))
		if s.bucket.Put(s.t.Context(), s.prefix+"kept", cut, bucket.UnknownSize) == nil {
			s.t.Errorf("a stream that broke after %d bytes was accepted", size)
		}
	}
	if s.bucket.Put(s.t.Context(), s.prefix+"kept", strings.NewReader("short"), 6) == nil {
		s.t.Error("less than the announced size was accepted")
	}
	if got, err := s.get("kept"); err != nil || string(got) != "old" {
		s.t.Errorf("the earlier object became %d bytes (%v)", len(got), err)
	}
}

func (s suite) listing() {
	want := []string{"in/1", "in/2", "in/3", "in/deep/er/4", "in/z"}
	for _, key := range append([]string{"inn", "out/1"}, want...) {
		s.put(key, []byte(key), int64(len(key)))
	}
	var got []string
	for object, err := range s.bucket.List(s.t.Context(), s.prefix+"in/") {
		s.check(err)
		key := strings.TrimPrefix(object.Key, s.prefix)
		if got = append(got, key); object.Size != int64(len(key)) || time.Since(object.Modified).Abs() > time.Hour {
			s.t.Errorf("got %+v", object)
		}
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		s.t.Errorf("listed %q, want %q", got, want)
	}
}
