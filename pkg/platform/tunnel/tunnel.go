// Package tunnel carries many connections over one pair of pipes. Each connection has a window of its own, so one
// that is busy or stuck holds up no other.
package tunnel

import (
	"fmt"
	"io"
	"net"
	"time"

	"github.com/hashicorp/yamux"
)

// Tunnel is one end. It closes by itself when the pipes end.
type Tunnel struct{ session *yamux.Session }

// Entrance makes the end that [Tunnel.Carry] is called on. It waits out any silence, since the other end may only be suspended.
func Entrance(pipes io.ReadWriteCloser) (*Tunnel, error) {
	config := newConfig()
	config.EnableKeepAlive, config.StreamOpenTimeout = false, 0
	session, err := yamux.Client(pipes, config)
	return &Tunnel{session}, err
}

// Exit makes the end that [Tunnel.Deliver] is called on. It closes when the other end has stopped answering.
func Exit(pipes io.ReadWriteCloser) (*Tunnel, error) {
	session, err := yamux.Server(pipes, newConfig())
	return &Tunnel{session}, err
}

func newConfig() *yamux.Config {
	config := yamux.DefaultConfig()
	config.KeepAliveInterval, config.ConnectionWriteTimeout, config.LogOutput = 5*time.Second, 15*time.Second, io.Discard
	return config
}

// Ping returns once the other end has answered.
func (t *Tunnel) Ping() error {
	_, err := t.session.Ping()
	return err
}

// Closed is closed when the tunnel is.
func (t *Tunnel) Closed() <-chan struct{} { return t.session.CloseChan() }

// Close ends all connections, and closes the pipes.
func (t *Tunnel) Close() error { return t.session.Close() }

// Carry sends the listener's connections through the tunnel, until the listener is closed.
func (t *Tunnel) Carry(listener net.Listener) error { return forward(listener, t.session.Open) }

// Deliver joins each connection that comes through the tunnel to one that it dials, until the tunnel is closed.
func (t *Tunnel) Deliver(dial func() (net.Conn, error)) error { return forward(t.session, dial) }

func forward(listener net.Listener, dial func() (net.Conn, error)) error {
	for {
		accepted, err := listener.Accept()
		if err != nil {
			return fmt.Errorf("accept a connection: %w", err)
		}
		go func() {
			dialed, err := dial()
			if err != nil {
				_ = accepted.Close() // That is how its client learns of the failure.
				return
			}
			go pour(dialed, accepted)
			pour(accepted, dialed)
		}()
	}
}

// pour copies one direction. Closing a yamux stream only ends its writing, so what is still on its way must be read.
func pour(to, from net.Conn) {
	_, err := io.Copy(to, from)
	_ = to.Close()
	if err != nil {
		_ = from.Close()
		_, _ = io.Copy(io.Discard, from)
	}
}
