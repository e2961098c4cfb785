// Package proc owns a command's process tree: starting it, signalling it, waiting for it, reading
// its output, and killing what is left of it. On Unix the tree is a process group, and the package
// waits for every child of this process, so nothing else in the process may start one. On Windows it
// is a Job Object.
package proc

import "time"

// InterruptCommand is the executor's subcommand that calls Interrupt.
const InterruptCommand = "interrupt"

// killTimeout bounds the wait for processes that cannot be killed: those of another user, and
// those stuck in the kernel.
const killTimeout = 2 * time.Second
