package rpctest

import (
	"net"
	"testing"
)

func TestReleaseFreesAPortWhoseSocketWasCopied(t *testing.T) {
	address := FreeAddress(t)
	probe, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	inherited, err := probe.(*net.TCPListener).File()
	if err != nil {
		t.Fatal(err)
	}
	defer inherited.Close()
	if err := release(probe.(*net.TCPListener)); err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	listener.Close()
}
