package httpapi

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/landfall-workflows/landfall/services/gateway/internal/signin"
)

// rejectCrossOrigin keeps other sites' pages away from the API, which on a laptop runs commands as the user. A
// page can have the browser call us directly, which shows in Origin, or can point its own name at
// 127.0.0.1, which shows in Host. Off loopback we do not know our own names, so any Host passes.
func rejectCrossOrigin(next http.Handler, loopback bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch origin := r.Header.Get("Origin"); {
		case loopback && !isLoopbackHost(r.Host):
			http.Error(w, fmt.Sprintf("the Host %q is refused: this server answers to localhost and loopback addresses only", r.Host), http.StatusForbidden)
		case origin != "" && !isOriginOf(origin, r.Host) && (loopback || !isSameOriginBehindProxy(origin, r)):
			http.Error(w, fmt.Sprintf("the Origin %q is refused: pages of other sites may not call this server", origin), http.StatusForbidden)
		case isEmbedded(r):
			http.Error(w, "pages of other sites may link to this server, but may not load from it", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// isSameOriginBehindProxy knows our own pages when a proxy has changed Host, or dropped its port. No page
// of another site can have a browser send either header.
func isSameOriginBehindProxy(origin string, r *http.Request) bool {
	return r.Header.Get("Sec-Fetch-Site") == "same-origin" || isOriginOf(origin, signin.PublicHost(r))
}

// isEmbedded finds the requests of another site's images, scripts and frames, which carry no Origin.
func isEmbedded(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	return (site == "cross-site" || site == "same-site") && r.Header.Get("Sec-Fetch-Dest") != "document"
}

func isLoopbackHost(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

func isOriginOf(origin, hostPort string) bool {
	parsed, err := url.Parse(origin)
	return err == nil && parsed.Host != "" && strings.EqualFold(parsed.Host, hostPort)
}
