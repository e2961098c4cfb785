// Package trust owns the certificates by which Landfall's parts know each other.
//
// All services of an installation are one identity: a certificate for [Name], from its authority.
// Addresses therefore never have to be in a certificate, and one that the same authority gave to
// something else opens nothing.
package trust

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/time/rate"
)

// Name is the DNS name that the services' certificate must have.
const Name = "landfall.internal"

// credentials are a key pair and, for the services' own, the authorities that they trust.
type credentials struct {
	pair        tls.Certificate
	authorities []byte
	roots       *x509.CertPool
}

// Identity is a certificate, which may be replaced while it is in use.
type Identity struct {
	current func() *credentials
	warning rate.Sometimes
}

func newIdentity(current func() *credentials) *Identity {
	return &Identity{current: current, warning: rate.Sometimes{Interval: time.Minute}}
}

// Authorities gives the certificates of the authorities, as PEM.
func (i *Identity) Authorities() []byte { return i.current().authorities }

// Server is for a port that asks its clients for no certificate. protocols are those of ALPN.
func (i *Identity) Server(protocols ...string) *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS12, NextProtos: protocols,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return &i.current().pair, nil },
	}
}

// PeerServer is for a gRPC port that takes the other services alone.
func (i *Identity) PeerServer() *tls.Config {
	config := i.Server("h2")
	config.MinVersion, config.ClientAuth, config.VerifyConnection = tls.VersionTLS13, tls.RequireAnyClientCert, i.verifier(x509.ExtKeyUsageClientAuth)
	return config
}

// PeerClient is for calling such a port.
func (i *Identity) PeerClient() *tls.Config {
	return &tls.Config{
		MinVersion:           tls.VersionTLS13,
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &i.current().pair, nil },
		InsecureSkipVerify:   true, // VerifyConnection does it, since RootCAs cannot change.
		VerifyConnection:     i.verifier(x509.ExtKeyUsageServerAuth),
	}
}

func (i *Identity) verifier(usage x509.ExtKeyUsage) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		err := i.current().verify(state.PeerCertificates, usage)
		if err != nil {
			// gRPC would only go on reconnecting, in silence.
			i.warning.Do(func() {
				slog.Warn("refused a peer's certificate: all services need the same --tls-dir, or else the same --data-dir", "error", err)
			})
		}
		return err
	}
}

func (c *credentials) verify(chain []*x509.Certificate, usage x509.ExtKeyUsage) error {
	if len(chain) == 0 {
		return errors.New("there is no certificate")
	}
	options := x509.VerifyOptions{DNSName: Name, Roots: c.roots, Intermediates: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{usage}}
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	_, err := chain[0].Verify(options)
	return err
}

// Client is for calling a port that has [Identity.Server], given [Identity.Authorities].
func Client(authorities []byte) (*tls.Config, error) {
	roots, err := pool(authorities)
	if err != nil {
		return nil, fmt.Errorf("the authorities: %w", err)
	}
	return &tls.Config{MinVersion: tls.VersionTLS13, RootCAs: roots, ServerName: Name}, nil
}

func pool(authorities []byte) (*x509.CertPool, error) {
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(authorities) {
		return nil, errors.New("there is no PEM certificate")
	}
	return roots, nil
}
