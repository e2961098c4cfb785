// Package version tells which build of Landfall is running.
package version

import (
	"runtime/debug"
	"sync"
)

// Development is the version of a build that carries none.
const Development = "dev"

// release is set by the linker: -X github.com/landfall-workflows/landfall/pkg/platform/version.release=v1.2.3
var release string

// String returns the release's version, else the one that Go recorded for the module, else [Development].
func String() string { return lookUp() }

var lookUp = sync.OnceValue(func() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return Development
})

// Commit describes the commit that Go recorded for this build. It is empty if there is none.
func Commit() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return ""
	}
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	if settings["vcs.revision"] == "" {
		return ""
	}
	commit := settings["vcs.revision"] + " of " + settings["vcs.time"]
	if settings["vcs.modified"] == "true" {
		commit += ", with changes"
	}
	return commit
}
