package rpctest

import (
	"errors"
	"net"
	"syscall"
)

// release frees the listener's port at once. Close alone does not, while a child that was forked
// meanwhile has a copy of the socket, and package os forks once without taking [syscall.ForkLock].
func release(listener *net.TCPListener) error {
	defer listener.Close()
	socket, err := listener.SyscallConn()
	if err != nil {
		return err
	}
	var shutdownErr error
	err = socket.Control(func(fd uintptr) { shutdownErr = syscall.Shutdown(int(fd), syscall.SHUT_RDWR) })
	return errors.Join(err, shutdownErr)
}
