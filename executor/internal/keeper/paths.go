package keeper

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/executor/startup"
)

// within reports whether path is dir or lies under it.
func within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, dir+string(filepath.Separator))
}

// mounted reports whether one of the mounts holds path.
func mounted(path string, mounts []startup.Mount) bool {
	return slices.ContainsFunc(mounts, func(m startup.Mount) bool { return within(path, m.Target) })
}

// outermostFirst puts each mount before those inside it.
func outermostFirst(mounts []startup.Mount) []startup.Mount {
	return slices.SortedStableFunc(slices.Values(mounts), func(a, b startup.Mount) int { return cmp.Compare(a.Target, b.Target) })
}

// looseOutputs lists the outputs that would be written among this machine's own files.
func looseOutputs(c startup.Container) []string {
	return slices.DeleteFunc(slices.Clone(c.Outputs), func(path string) bool {
		return mounted(path, c.Mounts) || within(path, "/proc") || within(path, "/sys")
	})
}
