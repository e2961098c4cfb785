package transfer

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/plumbing/transport/client"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"
	"golang.org/x/crypto/ssh"

	"github.com/landfall-workflows/landfall/pkg/artifact/bucket"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// gitAuth returns nil for a repository that anyone may read.
func gitAuth(source *spec.GitArtifact, remote *transport.Endpoint, secrets bucket.Secrets) (transport.AuthMethod, error) {
	values, err := secrets.Text(source.UsernameSecret, source.PasswordSecret, source.SSHPrivateKeySecret)
	if err != nil {
		return nil, err
	}
	switch user, password, key := values[0], values[1], values[2]; {
	case key != "" && (remote.Protocol == "ssh" || user+password == ""):
		return sshAuth(cmp.Or(remote.User, "git"), key, source.InsecureIgnoreHostKey)
	case user+password != "":
		return &githttp.BasicAuth{Username: user, Password: password}, nil
	}
	return nil, nil
}

func sshAuth(user, key string, anyHost bool) (transport.AuthMethod, error) {
	auth, err := gitssh.NewPublicKeys(user, []byte(key), "")
	if err != nil {
		return nil, fmt.Errorf("git.sshPrivateKeySecret: %w", err)
	}
	if anyHost {
		auth.HostKeyCallback = ssh.InsecureIgnoreHostKey()
		return auth, nil
	}
	hosts, err := readKnownHosts()
	if err != nil {
		return nil, err
	}
	auth.HostKeyCallback = hosts.check
	return checkedKey{auth, hosts}, nil
}

// gitTransport gives up on a silent server, which the library's own never does.
var gitTransport = bucket.Transport()

// setUpGit adapts the library, which has only global settings, to a server.
func setUpGit(remote *transport.Endpoint) {
	web := githttp.NewClient(&http.Client{Transport: gitTransport})
	client.InstallProtocol("http", web)
	client.InstallProtocol("https", web)
	client.InstallProtocol("ssh", sshTransport{gitssh.DefaultClient})
	if strings.HasSuffix(remote.Host, "dev.azure.com") || strings.HasSuffix(remote.Host, ".visualstudio.com") {
		// Azure DevOps demands multi_ack, which go-git leaves out unless it is told otherwise.
		transport.UnsupportedCapabilities = []capability.Capability{capability.ThinPack}
	}
}
