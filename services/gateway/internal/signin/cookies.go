package signin

import (
	"net/http"
	"strconv"
	"strings"
)

// Browsers drop a cookie of over 4,096 bytes, and an ID token with many groups is longer. Together
// these hold the longest token that the gateway takes.
const cookieSize, maxCookies = 3800, 5

// FromCookies gives a request of our own pages the token that the browser keeps.
func FromCookies(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if token := storedToken(r); token != "" && r.Header.Get("Authorization") == "" && isFirstParty(r) {
			r = r.Clone(r.Context())
			r.Header.Set("Authorization", "Bearer "+token)
			// A shared cache before us would not know that the reply is one user's.
			w.Header().Set("Cache-Control", "no-store")
		}
		next.ServeHTTP(w, r)
	})
}

// isFirstParty reports whether our own page, or the user, made a request. SameSite alone would also let
// in the pages of a sibling host or another port.
func isFirstParty(r *http.Request) bool {
	switch r.Header.Get("Sec-Fetch-Site") {
	case "same-origin":
		return true
	case "none", "": // Over plain HTTP a browser may not say, but then names the Origin of a change, which the gateway has checked.
		return r.Method == http.MethodGet || r.Header.Get("Origin") != ""
	default:
		return false
	}
}

func storedToken(r *http.Request) string {
	var token strings.Builder
	for i := range maxCookies {
		if part, err := r.Cookie(tokenCookie(r, i).Name); err == nil {
			token.WriteString(part.Value)
		}
	}
	return token.String()
}

// storeToken replaces the browser's token, until the browser is closed. It clears every part that it
// does not need, since a request from the issuer's page does not show which there are.
func storeToken(w http.ResponseWriter, r *http.Request, token string) {
	w.Header().Set("Cache-Control", "no-store")
	for i := range maxCookies {
		part, size := tokenCookie(r, i), min(len(token), cookieSize)
		if part.Value, token = token[:size], token[size:]; size == 0 {
			part.MaxAge = -1
		}
		http.SetCookie(w, part)
	}
}

func tokenCookie(r *http.Request, part int) *http.Cookie {
	return newCookie(r, "landfall-token-"+strconv.Itoa(part), http.SameSiteStrictMode)
}

func newCookie(r *http.Request, name string, sameSite http.SameSite) *http.Cookie {
	cookie := &http.Cookie{Name: name, Path: "/", HttpOnly: true, SameSite: sameSite, Secure: overTLS(r)}
	if cookie.Secure {
		cookie.Name = "__Host-" + name // which no sibling host can set
	}
	return cookie
}

// overTLS trusts a proxy's header, since a caller who forges it affects only their own cookies.
func overTLS(r *http.Request) bool {
	return r.TLS != nil || strings.HasPrefix(r.Header.Get("X-Forwarded-Proto"), "https")
}

func invalidInCookie(c rune) bool { return c <= ' ' || c > '~' || strings.ContainsRune(`";,\`, c) }
