package startup

import "strings"

// The variables with which a workflow pauses a container, as in Argo. Only the value "true" does.
const (
	EnvPauseBefore = "ARGO_DEBUG_PAUSE_BEFORE"
	EnvPauseAfter  = "ARGO_DEBUG_PAUSE_AFTER"
	// ArgoDir has the marker files that end a pause, as ctr/CONTAINER/before and ctr/CONTAINER/after.
	ArgoDir = "/var/run/argo"
)

// The variables from which a paused executor works out how a user can release it.
const (
	// EnvExec starts a command line that runs a program in this container, such as "docker exec NAME".
	EnvExec = "LANDFALL_EXEC"
	// EnvHostScratch is the scratch directory as the machine's user sees it. It is set where steps are
	// processes, which would all share one ArgoDir.
	EnvHostScratch = "LANDFALL_HOST_SCRATCH"
)

// TouchCommand takes a path, and creates that file. It is for images that have no program to do so.
const TouchCommand = "touch"

// What a debugger's shell finds in a container.
const (
	// RerunName is the program that runs the container's own command.
	RerunName = "rerun"
	// ShellDir, if it exists, has a shell and its tools from another image.
	ShellDir = SharedDir + "-shell"
)

// ShellLine gives words as a POSIX shell has to be told them.
func ShellLine(words ...string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:@,+"
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; word == "" || strings.Trim(word, plain) != "" {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
