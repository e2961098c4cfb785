// Package rpctest gives tests addresses that nothing else will take.
package rpctest

import (
	"math/rand/v2"
	"net"
	"strconv"
	"testing"
)

// Ports come from below the range that the kernel hands out, so that no connection or listener gets one by chance.
const firstPort, portCount = 10000, 20000

// FreeAddress is a loopback address whose port is unused on every interface. It is the test's until that
// ends, whether or not anything listens there: a UDP socket of the same number tells other test processes so.
func FreeAddress(t testing.TB) string {
	t.Helper()
	for range 1000 {
		port := firstPort + rand.IntN(portCount)
		address := net.JoinHostPort("127.0.0.1", strconv.Itoa(port))
		marker, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		t.Cleanup(func() { marker.Close() })
		if isUnused(port) {
			return address
		}
	}
	t.Fatal("found no free port")
	return ""
}

func isUnused(port int) bool {
	probe, err := net.ListenTCP("tcp", &net.TCPAddr{Port: port})
	return err == nil && release(probe) == nil
}
