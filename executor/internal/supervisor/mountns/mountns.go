// Package mountns gives a container of the process runtime a mount namespace, in which it has its
// volumes and its declared paths to itself. Otherwise it sees the host's files: after Enter as they
// are, and after Confine read-only. Only Linux has mount namespaces.
package mountns

import (
	"path/filepath"
	"slices"
	"strings"
)

// Process is how an executor is started. Enter and Confine change its paths to those that the container sees.
type Process struct {
	Argv, Env    []string
	Dir, Scratch string
}

// SetDefault sets a variable that the process does not have yet.
func (p *Process) SetDefault(name, value string) {
	if !slices.ContainsFunc(p.Env, func(variable string) bool { return strings.HasPrefix(variable, name+"=") }) {
		p.Env = append(p.Env, name+"="+value)
	}
}

// extendPath follows each directory in PATH with the place where the container finds the host's.
func (p *Process) extendPath(translate func(string) string) {
	for i, variable := range p.Env {
		list, isPath := strings.CutPrefix(variable, "PATH=")
		if !isPath {
			continue
		}
		var dirs []string
		for _, dir := range filepath.SplitList(list) {
			dirs = append(dirs, dir, translate(dir))
		}
		p.Env[i] = "PATH=" + strings.Join(slices.Compact(dirs), ":")
	}
}
