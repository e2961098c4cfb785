package database

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	connectTimeout = 5 * time.Second
	// searchPause is the time between the starts of two tries. They overlap, so a frozen host delays no other.
	searchPause = 500 * time.Millisecond
)

var (
	// ErrReadOnly says that a server answers, and refuses writes.
	ErrReadOnly = errors.New("the server is read-only, as a standby is")
	// ErrNoServer says that each host of the URL is away or read-only.
	ErrNoServer = errors.New("no PostgreSQL server takes writes")

	errNoSearchPath  = errors.New("the search_path is empty, as pg_dump leaves it on a pooler's connection")
	errOtherServer   = errors.New("the server has been restarted or replaced")
	errStatementMode = errors.New("the pooler is in statement mode, which allows no transactions: set its pool_mode to transaction")
)

// server is a PostgreSQL that took writes when it was found.
type server struct {
	// host is its place among the hosts of the URL.
	host int
	// startTime is pg_postmaster_start_time, in microseconds.
	startTime int64
	poolMode  poolMode
}

// awaitServer is the search at a process's start. It gives up at once on errors that waiting cannot fix.
func awaitServer(ctx context.Context, hosts []*pgxpool.Config, startTimeout time.Duration) (server, error) {
	deadline, logged := time.Now().Add(startTimeout), false
	return search(ctx, hosts, 0, func(failures []error) bool {
		keepTrying := time.Now().Before(deadline) && slices.ContainsFunc(failures, isTemporary)
		if keepTrying && !logged {
			logged = true
			slog.WarnContext(ctx, "waiting for PostgreSQL", "for", startTimeout.String(), "error", errors.Join(failures...))
		}
		return keepTrying
	})
}

// search tries one host after another until one takes writes. Once all have failed, it calls keepTrying
// after each failure, with every host's latest error.
func search(ctx context.Context, hosts []*pgxpool.Config, first int, keepTrying func(failures []error) bool) (server, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type outcome struct {
		server server
		err    error
	}
	outcomes, failures := make(chan outcome), make([]error, len(hosts))
	for next, due := first, time.After(0); ; {
		select {
		case <-ctx.Done():
			return server{}, ctx.Err()
		case <-due:
			go func(host int) {
				found, err := probe(ctx, hosts[host].ConnConfig)
				found.host = host
				select {
				case outcomes <- outcome{found, err}:
				case <-ctx.Done():
				}
			}(next)
			next, due = (next+1)%len(hosts), time.After(searchPause)
		case tried := <-outcomes:
			if tried.err == nil {
				return tried.server, nil
			}
			if failures[tried.server.host] = tried.err; !slices.Contains(failures, nil) && !keepTrying(failures) {
				return server{}, errors.Join(failures...)
			}
		}
	}
}

func probe(ctx context.Context, config *pgx.ConnConfig) (server, error) {
	conn, err := pgx.ConnectConfig(ctx, neverCancelling(config))
	if err != nil {
		return server{}, err
	}
	defer conn.Close(ctx)
	ctx, cancel := context.WithTimeout(ctx, config.ConnectTimeout)
	defer cancel()
	found, err := queryBackend(ctx, conn.PgConn())
	if err != nil {
		return server{}, fmt.Errorf("%s: %w", addressOf(config), err)
	}
	return server{startTime: found.startTime, poolMode: detectPoolMode(ctx, config, conn, found.pid)}, nil
}

func addressOf(config *pgx.ConnConfig) string {
	return net.JoinHostPort(config.Host, fmt.Sprint(config.Port))
}

// isTemporary reports whether a failure to reach a server may end with no change to the URL.
func isTemporary(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		const startingOrStopping = "57P"
		// PgBouncer has one code for all of its own errors.
		return isFull(err) || strings.HasPrefix(refusal.Code, startingOrStopping) ||
			slices.ContainsFunc([]string{"server login", "server conn", "cannot connect", "_timeout", "shutting down"},
				func(words string) bool { return strings.Contains(refusal.Message, words) })
	}
	_, isNetwork := errors.AsType[net.Error](err)
	return isNetwork || isAny(err, ErrReadOnly, errNoSearchPath, io.EOF, io.ErrUnexpectedEOF, pgconn.ErrConnClosed)
}

func isAny(err error, targets ...error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}

// isFull reports whether a server or a pooler has no room for another connection.
func isFull(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (refusal.Code == tooManyConnections || strings.Contains(refusal.Message, "no more connections allowed"))
}
