package harness

import (
	"fmt"
	"net"
	"os"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

// Listen opens a port in the engine's network. The engine reaches it at 127.0.0.1, and containers at their gateway.
func (e *Engine) Listen(t testing.TB) net.Listener {
	t.Helper()
	holder := e.script(t, "exec", "sh", "-c", "echo $$; exec cat")
	stdin, err := holder.StdinPipe()
	Check(t, err)
	stdout, err := holder.StdoutPipe()
	Check(t, err)
	Check(t, holder.Start())
	defer func() { _, _ = stdin.Close(), holder.Wait() }()
	var pid int
	_, err = fmt.Fscan(stdout, &pid)
	Check(t, err)
	network, err := os.Open(fmt.Sprintf("/proc/%d/ns/net", pid))
	Check(t, err)
	defer network.Close()

	var listener net.Listener
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // The thread then ends with the goroutine.
		err := unix.Setns(int(network.Fd()), unix.CLONE_NEWNET)
		if err == nil {
			listener, err = net.Listen("tcp4", ":0")
		}
		done <- err
	}()
	Check(t, <-done)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}
