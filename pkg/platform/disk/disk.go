// Package disk says how much room a file system has, and which errors come of its having none.
package disk

import "errors"

// ErrFull is wrapped by the refusals that come before a write is even tried.
var ErrFull = errors.New("the disk is full")

// Space is a file system's, in bytes. The zero value stands for one that does not tell.
type Space struct{ Free, Total int64 }

// Lacks reports whether less than so many bytes are known to be free.
func (s Space) Lacks(bytes int64) bool { return s.Total > 0 && s.Free < bytes }
