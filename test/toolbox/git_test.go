package toolbox_test

import (
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/test/harness"
)

// history makes "ship", whose file says which commit is checked out, its submodule "boat", and "empty".
const history = `set -e
export GIT_CONFIG_GLOBAL=/dev/null GIT_AUTHOR_NAME=a GIT_AUTHOR_EMAIL=a@a GIT_COMMITTER_NAME=a GIT_COMMITTER_EMAIL=a@a
commit() { echo $1 >file && git add -A && git commit -qm $1; }
for name in empty boat ship; do git init -qb main $name; done
(cd boat && commit boat)
cd ship
commit first && git tag -am v1 v1
git checkout -qb side && commit side
commit proposed && git update-ref refs/pull/1/head HEAD && git reset -q --hard HEAD~
git checkout -q main
git -c protocol.file.allow=always submodule -q add ../boat boat
commit second
`

func repositories(t *testing.T) string {
	cmd := exec.Command("sh", "-c", history)
	cmd.Dir = t.TempDir()
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return cmd.Dir
}

func secret(key string) *corev1.SecretKeySelector {
	return &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: "test"}, Key: key}
}

// checkOut describes the working copy: its file, its submodule's, and how many commits it has.
func checkOut(t *testing.T, source spec.GitArtifact, secrets startup.Secrets) string {
	path := filepath.Join(t.TempDir(), "copy")
	if code, said := transfer(t, startup.Get, spec.ArtifactLocation{Git: &source}, path, secrets); code != 0 {
		return said
	}
	cmd := exec.Command("sh", "-c", "cat file boat/file; git rev-list --count HEAD; git status --short")
	cmd.Dir = path
	output, err := cmd.Output()
	harness.Check(t, err)
	return "has " + strings.Join(strings.Fields(string(output)), " ") + "."
}

func TestGitOverHTTPS(t *testing.T) {
	program, err := exec.LookPath("git")
	harness.Check(t, err)
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + repositories(t)}}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "mate" || password != "hush" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	server.StartTLS()
	defer server.Close()
	t.Setenv("SSL_CERT_FILE", certificateFile(t, server))
	secrets := startup.Secrets{"test/user": []byte("mate"), "test/password": []byte("hush")}
	for _, c := range []struct {
		source spec.GitArtifact
		want   string
	}{
		{spec.GitArtifact{}, "has second boat 2."},
		{spec.GitArtifact{DisableSubmodules: true, Depth: new(uint64(1))}, "has second 1."},
		{spec.GitArtifact{Revision: "v1"}, "has first 1."},
		{spec.GitArtifact{Revision: "main~1"}, "has first 1."},
		{spec.GitArtifact{Revision: "side"}, "has side 2."},
		{spec.GitArtifact{Revision: "side", Depth: new(uint64(1))}, "has side 1."},
		{spec.GitArtifact{Branch: "side", SingleBranch: true}, "has side 2."},
		{spec.GitArtifact{Revision: "refs/pull/1/head", Fetch: []string{"refs/pull/*:refs/pull/*"}}, "has proposed 3."},
		{spec.GitArtifact{Repo: "/empty"}, "has ."},
		{spec.GitArtifact{Revision: "v9"}, `revision "v9": reference not found`},
		{spec.GitArtifact{Repo: "/sunk"}, "repository not found"},
		{spec.GitArtifact{SingleBranch: true}, "needs git.branch"},
	} {
		if c.source.Repo == "" {
			c.source.Repo = "/ship"
		}
		c.source.Repo = server.URL + c.source.Repo
		c.source.BasicAuth = spec.BasicAuth{UsernameSecret: secret("user"), PasswordSecret: secret("password")}
		if got := checkOut(t, c.source, secrets); !strings.Contains(got, c.want) {
			t.Errorf("%+v\ngave %q, want %q", c.source, got, c.want)
		}
	}
	if got := checkOut(t, spec.GitArtifact{Repo: server.URL + "/ship"}, nil); !strings.Contains(got, "authentication required") {
		t.Errorf("with no password: %s", got)
	}
}

func writeFile(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	harness.Check(t, os.WriteFile(path, content, 0o600))
	return path
}
