package link

import (
	"encoding/base64"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/landfall-workflows/landfall/pkg/platform/trust"
)

// Collector holds the values of handoff's EnvCollector, EnvCollectorIPs, EnvNameServers and EnvCollectorCA.
type Collector struct{ Address, IPs, NameServers, CA string }

func (c Collector) transport() (credentials.TransportCredentials, error) {
	if c.CA == "" {
		return insecure.NewCredentials(), nil
	}
	authorities, err := base64.StdEncoding.DecodeString(c.CA)
	if err != nil {
		return nil, err
	}
	config, err := trust.Client(authorities)
	return credentials.NewTLS(config), err
}
