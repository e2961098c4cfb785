package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/certificates"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/platform/trust"
)

// authorityFolder, in the data directory, keeps the CA that is made when there is no --tls-dir.
const authorityDir = "tls"

func (s *Server) issueCertificates(ctx context.Context) error {
	if s.options.TLSSecrets == "" {
		return nil
	}
	controller, err := certificates.New(s.options.TLSSecrets)
	if err == nil {
		s.identity, err = controller.Start(ctx)
	}
	if err != nil {
		return fmt.Errorf("--tls-secrets: %w", err)
	}
	s.workers = append(s.workers, controller.Run)
	return nil
}

// ownIdentity is the services' certificate. It is made only when a port or a peer needs it.
func (s *Server) ownIdentity() (_ *trust.Identity, err error) {
	switch {
	case s.identity != nil:
	case s.options.TLSDir != "":
		if s.identity, err = trust.Load(s.options.TLSDir); err != nil {
			err = fmt.Errorf("--tls-dir: %w", err)
		}
	case s.options.DataDir == "":
		err = errors.New("--tls-dir or --data-dir is needed, for the certificates by which services know each other")
	default:
		s.identity, err = trust.Generate(filepath.Join(s.options.DataDir, authorityDir), s.options.ownNames())
	}
	return s.identity, err
}

// ownNames are those by which clients may know this machine.
func (o Options) ownNames() []string {
	hostname, _ := os.Hostname() // With fewer names, the certificate still serves the services.
	addresses, _ := net.InterfaceAddrs()
	listenHost, _, _ := net.SplitHostPort(o.Listen)
	names := []string{"localhost", hostname, listenHost}
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok {
			names = append(names, network.IP.String())
		}
	}
	return names
}

func onLoopback(listener net.Listener) bool { return addressOf(listener).Addr().IsLoopback() }

// secure makes a listener speak TLS, unless it is on loopback. The identity is nil then.
func (s *Server) secure(listener net.Listener, protocol string) (net.Listener, *trust.Identity, error) {
	if onLoopback(listener) {
		return listener, nil, nil
	}
	identity, err := s.ownIdentity()
	if err != nil {
		return nil, nil, errors.Join(err, listener.Close())
	}
	return tls.NewListener(listener, identity.Server(protocol)), identity, nil
}

// gatewayTLS is nil if the gateway is to speak plain text.
func (s *Server) gatewayTLS(listener net.Listener) (_ *tls.Config, err error) {
	var identity *trust.Identity
	switch {
	case s.options.APITLSDir != "":
		if identity, err = trust.LoadPublic(s.options.APITLSDir); err != nil {
			return nil, fmt.Errorf("--api-tls-dir: %w", err)
		}
	case onLoopback(listener):
		return nil, nil
	default:
		if identity, err = s.ownIdentity(); err != nil {
			return nil, err
		}
	}
	return identity.Server("h2", "http/1.1"), nil
}

// checkExposure keeps an API that anyone may call off the network, unless that is asked for.
func (s *Server) checkExposure(listener net.Listener) error {
	switch {
	case onLoopback(listener), s.config.Authenticates():
	case s.options.InsecureNoAuth:
		slog.Warn("the API has no authentication: whoever reaches it can run commands", "address", listener.Addr().String())
	default:
		return usage.Errorf("--listen %s is not on loopback, and whoever reaches it could run commands: "+
			"set `auth` in the --config file, or accept that with --insecure-no-auth", s.options.Listen)
	}
	return nil
}
