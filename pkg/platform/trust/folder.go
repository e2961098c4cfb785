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

// The files of a folder, named as in a Kubernetes Secret of type kubernetes.io/tls.
const (
	CertificateFile = "tls.crt"
	KeyFile         = "tls.key"
	AuthoritiesFile = "ca.crt"
)

// Load gives the services' identity from a folder with all three files, and follows their changes.
func Load(dir string) (*Identity, error) {
	return follow(&folder{dir: dir, names: []string{CertificateFile, KeyFile, AuthoritiesFile}, parse: parseOwn})
}

// LoadPublic is [Load] for any certificate and its key. The result serves for [Identity.Server] alone.
func LoadPublic(dir string) (*Identity, error) {
	return follow(&folder{dir: dir, names: []string{CertificateFile, KeyFile}, parse: parsePair})
}

// folder reads its files again at each use, which costs far less than the handshake that follows.
type folder struct {
	dir   string
	names []string
	parse func(files [][]byte) (*credentials, error)

	mu sync.Mutex
	// good is the last that could be used, and files is what it was parsed from.
	good    *credentials
	files   [][]byte
	warning string
}

func follow(f *folder) (*Identity, error) {
	if err := f.refresh(); err != nil {
		return nil, err
	}
	return newIdentity(f.current), nil
}

// current keeps the last good files while the folder is broken, as it is between two writes.
func (f *folder) current() *credentials {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.refresh(); err != nil && err.Error() != f.warning {
		f.warning = err.Error()
		slog.Warn("keeping the earlier certificate", "folder", f.dir, "error", err)
	}
	return f.good
}

func (f *folder) refresh() (err error) {
	files := make([][]byte, len(f.names))
	for i, name := range f.names {
		if files[i], err = os.ReadFile(filepath.Join(f.dir, name)); err != nil {
			return err
		}
	}
	if slices.EqualFunc(files, f.files, bytes.Equal) {
		return nil
	}
	parsed, err := f.parse(files)
	if err == nil {
		f.good, f.files, f.warning = parsed, files, ""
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
