package database

import (
	"cmp"
	"errors"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

var errUnescaped = errors.New("the URL's user or password has a character that must be percent-encoded: " +
	"write @ as %40, / as %2F, % as %25 and a space as %20, or give the password in PGPASSWORD")

// parseHosts gives each host of a URL a configuration of its own.
func parseHosts(address string) (hosts []*pgxpool.Config, _ error) {
	all, err := pgxpool.ParseConfig(address)
	if isMisread(address, err != nil) {
		return nil, errUnescaped
	} else if err != nil {
		return nil, err
	}
	// A host that may be tried with and without TLS is among the fallbacks twice.
	fallbacks := fallbacksOf(all)
	for from, to := 0, 1; from < len(fallbacks); from, to = to, to+1 {
		for to < len(fallbacks) && fallbacks[to].Host == fallbacks[from].Host && fallbacks[to].Port == fallbacks[from].Port {
			to++
		}
		host := all.Copy()
		// From the copy, since pgx finds a client certificate by the identity of its TLS configuration.
		config, own := host.ConnConfig, fallbacksOf(host)[from:to]
		config.Host, config.Port, config.TLSConfig, config.Fallbacks = own[0].Host, own[0].Port, own[0].TLSConfig, own[1:]
		config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
		config.ValidateConnect = nil // Whatever target_session_attrs says, only a primary will do.
		hosts = append(hosts, host)
	}
	return hosts, nil
}

func fallbacksOf(pool *pgxpool.Config) []*pgconn.FallbackConfig {
	config := pool.ConnConfig
	return append([]*pgconn.FallbackConfig{{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}}, config.Fallbacks...)
}

// isMisread reports whether part of a password would be taken for a host, a port or a database, and so
// be looked up and shown in errors. An @ in the parameters, as in user=me@example.com, is in order if the URL parses.
func isMisread(address string, unparsed bool) bool {
	_, rest, _ := strings.Cut(address, "://")
	if slash := strings.IndexByte(rest, '/'); slash >= 0 && !unparsed {
		path, _, _ := strings.Cut(rest[slash:], "?")
		rest = rest[:slash] + path
	}
	end := strings.LastIndexByte(rest, '@')
	if end < 0 || !strings.Contains(rest[:end], ":") {
		return false
	}
	_, err := url.PathUnescape(rest[:end])
	return strings.ContainsAny(rest[:end], "@/") || unparsed && (err != nil || strings.Contains(rest[:end], " "))
}
