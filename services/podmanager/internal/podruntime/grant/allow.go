package grant

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// The values of --allow.
const (
	Privileged  = "privileged"
	HostNetwork = "hostNetwork"
	hostPath    = "hostPath="
	volume      = "volume="
)

// Allowed is what a pod may have of this machine, beyond its own containers. A manifest that asks for such things
// was mostly written for a cluster, where the path /tmp/data or the claim "data" holds nothing of the user's.
type Allowed struct {
	values []string
}

// Allow reads the values of --allow.
func Allow(values []string) (Allowed, error) {
	for _, value := range values {
		dir, isPath := strings.CutPrefix(value, hostPath)
		isVolume := strings.HasPrefix(value, volume) && value != volume
		if isValid := isPath && isAbsolute(dir) || isVolume || value == Privileged || value == HostNetwork; !isValid {
			return Allowed{}, fmt.Errorf("--allow is %q, but must be %s, %s, %sNAME or %sDIR with an absolute path", value, Privileged, HostNetwork, volume, hostPath)
		}
	}
	return Allowed{values}, nil
}

// isAbsolute takes a Linux path on Windows too, since the engine's machine runs Linux.
func isAbsolute(path string) bool { return filepath.IsAbs(path) || strings.HasPrefix(path, "/") }

// Check says what to do about a field that needs Privileged or HostNetwork, unless that is allowed.
func (a Allowed) Check(field, kind string) error {
	if slices.Contains(a.values, kind) {
		return nil
	}
	return fmt.Errorf("%s would give the step power over this machine: if you mean that, start Landfall with --allow %s", field, kind)
}

// Volume is the same for a claim that names one of the user's volumes in a container engine.
func (a Allowed) Volume(name string) error {
	if slices.Contains(a.values, volume+name) {
		return nil
	}
	return fmt.Errorf("the volume claim %q would be your own volume of that name, and not a cluster's: if you mean that, start Landfall with --allow %s%s", name, volume, name)
}

// HostPath is the same for the path of a hostPath volume.
func (a Allowed) HostPath(path string) error {
	holds := func(value string) bool {
		dir, isPath := strings.CutPrefix(value, hostPath)
		below, err := filepath.Rel(dir, path)
		return isPath && err == nil && filepath.IsLocal(below)
	}
	switch {
	case slices.ContainsFunc(a.values, holds):
		return nil
	case !isAbsolute(filepath.ToSlash(path)):
		return fmt.Errorf("hostPath %q is not an absolute path", path)
	}
	return fmt.Errorf("hostPath %s would be this machine's own, and not a cluster node's: if you mean that, start Landfall with --allow %s%[1]s", path, hostPath)
}
