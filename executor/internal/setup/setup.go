// Package setup does the part of the kubelet's work that the docker runtime cannot do through the engine's API.
// It sets a container's secret variables, prepares a pod's volumes, and holds a pod's namespaces.
package setup

import (
	"encoding/gob"
	"fmt"
	"os"
	"strings"

	"github.com/landfall-workflows/landfall/executor/startup"
)

// Load reads the file that startup.EnvSetup names, if it names one, and sets that file's variables.
func Load() (s startup.Setup, err error) {
	path := os.Getenv(startup.EnvSetup)
	if path == "" {
		return s, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return s, err
	}
	defer file.Close()
	if err := gob.NewDecoder(file).Decode(&s); err != nil {
		return s, fmt.Errorf("read %s: %w", path, err)
	}
	for _, variable := range s.Env {
		name, value, _ := strings.Cut(variable, "=")
		if err := os.Setenv(name, value); err != nil {
			return s, fmt.Errorf("env %q: %w", name, err)
		}
	}
	return s, os.Unsetenv(startup.EnvSetup)
}
