package resource

import (
	"net/http"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// renewalTime is how long a wait goes on with credentials that the cluster has stopped accepting. On a machine with
// no cluster, the pod-manager replaces the step's kubeconfig every minute.
const renewalTime = 3 * time.Minute

func kubeconfig() clientcmd.ClientConfig {
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil)
}

// signer is a transport that reads the kubeconfig again when its credentials are refused. It serves one request at a time.
type signer struct {
	server    string
	transport http.RoundTripper
	// refusedSince is zero if the last request's credentials were accepted.
	refusedSince time.Time
}

func (s *signer) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.transport.RoundTrip(request)
	switch {
	case err != nil:
	case response.StatusCode != http.StatusUnauthorized:
		s.refusedSince = time.Time{}
	default:
		if s.refusedSince.IsZero() {
			s.refusedSince = time.Now()
		}
		s.reload()
	}
	return response, err
}

// reload keeps the old credentials if it finds none for this server, as when the file is half written.
func (s *signer) reload() {
	config, err := kubeconfig().ClientConfig()
	if err != nil || config.Host != s.server {
		return
	}
	if transport, err := rest.TransportFor(config); err == nil {
		s.transport = transport
	}
}

func (s *signer) awaitsRenewal() bool { return time.Since(s.refusedSince) < renewalTime }
