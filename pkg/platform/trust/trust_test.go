package trust

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// handshake gives the error of either end.
func handshake(t *testing.T, server, client *tls.Config) error {
	listener, err := tls.Listen("tcp", "127.0.0.1:0", server)
	check(t, err)
	defer listener.Close()
	served := make(chan error, 1)
	go func() {
		conn, err := listener.Accept()
		if err == nil {
			defer conn.Close()
			err = conn.(*tls.Conn).HandshakeContext(t.Context())
		}
		served <- err
	}()
	plain, err := net.Dial("tcp", listener.Addr().String())
	check(t, err)
	defer plain.Close()
	_, err = io.ReadAll(tls.Client(plain, client))
	return errors.Join(err, <-served)
}

func newAuthority(t *testing.T) *tls.Certificate {
	dir := filepath.Join(t.TempDir(), "tls")
	check(t, createAuthority(dir))
	authority, err := tls.LoadX509KeyPair(filepath.Join(dir, AuthoritiesFile), filepath.Join(dir, authorityKeyFile))
	check(t, err)
	return &authority
}

// fill writes a directory as cert-manager would, with a certificate for the name.
func fill(t *testing.T, dir string, authority *tls.Certificate, name string) string {
	pair, err := issue(&x509.Certificate{DNSNames: []string{name}, NotAfter: time.Now().Add(time.Hour)}, authority)
	check(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	check(t, err)
	for file, content := range map[string][]byte{
		CertificateFile: encode(certificateBlock, pair.Certificate[0]), KeyFile: encode("PRIVATE KEY", key),
		AuthoritiesFile: append(encode(certificateBlock, authority.Leaf.Raw), encode("PRIVATE KEY", key)...),
	} {
		check(t, os.WriteFile(filepath.Join(dir, file), content, 0o600))
	}
	return dir
}

func load(t *testing.T, dir string) *Identity {
	identity, err := Load(dir)
	check(t, err)
	return identity
}

func TestProcessesThatStartTogetherShareOneAuthority(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data", "tls")
	identities, failures := make([]*Identity, 8), make([]error, 8)
	var starting sync.WaitGroup
	for i := range identities {
		starting.Go(func() { identities[i], failures[i] = Generate(dir, nil) })
	}
	starting.Wait()
	check(t, errors.Join(failures...))
	for _, identity := range identities {
		check(t, handshake(t, identities[0].PeerServer(), identity.PeerClient()))
	}
}

func TestReplacedFilesApplyToTheNextConnectionAndBrokenOnesDoNot(t *testing.T) {
	old, next := newAuthority(t), newAuthority(t)
	dir := fill(t, t.TempDir(), old, Name)
	server := load(t, dir).PeerServer()
	ofOld, ofNext := load(t, fill(t, t.TempDir(), old, Name)).PeerClient(), load(t, fill(t, t.TempDir(), next, Name)).PeerClient()
	wantOnly := func(taken, refused *tls.Config) {
		t.Helper()
		check(t, handshake(t, server, taken))
		if handshake(t, server, refused) == nil {
			t.Fatal("a peer of another authority got through")
		}
	}
	wantOnly(ofOld, ofNext)
	check(t, os.WriteFile(filepath.Join(dir, KeyFile), []byte("half written"), 0o600))
	wantOnly(ofOld, ofNext)
	fill(t, dir, next, Name)
	wantOnly(ofNext, ofOld)
}

func TestAuthoritysCertificateForAnotherNameOpensNothing(t *testing.T) {
	authority := newAuthority(t)
	own, dir := load(t, fill(t, t.TempDir(), authority, Name)), fill(t, t.TempDir(), authority, "wiki.example.com")
	if _, err := Load(dir); err == nil || !strings.Contains(err.Error(), Name) {
		t.Errorf("loading it gave %v", err)
	}
	wiki, err := LoadPublic(dir)
	check(t, err)
	executor, err := Client(own.Authorities())
	check(t, err)
	check(t, handshake(t, own.Server(), executor))
	asWiki := executor.Clone()
	asWiki.Certificates = []tls.Certificate{wiki.current().pair}
	for name, err := range map[string]error{
		"as a client":           handshake(t, own.PeerServer(), asWiki),
		"as a peer's server":    handshake(t, wiki.Server(), own.PeerClient()),
		"as an executor's host": handshake(t, wiki.Server(), executor),
	} {
		if err == nil {
			t.Errorf("it was taken %s", name)
		}
	}
}

func TestAuthoritiesThatPodsGetHoldNoKey(t *testing.T) {
	if given := load(t, fill(t, t.TempDir(), newAuthority(t), Name)).Authorities(); bytes.Contains(given, []byte("KEY")) {
		t.Errorf("got %s", given)
	}
}
