package startup

import (
	"runtime"
	"strings"
)

// LocalPath returns the place on this system that a path in a template names.
func LocalPath(path string) string {
	if runtime.GOOS == "windows" {
		return WindowsPath(path)
	}
	return path
}

// WindowsPath spells /x, \x and C:/x as C:\x. Windows itself would put the first two on the current
// drive, but the kubelet mounts them on C. Relative paths, shares and pipes keep their meaning.
func WindowsPath(path string) string {
	path = strings.ReplaceAll(path, "/", `\`)
	if strings.HasPrefix(path, `\`) && !strings.HasPrefix(path, `\\`) {
		return "C:" + path
	}
	return path
}

// EnvSandbox is set by the container runtime, for a Windows host process container, to the directory of its image.
const EnvSandbox = "CONTAINER_SANDBOX_MOUNT_POINT"
