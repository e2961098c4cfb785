package objectapi

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/objects"
)

type (
	secret = landfallv1.SaveSecretRequest
	text   = map[string]string
)

func newServer(t *testing.T) *Server {
	return &Server{Store: objects.Store{Dir: filepath.Join(t.TempDir(), "objects")}}
}

func save(t *testing.T, s *Server, request *secret) string {
	request.Namespace = "team"
	response, err := s.SaveSecret(t.Context(), request)
	switch {
	case err != nil:
		return status.Convert(err).Message()
	case response.Created:
		return "created"
	case response.Unchanged:
		return "unchanged"
	}
	return "configured"
}

func TestSecretsFollowKubernetesRules(t *testing.T) {
	s, mebibyte := newServer(t), strings.Repeat("x", 1<<20)
	for i, c := range []struct {
		request *secret
		want    string
	}{
		{&secret{Name: "a", StringData: text{"k": "v"}, DryRun: true}, "created"},
		{&secret{Name: "a", StringData: text{"k": "v"}, Data: map[string][]byte{"k": []byte("loses")}}, "created"},
		{&secret{Name: "a", Data: map[string][]byte{"k": []byte("v")}, Type: "Opaque", Annotations: text{corev1.LastAppliedConfigAnnotation: "v"}}, "unchanged"},
		{&secret{Name: "a", Type: "other"}, "type: cannot be changed"},
		{&secret{Name: "a", StringData: text{"k": ""}, Immutable: true}, "configured"},
		{&secret{Name: "a", StringData: text{"k": ""}, Immutable: true, Labels: text{"l": "v"}}, "configured"},
		{&secret{Name: "a", StringData: text{"k": "w"}, Immutable: true, DryRun: true}, "immutable: "},
		{&secret{Name: "a", StringData: text{"k": ""}}, "immutable: "},
		{&secret{Name: "large", StringData: text{"k": mebibyte}}, "created"},
		{&secret{Name: "large", StringData: text{"k": mebibyte, "l": "x"}}, "data: a Secret may hold 1 MiB"},
		{&secret{Name: strings.Repeat("n", 253)}, "created"},
		{&secret{Name: strings.Repeat("n", 254)}, "metadata.name: "},
		{&secret{Name: "con"}, "created"},
		{&secret{Name: "../lock"}, "metadata.name: "},
		{&secret{Name: "b", StringData: text{"..": "v"}}, "data: a key is not valid"},
		{&secret{Name: "b", Labels: text{"a b": "v"}}, "metadata.labels: "},
		{&secret{Name: "b", Type: "kubernetes.io/dockerconfigjson", StringData: text{".dockerconfigjson": "no JSON"}}, "type: "},
	} {
		if got := save(t, s, c.request); !strings.HasPrefix(got, c.want) {
			t.Errorf("request %d gave %q, want %q", i, got, c.want)
		}
	}
	for _, namespace := range []string{"other", "", "x/../secrets-team"} {
		if found, err := s.Store.Secret(namespace, "a"); found != nil || err != nil {
			t.Errorf("the namespace %q has %v, %v", namespace, found, err)
		}
	}
	_, err := s.SaveConfigMap(t.Context(), &landfallv1.SaveConfigMapRequest{Namespace: "team", Name: "a", Data: text{"k": ""}, BinaryData: map[string][]byte{"k": nil}})
	if !strings.Contains(fmt.Sprint(err), `"k" is in data too`) {
		t.Errorf("a key in both halves of a ConfigMap gave %v", err)
	}
}

func TestReadersSeeOneWholeVersion(t *testing.T) {
	s := newServer(t)
	var writers sync.WaitGroup
	for _, letter := range []string{"a", "b", "c"} {
		writers.Go(func() {
			for range 5 {
				save(t, s, &secret{Name: "s", StringData: text{"first": letter, "second": strings.Repeat(letter, 1<<16)}})
				if found, err := s.Store.Secret("team", "s"); found == nil || found.Data["first"][0] != found.Data["second"][1<<16-1] {
					t.Errorf("read a Secret that is missing or mixed: %v", err)
				}
			}
		})
	}
	writers.Wait()
}

func TestWhatAKillOrDamageLeavesCanBeMended(t *testing.T) {
	s := newServer(t)
	save(t, s, &secret{Name: "s"})
	for _, name := range []string{"partial", "secrets-team/_s"} {
		if err := os.WriteFile(filepath.Join(s.Store.Dir, name), []byte(`{"binary": {"k": hunter2`), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := s.Store.Secret("team", "s"); !strings.HasSuffix(fmt.Sprint(err), `"s" is damaged: delete the Secret, and apply it again`) {
		t.Errorf("got %v", err)
	}
	if _, err := s.DeleteSecret(t.Context(), &landfallv1.DeleteSecretRequest{Namespace: "team", Name: "s"}); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(s.Store.Dir, "partial")); err == nil {
		t.Error("the half-written copy outlasts the deletion")
	}
	if got := save(t, s, &secret{Name: "s"}); got != "created" {
		t.Errorf("got %s", got)
	}
}

func TestListsComeInPages(t *testing.T) {
	s, keys := newServer(t), text{}
	for i := range 3000 {
		keys[fmt.Sprintf("%0250d", i)] = ""
	}
	for _, name := range []string{"c", "a", "b"} {
		save(t, s, &secret{Name: name, StringData: keys})
	}
	var got string
	for request := (&landfallv1.ListSecretsRequest{Namespace: "team"}); got == "" || request.PageToken != ""; got += "|" {
		page, err := s.ListSecrets(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		for _, summary := range page.Secrets {
			got += summary.Name
		}
		request.PageToken = page.NextPageToken
	}
	if got != "ab|c|" {
		t.Errorf("the pages are %s", got)
	}
}
