package grant

import (
	"crypto/x509"
	"encoding/pem"

	"golang.org/x/time/rate"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/landfall-workflows/landfall/pkg/platform/kubetoken"
)

// pluginRuns spaces out the runs of a plugin whose token has not expired. Like client-go's cache of tokens, it is the process's.
var pluginRuns = rate.Sometimes{Interval: renewEvery / 2}

// embedCredentials puts in the config's one user what its token file or its plugin gives now. A step can
// reach neither, and a plugin needs the user's programs, files and variables.
func embedCredentials(config *clientcmdapi.Config) error {
	user := config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo]
	if user == nil || user.Exec == nil && user.TokenFile == "" {
		return nil
	}
	if user.Exec != nil && user.Exec.InteractiveMode == clientcmdapi.IfAvailableExecInteractiveMode {
		user.Exec.InteractiveMode = clientcmdapi.NeverExecInteractiveMode
	}
	settings, err := clientcmd.NewDefaultClientConfig(*config, nil).ClientConfig()
	if err != nil {
		return err
	}
	connection, err := settings.TransportConfig()
	if err != nil {
		return err
	}
	if pluginRuns.Do(func() { err = kubetoken.Refresh(settings) }); err != nil {
		return err
	}
	if user.Token, err = kubetoken.Of(settings); err != nil {
		return err
	}
	user.Exec, user.TokenFile = nil, ""
	if connection.TLS.GetCertHolder == nil {
		return nil
	}
	certificate, err := connection.TLS.GetCertHolder.GetCert()
	if err != nil || certificate == nil {
		return err
	}
	for _, der := range certificate.Certificate {
		user.ClientCertificateData = append(user.ClientCertificateData, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...)
	}
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	user.ClientKeyData = pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
	return err
}
