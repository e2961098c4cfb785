//go:build !linux

package rpctest

import "net"

func release(listener *net.TCPListener) error { return listener.Close() }
