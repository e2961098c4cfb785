package chaos

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/landfall-workflows/landfall/test/harness"
)

// proxy spreads TCP connections over its targets, as a Service does, and can cut them.
type proxy struct {
	address string
	targets []string
	closed  atomic.Bool

	mu   sync.Mutex
	open map[*net.TCPConn]bool
}

func startProxy(t testing.TB, targets ...string) *proxy {
	p := &proxy{address: harness.StableAddress(t), targets: targets, open: map[*net.TCPConn]bool{}}
	listener, err := net.Listen("tcp", p.address)
	harness.Check(t, err)
	t.Cleanup(func() {
		listener.Close()
		p.cut()
	})
	go func() {
		for first := 0; ; first++ {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go p.relay(conn.(*net.TCPConn), first)
		}
	}()
	return p
}

func (p *proxy) relay(caller *net.TCPConn, first int) {
	defer caller.Close()
	if p.closed.Load() {
		return
	}
	target := p.dial(first)
	if target == nil {
		return
	}
	defer target.Close()
	defer p.track(caller)()
	go func() {
		_, _ = io.Copy(target, caller) // Either end may break off.
		target.Close()
	}()
	_, _ = io.Copy(caller, target)
}

// dial returns nil if every target is down.
func (p *proxy) dial(first int) net.Conn {
	for i := range p.targets {
		if conn, err := net.Dial("tcp", p.targets[(first+i)%len(p.targets)]); err == nil {
			return conn
		}
	}
	return nil
}

func (p *proxy) track(conn *net.TCPConn) (forget func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open[conn] = true
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.open, conn)
	}
}

// refuse has new connections fail until resume is called.
func (p *proxy) refuse() (resume func()) {
	p.closed.Store(true)
	return func() { p.closed.Store(false) }
}

// cut resets every connection, with whatever is in flight, and returns how many there were.
func (p *proxy) cut() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	for conn := range p.open {
		_ = conn.SetLinger(0) // It may be closing already.
		conn.Close()
	}
	return len(p.open)
}
