package tunnel

import (
	"bytes"
	"crypto/rand"
	"io"
	"net"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rig returns a function that makes a connection through a tunnel, and returns both of its ends.
func rig(t *testing.T) (connect func() (near, far net.Conn), exit *Tunnel) {
	one, other := net.Pipe()
	entrance, exit := must(Entrance(one)), must(Exit(other))
	front, back := must(net.Listen("tcp", "127.0.0.1:0")), must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _, _, _, _ = front.Close(), back.Close(), entrance.Close(), exit.Close() })
	go func() { _ = entrance.Carry(front) }()
	go func() { _ = exit.Deliver(func() (net.Conn, error) { return net.Dial("tcp", back.Addr().String()) }) }()
	return func() (near, far net.Conn) {
		near, far = must(net.Dial("tcp", front.Addr().String())), must(back.Accept())
		t.Cleanup(func() { _, _ = near.Close(), far.Close() })
		return near, far
	}, exit
}

func TestAConnectionThatNobodyReadsHoldsUpNoOther(t *testing.T) {
	connect, _ := rig(t)
	stuck, unread := connect()
	large := make([]byte, 32<<20) // More than all the buffers on its way hold.
	_, _ = rand.Read(large)
	go func() {
		_, _ = stuck.Write(large)
		_ = stuck.Close()
	}()
	near, far := connect()
	go func() { _, _ = io.Copy(far, far) }()
	for range 1000 {
		must(near.Write([]byte("beat")))
		must(io.ReadFull(near, make([]byte, 4)))
	}
	if got := must(io.ReadAll(unread)); !bytes.Equal(got, large) {
		t.Errorf("%d bytes arrived, which differ from those that were sent", len(got))
	}
}

func TestAWriterLearnsThatItsReaderHasGone(t *testing.T) {
	connect, _ := rig(t)
	near, far := connect()
	_ = far.Close()
	if _, err := io.Copy(near, rand.Reader); err == nil {
		t.Error("the writes succeeded")
	}
}

func TestConnectionsEndWithTheTunnel(t *testing.T) {
	connect, exit := rig(t)
	near, far := connect()
	_ = exit.Close()
	for _, conn := range []net.Conn{near, far} {
		if n, err := conn.Read(make([]byte, 1)); err == nil {
			t.Errorf("read %d bytes", n)
		}
	}
}
