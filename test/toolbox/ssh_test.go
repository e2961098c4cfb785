package toolbox_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/test/harness"
)

func newKey(t *testing.T) (ssh.Signer, []byte) {
	_, private, err := ed25519.GenerateKey(nil)
	harness.Check(t, err)
	signer, err := ssh.NewSignerFromKey(private)
	harness.Check(t, err)
	block, err := ssh.MarshalPrivateKey(private, "")
	harness.Check(t, err)
	return signer, pem.EncodeToMemory(block)
}

// serveGit gives one user's key access to git-upload-pack.
func serveGit(t *testing.T, user ssh.PublicKey, hostKeys ...ssh.Signer) string {
	config := &ssh.ServerConfig{PublicKeyCallback: func(conn ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if conn.User() != "mate" || !bytes.Equal(key.Marshal(), user.Marshal()) {
			return nil, errors.New("an unknown user or key")
		}
		return &ssh.Permissions{}, nil
	}}
	for _, key := range hostKeys {
		config.AddHostKey(key)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Check(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			if _, channels, requests, err := ssh.NewServerConn(conn, config); err == nil {
				go ssh.DiscardRequests(requests)
				go uploadPack(<-channels)
			}
		}
	}()
	return listener.Addr().String()
}

func uploadPack(offer ssh.NewChannel) {
	channel, requests, err := offer.Accept()
	if err != nil {
		return
	}
	defer channel.Close()
	request := <-requests
	_, path, _ := strings.Cut(string(request.Payload), "git-upload-pack ")
	cmd := exec.Command("git", "upload-pack", strings.Trim(path, "'"))
	cmd.Stdout = channel
	if input, err := cmd.StdinPipe(); err == nil && request.Reply(true, nil) == nil {
		go func() { _, _ = io.Copy(input, channel); input.Close() }()
		_ = cmd.Run() // The client sees a failure as a broken pack.
		_, _ = channel.SendRequest("exit-status", false, make([]byte, 4))
	}
}

func TestGitOverSSHChecksTheHostUnlessToldNotTo(t *testing.T) {
	host, _ := newKey(t)
	user, key := newKey(t)
	address := serveGit(t, user.PublicKey(), host)
	source := spec.GitArtifact{Repo: "ssh://mate@" + address + repositories(t) + "/boat", SSHPrivateKeySecret: secret("key")}
	for _, c := range []struct {
		known   ssh.PublicKey
		anyHost bool
		want    string
	}{{host.PublicKey(), false, "has boat 1."}, {user.PublicKey(), false, "key mismatch"}, {user.PublicKey(), true, "has boat 1."}} {
		t.Setenv("SSH_KNOWN_HOSTS", writeFile(t, []byte(knownhosts.Line([]string{address}, c.known)+"\n")))
		source.InsecureIgnoreHostKey = c.anyHost
		if got := checkOut(t, source, startup.Secrets{"test/key": key}); !strings.Contains(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestGitOverSSHAsksForTheKindOfKeyThatItKnows(t *testing.T) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	harness.Check(t, err)
	ecdsaKey, err := ssh.NewSignerFromKey(private)
	harness.Check(t, err)
	ed25519Key, _ := newKey(t)
	user, key := newKey(t)
	address := serveGit(t, user.PublicKey(), ecdsaKey, ed25519Key)
	source := spec.GitArtifact{Repo: "ssh://mate@" + address + repositories(t) + "/boat", SSHPrivateKeySecret: secret("key")}
	for line, want := range map[string]string{
		knownhosts.Line([]string{address}, ecdsaKey.PublicKey()):   "has boat 1.",
		knownhosts.Line([]string{address}, ed25519Key.PublicKey()): "has boat 1.",
		"# no hosts": "is not known: if it is the right one, list it",
		"nonsense":   "read the known hosts",
	} {
		t.Setenv("SSH_KNOWN_HOSTS", writeFile(t, []byte(line+"\n")))
		if got := checkOut(t, source, startup.Secrets{"test/key": key}); !strings.Contains(got, want) {
			t.Errorf("with %q: got %q, want %q", line, got, want)
		}
	}
}
