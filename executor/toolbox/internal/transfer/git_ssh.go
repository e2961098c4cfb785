package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"
	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

const systemKnownHosts = "/etc/ssh/ssh_known_hosts"

// knownHosts are those in the user's files, and the public ones of which those files say nothing.
type knownHosts struct {
	checkListed      ssh.HostKeyCallback
	listedAlgorithms func(address string) []string
}

func readKnownHosts() (knownHosts, error) {
	files := filepath.SplitList(os.Getenv("SSH_KNOWN_HOSTS"))
	if len(files) == 0 {
		files = []string{systemKnownHosts}
		if home, err := os.UserHomeDir(); err == nil {
			files = append(files, filepath.Join(home, ".ssh", "known_hosts"))
		}
	}
	files = slices.DeleteFunc(files, func(file string) bool {
		_, err := os.Stat(file)
		return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)
	})
	listed, err := gitssh.NewKnownHostsDb(append(files, os.DevNull)...) // The library insists on one file.
	if err != nil {
		return knownHosts{}, fmt.Errorf("read the known hosts: %w", err)
	}
	return knownHosts{listed.HostKeyCallback(), listed.HostKeyAlgorithms}, nil
}

func (k knownHosts) check(address string, remote net.Addr, key ssh.PublicKey) error {
	err := k.checkListed(address, remote, key)
	if mismatch, ok := errors.AsType[*knownhosts.KeyError](err); !ok || len(mismatch.Want) > 0 {
		return err
	}
	published, offered := publishedKeys[strings.ToLower(address)], publishedKey{key.Type(), ssh.FingerprintSHA256(key)}
	if slices.Contains(published, offered) {
		return nil
	}
	problem := "is not known"
	if len(published) > 0 {
		problem = "is not one that it has published"
	}
	return fmt.Errorf("the key of %s (%s %s) %s: if it is the right one, list it in a file that the container `init` mounts at %s",
		address, offered.kind, offered.fingerprint, problem, systemKnownHosts)
}

// algorithms has a host with several keys show one that is known. It gives none for an unknown host.
func (k knownHosts) algorithms(address string) (algorithms []string) {
	if listed := k.listedAlgorithms(address); len(listed) > 0 {
		return listed
	}
	for _, key := range publishedKeys[strings.ToLower(address)] {
		if key.kind == ssh.KeyAlgoRSA {
			algorithms = append(algorithms, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
		}
		algorithms = append(algorithms, key.kind)
	}
	return algorithms
}

// checkedKey is a private key that is shown only to known hosts.
type checkedKey struct {
	*gitssh.PublicKeys

	hosts knownHosts
}

// sshTransport chooses algorithms for each connection, since a submodule may be on another host.
type sshTransport struct{ transport.Transport }

func (t sshTransport) NewUploadPackSession(remote *transport.Endpoint, auth transport.AuthMethod) (transport.UploadPackSession, error) {
	if key, ok := auth.(checkedKey); ok {
		address := net.JoinHostPort(strings.Trim(remote.Host, "[]"), strconv.Itoa(cmp.Or(remote.Port, gitssh.DefaultPort)))
		forHost := *key.PublicKeys
		forHost.HostKeyAlgorithms = key.hosts.algorithms(address)
		auth = &forHost
	}
	return t.Transport.NewUploadPackSession(remote, auth)
}
