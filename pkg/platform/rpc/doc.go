// Package rpc makes Landfall's gRPC servers and clients, so that all of them agree on sizes and timing.
//
// Either end notices a cut connection within 20 seconds, or with [ManyQuietClients] a server within 40.
// A client reconnects within a second of its server's return, spreads its calls over all replicas, and
// never uses a proxy from the environment.
package rpc

import "time"

// MaxMessageSize is the largest message, in bytes, that a client or server accepts.
const MaxMessageSize = 64 << 20

const (
	// pingAfter is how long a connection may be silent before it is probed. gRPC allows clients no less.
	pingAfter = 10 * time.Second
	// pingTimeout is how long a probe may go unanswered.
	pingTimeout = 10 * time.Second
)
