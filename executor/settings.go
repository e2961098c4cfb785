package executor

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/landfall-workflows/landfall/executor/internal/link"
	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

// settings is what the runtime told the executor.
type settings struct {
	collector link.Collector
	scratch   string
	kit       string
	claim     *executorv1.ClaimRequest
	shared    bool
	// keeper is nil unless this is an isolated container of the process runtime.
	keeper net.Conn
}

// takeSettings reads the executor's variables and removes them, leaving the command's environment.
func takeSettings() (settings, error) {
	for _, name := range []string{startup.EnvCollector, startup.EnvAttempt, startup.EnvContainer, startup.EnvToken} {
		if os.Getenv(name) == "" {
			return settings{}, fmt.Errorf("%s is not set: the executor is for Landfall's pod-manager to start", name)
		}
	}
	s := settings{
		collector: link.Collector{
			Address:     os.Getenv(startup.EnvCollector),
			IPs:         os.Getenv(startup.EnvCollectorIPs),
			NameServers: os.Getenv(startup.EnvNameServers),
			CA:          os.Getenv(startup.EnvCollectorCA),
		},
		scratch: cmp.Or(os.Getenv(startup.EnvScratch), defaultScratch),
		shared:  os.Getenv(startup.EnvSharedPod) != "",
		claim: &executorv1.ClaimRequest{
			AttemptId: os.Getenv(startup.EnvAttempt),
			Container: os.Getenv(startup.EnvContainer),
			Token:     os.Getenv(startup.EnvToken),
			Nonce:     []byte(rand.Text()),
		},
	}
	s.kit = cmp.Or(os.Getenv(startup.EnvToolsDir), filepath.Join(s.scratch, startup.ToolsDirName))
	var err error
	s.keeper, err = inheritKeeper()
	return s, cmp.Or(err, unsetOurs())
}

func unsetOurs() error {
	for _, name := range startup.Variables() {
		if err := os.Unsetenv(name); err != nil {
			return fmt.Errorf("unset %s: %w", name, err)
		}
	}
	return nil
}
