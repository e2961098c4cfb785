package trust

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"slices"
	"sync/atomic"
	"time"
)

// certificateLifetime is short enough for browsers, some of which refuse longer ones from any authority.
const certificateLifetime = 365 * 24 * time.Hour

// Pair is a certificate and its key, as PEM. The zero value is none.
type Pair struct{ Certificate, Key string }

func (p Pair) parse() (tls.Certificate, error) {
	return tls.X509KeyPair([]byte(p.Certificate), []byte(p.Key))
}

func pairOf(certificate tls.Certificate) (Pair, error) {
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	return Pair{string(encode(certificateBlock, certificate.Certificate[0])), string(encode("PRIVATE KEY", key))}, err
}

// isDue leaves half of a certificate's life for its successor to reach everyone.
func isDue(certificate *x509.Certificate, now time.Time) bool {
	return certificate.NotAfter.Sub(now) < now.Sub(certificate.NotBefore)
}

// RenewAuthority makes an authority if there is none, and otherwise returns it unchanged until it is due.
// Its next certificate has the same name and key, so whoever still trusts the last one notices nothing.
func RenewAuthority(authority Pair, now time.Time) (Pair, error) {
	template := authorityTemplate(now)
	if authority == (Pair{}) {
		made, err := issue(template, nil)
		if err != nil {
			return Pair{}, err
		}
		return pairOf(made)
	}
	last, err := authority.parse()
	if err != nil || !isDue(last.Leaf, now) {
		return authority, err
	}
	template.RawSubject, template.SubjectKeyId = last.Leaf.RawSubject, last.Leaf.SubjectKeyId
	next, err := x509.CreateCertificate(rand.Reader, template, template, last.Leaf.PublicKey, last.PrivateKey)
	return Pair{string(encode(certificateBlock, next)), authority.Key}, err
}

// RenewCertificate returns the services' certificate unchanged, unless it is missing, broken, due,
// from another authority or for other hosts.
func RenewCertificate(certificate, authority Pair, hosts []string, now time.Time) (Pair, error) {
	signer, err := authority.parse()
	if err != nil {
		return Pair{}, fmt.Errorf("the authority: %w", err)
	}
	template := certificateTemplate(hosts, now.Add(-clockSkew), now.Add(certificateLifetime))
	last, err := certificate.parse()
	if err == nil && !isDue(last.Leaf, now) && last.Leaf.CheckSignatureFrom(signer.Leaf) == nil && slices.Equal(hostsOf(last.Leaf), hostsOf(template)) {
		return certificate, nil
	}
	next, err := issue(template, &signer)
	if err != nil {
		return Pair{}, err
	}
	return pairOf(next)
}

func hostsOf(certificate *x509.Certificate) []string {
	hosts := slices.Clone(certificate.DNSNames)
	for _, ip := range certificate.IPAddresses {
		hosts = append(hosts, ip.String())
	}
	return hosts
}

// Holder has the services' certificate in memory, for a process that renews it itself.
type Holder struct{ held atomic.Pointer[credentials] }

// Set applies from the next connection. It refuses a certificate that the other services would.
func (h *Holder) Set(certificate Pair, authorities string) error {
	m, err := parseOwn([][]byte{[]byte(certificate.Certificate), []byte(certificate.Key), []byte(authorities)})
	if err == nil {
		h.held.Store(m)
	}
	return err
}

// Identity is nil until Set has succeeded.
func (h *Holder) Identity() *Identity {
	if h.held.Load() == nil {
		return nil
	}
	return newIdentity(h.held.Load)
}
