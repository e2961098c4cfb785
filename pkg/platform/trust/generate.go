package trust

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"
)

const (
	authorityKeyFile = "ca.key"
	authorityYears   = 10
	// clockSkew is how far behind a node's clock may be.
	clockSkew = 24 * time.Hour

	certificateBlock = "CERTIFICATE"
)

// Generate gives an identity that is also good for the hosts, from the authority that dir keeps.
// It makes that if there is none. Processes may call it at the same time.
func Generate(dir string, hosts []string) (*Identity, error) {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		if err := createAuthority(dir); err != nil {
			return nil, fmt.Errorf("make a certificate authority: %w", err)
		}
	}
	authority, err := tls.LoadX509KeyPair(filepath.Join(dir, AuthoritiesFile), filepath.Join(dir, authorityKeyFile))
	if err == nil && time.Now().After(authority.Leaf.NotAfter) {
		err = errors.New("it has expired")
	}
	if err != nil {
		return nil, fmt.Errorf("the certificate authority in %s: %w; remove the directory to get a new one", dir, err)
	}
	c := &credentials{authorities: encode(certificateBlock, authority.Leaf.Raw), roots: x509.NewCertPool()}
	c.roots.AddCert(authority.Leaf)
	if c.pair, err = issue(certificateTemplate(hosts, authority.Leaf.NotBefore, authority.Leaf.NotAfter), &authority); err != nil {
		return nil, fmt.Errorf("make a certificate: %w", err)
	}
	return newIdentity(func() *credentials { return c }), nil
}

func authorityTemplate(now time.Time) *x509.Certificate {
	return &x509.Certificate{
		Subject: pkix.Name{CommonName: "Landfall authority"}, NotBefore: now.Add(-clockSkew), NotAfter: now.AddDate(authorityYears, 0, 0),
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
	}
}

func certificateTemplate(hosts []string, from, until time.Time) *x509.Certificate {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: Name}, DNSNames: []string{Name}, NotBefore: from, NotAfter: until,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else if host != "" {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return template
}

// issue makes a key and its certificate, which with no authority signs itself.
func issue(template *x509.Certificate, authority *tls.Certificate) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	if authority == nil {
		authority = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, authority.Leaf, key.Public(), authority.PrivateKey)
	return tls.Certificate{Certificate: [][]byte{certificate}, PrivateKey: key}, err
}

// createAuthority fills a directory and then gives it its name, so that of two processes one wins whole.
func createAuthority(dir string) error {
	authority, err := RenewAuthority(Pair{}, time.Now())
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(dir), 0o700)); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), "new-authority-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err := errors.Join(
		writeDurably(filepath.Join(draft, AuthoritiesFile), []byte(authority.Certificate)),
		writeDurably(filepath.Join(draft, authorityKeyFile), []byte(authority.Key)),
	); err != nil {
		return err
	}
	err = os.Rename(draft, dir)
	if _, missing := os.Stat(dir); missing == nil {
		return nil
	}
	return err
}

func writeDurably(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Sync(), file.Close())
}

func encode(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}

// certificatesIn leaves out a key that shares the file, since every pod is given the result.
func certificatesIn(text []byte) (certificates []byte) {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == certificateBlock {
			certificates = append(certificates, encode(certificateBlock, block.Bytes)...)
		}
	}
	return certificates
}
