// Package mountns gives a container of the process runtime a mount namespace, in which it has its
// volumes and its declared paths to itself, and otherwise sees the host's files. Only Linux has those.
package mountns

// Process is how an executor is started. Enter changes its paths to those that the container sees.
type Process struct {
	Argv, Env    []string
	Dir, Scratch string
}
