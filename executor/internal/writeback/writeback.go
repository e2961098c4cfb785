// Package writeback applies to the host what a step of the process runtime did in a directory
// that it saw through a private one.
//
// The private directory starts with a placeholder for each of the real directory's entries, on which that
// entry is mounted, so changes inside those need no help. What is left to do is what happened to the
// names: a missing placeholder is a deletion, one in another place is a move, and the rest is new.
//
// The supervisor does the work, since the executor sees only the private directories. The executor asks for it
// before it reports, so that the next step finds the files.
package writeback

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
)

// Result is the result of a write-back.
type Result struct {
	// Changed says that the private directories no longer match the real ones, and are of no further use.
	Changed bool
	// Notes tell the user of what could not be done as the step did it.
	Notes []string
	// Failure is the first error that lost something which the step could have written directly.
	Failure string
}

// Inherit takes over the executor's end of a connection to a Server, so that no command inherits it.
// It returns nil if it is given no descriptor's number.
func Inherit(descriptor string) (net.Conn, error) {
	fd, err := strconv.ParseUint(descriptor, 10, 16)
	if err != nil {
		return nil, nil //nolint:nilerr // The container is not isolated.
	}
	inherited := os.NewFile(uintptr(fd), "supervisor")
	defer inherited.Close()
	return net.FileConn(inherited)
}

// Request asks for a write-back, and waits until it is done.
func Request(conn io.ReadWriter) (result Result) {
	_, err := conn.Write([]byte{0})
	if err == nil {
		err = json.NewDecoder(conn).Decode(&result)
	}
	if err != nil {
		return Result{Changed: true, Failure: fmt.Sprintf("the files beside its declared paths may be lost, since its supervisor has gone: %v", err)}
	}
	return result
}
