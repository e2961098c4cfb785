package rpctest_test

import (
	"net"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/platform/rpc/rpctest"
)

// By chance alone, 500 draws would repeat a port 998 times in 1,000.
func TestNoAddressIsGivenTwice(t *testing.T) {
	given := map[string]bool{}
	for range 500 {
		address := rpctest.FreeAddress(t)
		if given[address] {
			t.Fatalf("got %s twice", address)
		}
		given[address] = true
	}
}

func TestAnAddressCanBeBoundAtOnceWhileProcessesAreStarted(t *testing.T) {
	var starting sync.WaitGroup
	t.Cleanup(starting.Wait)
	starting.Go(func() {
		for t.Context().Err() == nil {
			_ = exec.CommandContext(t.Context(), os.Args[0], "-test.run=^$").Run() // Only the fork counts.
		}
	})
	for range 500 {
		listener, err := net.Listen("tcp", rpctest.FreeAddress(t))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { listener.Close() })
	}
}
