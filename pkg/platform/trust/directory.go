package trust

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// The files of a directory, named as in a Kubernetes Secret of type kubernetes.io/tls.
const (
	CertificateFile = "tls.crt"
	KeyFile         = "tls.key"
	AuthoritiesFile = "ca.crt"
)

// Load gives the services' identity from a directory with all three files, and follows their changes.
func Load(dir string) (*Identity, error) {
	return follow(&directory{dir: dir, names: []string{CertificateFile, KeyFile, AuthoritiesFile}, parse: parseOwn})
}

// LoadPublic is [Load] for any certificate and its key. The result serves for [Identity.Server] alone.
func LoadPublic(dir string) (*Identity, error) {
	return follow(&directory{dir: dir, names: []string{CertificateFile, KeyFile}, parse: parsePair})
}

// directory reads its files again at each use, which costs far less than the handshake that follows.
type directory struct {
	dir   string
	names []string
	parse func(files [][]byte) (*credentials, error)

	mu sync.Mutex
	// good is the last that could be used, and files is what it was parsed from.
	good    *credentials
	files   [][]byte
	warning string
}

func follow(d *directory) (*Identity, error) {
	if err := d.refresh(); err != nil {
		return nil, err
	}
	return newIdentity(d.current), nil
}

// current keeps the last good files while the directory is broken, as it is between two writes.
func (d *directory) current() *credentials {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.refresh(); err != nil && err.Error() != d.warning {
		d.warning = err.Error()
		slog.Warn("keeping the earlier certificate", "dir", d.dir, "error", err)
	}
	return d.good
}

func (d *directory) refresh() (err error) {
	files := make([][]byte, len(d.names))
	for i, name := range d.names {
		if files[i], err = os.ReadFile(filepath.Join(d.dir, name)); err != nil {
			return err
		}
	}
	if slices.EqualFunc(files, d.files, bytes.Equal) {
		return nil
	}
	parsed, err := d.parse(files)
	if err == nil {
		d.good, d.files, d.warning = parsed, files, ""
	}
	return err
}

func parsePair(files [][]byte) (*credentials, error) {
	pair, err := tls.X509KeyPair(files[0], files[1])
	if err != nil {
		return nil, fmt.Errorf("%s and %s: %w", CertificateFile, KeyFile, err)
	}
	return &credentials{pair: pair}, nil
}

// parseOwn refuses a certificate that the other services would.
func parseOwn(files [][]byte) (*credentials, error) {
	c, err := parsePair(files)
	if err != nil {
		return nil, err
	}
	if c.roots, err = pool(files[2]); err != nil {
		return nil, fmt.Errorf("%s: %w", AuthoritiesFile, err)
	}
	c.authorities = certificatesIn(files[2])
	chain, err := x509.ParseCertificates(slices.Concat(c.pair.Certificate...))
	for _, usage := range []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth} {
		if err == nil {
			err = c.verify(chain, usage)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s must be for the name %s, for servers and clients, and from an authority in %s: %w", CertificateFile, Name, AuthoritiesFile, err)
	}
	return c, nil
}
