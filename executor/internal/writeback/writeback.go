// Package writeback carries over to the machine what a step of the process runtime did in a folder
// that it saw through a private one.
//
// The private folder starts with a placeholder for each of the real folder's entries, on which that
// entry is mounted, so changes inside those need no help. What is left to do is what happened to the
// names: a missing placeholder is a deletion, one in another place is a move, and the rest is new.
//
// The keeper does the work, since the executor sees only the step's view. The executor asks for it
// before it reports, so that the next step finds the files.
package writeback

import (
	"encoding/json"
	"fmt"
	"io"
)

// Result is how a write-back went.
type Result struct {
	// Changed says that the private folders no longer match the real ones, and are of no further use.
	Changed bool
	// Notes tell the user of what could not be done as the step did it.
	Notes []string
	// Failure is the first error that lost something which the step could have written directly.
	Failure string
}

// Serve answers each request that comes over a connection, until that is closed.
func Serve(conn io.ReadWriter, writeBack func() Result) {
	for request := make([]byte, 1); ; {
		if _, err := conn.Read(request); err != nil || json.NewEncoder(conn).Encode(writeBack()) != nil {
			return
		}
	}
}

// Request asks for a write-back, and waits until it is done.
func Request(conn io.ReadWriter) (result Result) {
	_, err := conn.Write([]byte{0})
	if err == nil {
		err = json.NewDecoder(conn).Decode(&result)
	}
	if err != nil {
		return Result{Changed: true, Failure: fmt.Sprintf("the files beside its declared paths may be lost, since its keeper has gone: %v", err)}
	}
	return result
}
