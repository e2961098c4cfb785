package bucket

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"syscall"
)

// StatusError is a server's response other than success.
type StatusError struct {
	Status int
	Reason string
	// NotFound says that the object is missing, rather than its bucket. The StatusError is then fs.ErrNotExist.
	NotFound bool
}

var errFolder error = &StatusError{Status: http.StatusOK, Reason: "it is a folder", NotFound: true}

func (e *StatusError) Error() string {
	return fmt.Sprintf("%s (HTTP %d)", e.Reason, e.Status)
}

// Is supports errors.Is.
func (e *StatusError) Is(target error) bool {
	return e.NotFound && target == fs.ErrNotExist
}

// IsTransient reports whether what failed with err may succeed if it is tried again.
func IsTransient(err error) bool {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return status.Status == http.StatusRequestTimeout || status.Status == http.StatusTooManyRequests ||
			status.Status >= http.StatusInternalServerError && status.Status != http.StatusNotImplemented
	}
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET)
}

// IsNotFound reports whether a server has said that an object is missing. Unlike a test for
// fs.ErrNotExist, it is false for a missing local file, such as one with credentials.
func IsNotFound(err error) bool {
	status, ok := errors.AsType[*StatusError](err)
	return ok && status.NotFound
}

func ignoreNotFound(err error) error {
	if IsNotFound(err) {
		return nil
	}
	return err
}

// wrap adds to an error, if there is one, what was being done.
func wrap(verb, bucket, key string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s/%s: %w", verb, bucket, key, err)
}
