package grant

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The values of --allow.
const (
	Privileged  = "privileged"
	HostNetwork = "hostNetwork"
	hostPath    = "hostPath="
)

// Allowed is what a pod may have of this machine, beyond its own containers. A manifest that asks for such things
// was mostly written for a cluster's nodes, where a path such as /data holds nothing of the user's.
type Allowed struct {
	kinds []string
	// dirs are allowed with all that is in them. Of ownDirs, only what is in them is.
	dirs, ownDirs []string
}

// Allow reads the values of --allow. Paths below ownDirs and the temporary directory need none,
// since a manifest that names one was written for this machine.
func Allow(values []string, ownDirs ...string) (Allowed, error) {
	isRoot := func(dir string) bool { return dir == filepath.Dir(dir) }
	a := Allowed{ownDirs: slices.DeleteFunc(append([]string{os.TempDir()}, ownDirs...), isRoot)}
	for _, value := range values {
		switch dir, isPath := strings.CutPrefix(value, hostPath); {
		case isPath && (filepath.IsAbs(dir) || strings.HasPrefix(dir, "/")):
			a.dirs = append(a.dirs, dir)
		case value == Privileged, value == HostNetwork:
			a.kinds = append(a.kinds, value)
		default:
			return a, fmt.Errorf("--allow is %q, but must be %s, %s or %sDIR with an absolute path", value, Privileged, HostNetwork, hostPath)
		}
	}
	return a, nil
}

// Check says what to do about a field that needs Privileged or HostNetwork, unless that is allowed.
func (a Allowed) Check(field, kind string) error {
	if slices.Contains(a.kinds, kind) {
		return nil
	}
	return fmt.Errorf("%s would give the step power over this machine: if you mean that, start Landfall with --allow %s", field, kind)
}

// HostPath is the same for the path of a hostPath volume.
func (a Allowed) HostPath(path string) error {
	holds := func(dir string) bool {
		below, err := filepath.Rel(dir, path)
		return err == nil && filepath.IsLocal(below)
	}
	holdsBelow := func(dir string) bool { return holds(dir) && filepath.Clean(dir) != filepath.Clean(path) }
	if slices.ContainsFunc(a.dirs, holds) || slices.ContainsFunc(a.ownDirs, holdsBelow) {
		return nil
	}
	return fmt.Errorf("hostPath %s would be this machine's own, and not a cluster node's: if you mean that, start Landfall with --allow %s%[1]s", path, hostPath)
}
