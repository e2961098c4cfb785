package transfer

import (
	"crypto/ed25519"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"

	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"
	"golang.org/x/crypto/ssh"
)

// These are the hosts' public keys, of which the code has only the fingerprints.
const (
	gitHubKey    = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl"
	gitLabKey    = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAfuCHKVTjquxvt6CM6tdG4SLp1Btn/nOeHHE5UOzRdf"
	bitbucketKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIIazEu89wgQZ4bqs3d63QSMzYVa0MuJ2e2gKTKqu+UUO"
	azureKey     = "ssh-rsa AAAAB3NzaC1yc2EAAAADAQABAAABAQC7Hr1oTWqNqOlzGJOfGJ4NakVyIzf1rXYd4d7wo6jBlkLvCA4odBlL0mDUyZ0/QUfTTqeu+tm22gOsv+VrVTMk6vwRU75gY/y9ut5Mb3bR5BV58dKXyq9A9UeB5Cakehn5Zgm6x1mKoVyf+FFn26iYqXJRgzIZZcZ5V6hrE0Qg39kZm4az48o0AUbf6Sp4SLdvnuMa2sVNwHBboS7EJkm57XQPVU3/QpyNLHbWDdzwtrlS+ez30S3AdYhLKEOxAG8weOnyrtLJAUen9mTkol8oII1edf7mWWbWVf0nBmly21+nZcmCTISQBtdcyPaEno7fFQMDD26/s0lfKob4Kw8H"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// checkHost makes the check that a connection would, and dials nothing.
func checkHost(t *testing.T, listed, address, offered string) error {
	t.Helper()
	file := filepath.Join(t.TempDir(), "known_hosts")
	t.Setenv("SSH_KNOWN_HOSTS", file)
	if listed != "" {
		if err := os.WriteFile(file, []byte(listed+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	private := must(ssh.MarshalPrivateKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), ""))
	auth, err := sshAuth("git", string(pem.EncodeToMemory(private)), false)
	if err != nil {
		return err
	}
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(offered))
	if err != nil {
		t.Fatal(err)
	}
	return must(auth.(gitssh.AuthMethod).ClientConfig()).HostKeyCallback(address, &net.TCPAddr{IP: net.IPv6loopback, Port: 22}, key)
}

func TestThePublicGitHostsAreKnownUnlessAFileSaysOtherwise(t *testing.T) {
	for _, c := range []struct {
		listed, address, offered string
		want                     bool
	}{
		{"", "github.com:22", gitHubKey, true},
		{"", "ssh.github.com:443", gitHubKey, true},
		{"", "GitLab.com:22", gitLabKey, true},
		{"", "bitbucket.org:22", bitbucketKey, true},
		{"", "ssh.dev.azure.com:22", azureKey, true},
		{"", "github.com:22", gitLabKey, false},
		{"", "git.example.com:22", gitHubKey, false},
		{"git.example.com " + gitLabKey, "github.com:22", gitHubKey, true},
		{"github.com " + gitLabKey, "github.com:22", gitLabKey, true},
		{"github.com " + gitLabKey, "github.com:22", gitHubKey, false},
		{"@revoked * " + gitHubKey, "github.com:22", gitHubKey, false},
	} {
		if err := checkHost(t, c.listed, c.address, c.offered); (err == nil) != c.want {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
