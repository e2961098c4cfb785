package bucket

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"syscall"
	"time"
)

// maxSilence ends a transfer whose peer has stopped without hanging up.
const maxSilence = 5 * time.Minute

// Transport returns a transport for transfers: it changes no byte, and gives up on a silent peer.
func Transport() *http.Transport {
	dialer := net.Dialer{Timeout: 30 * time.Second}
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return impatientConn{conn}, nil
		},
		TLSClientConfig:     &tls.Config{},
		TLSHandshakeTimeout: 30 * time.Second,
		IdleConnTimeout:     time.Minute,
		MaxIdleConnsPerHost: 16,
		DisableCompression:  true,
	}
}

type impatientConn struct{ net.Conn }

func (c impatientConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(maxSilence)) // It fails only if Read will.
	return c.Conn.Read(p)
}

func (c impatientConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(maxSilence)) // It fails only if Write will.
	return c.Conn.Write(p)
}

// Refusal is a server's answer other than success.
type Refusal struct {
	Status int
	Reason string
	// Absent says that the object is missing, rather than its bucket. The Refusal is then fs.ErrNotExist.
	Absent bool
}

var errFolder error = &Refusal{Status: http.StatusOK, Reason: "it is a folder", Absent: true}

func (r *Refusal) Error() string {
	return fmt.Sprintf("%s (HTTP %d)", r.Reason, r.Status)
}

// Is supports errors.Is.
func (r *Refusal) Is(target error) bool {
	return r.Absent && target == fs.ErrNotExist
}

// Passing reports whether what failed with err may succeed if it is tried again.
func Passing(err error) bool {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Status == http.StatusRequestTimeout || refusal.Status == http.StatusTooManyRequests ||
			refusal.Status >= http.StatusInternalServerError && refusal.Status != http.StatusNotImplemented
	}
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET)
}
