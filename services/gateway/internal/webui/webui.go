// Package webui owns the web UI's files, and the headers that they go out with. The UI is plain
// JavaScript modules that call the public HTTP/JSON API, so nothing here knows of workflows or users.
package webui

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"regexp"
	"strings"
	"time"
)

// Root is the path below which every view has its address.
const Root = "/ui/"

const assetRoot = Root + "assets/"

//go:embed assets
var embedded embed.FS

//go:embed index.html
var index []byte

// contentTypes stands in for package mime, which on Windows reads the registry.
var contentTypes = map[string]string{
	".css":   "text/css; charset=utf-8",
	".js":    "text/javascript; charset=utf-8",
	".mjs":   "text/javascript; charset=utf-8",
	".svg":   "image/svg+xml",
	".woff2": "font/woff2",
}

var importMap = regexp.MustCompile(`(?s)<script type="importmap">(.*?)</script>`)

type site struct {
	// version is a hash of the assets. It is part of their addresses, so a browser may keep them for good.
	version string
	page    []byte
	policy  string
}

// Handlers returns the handler of each of the UI's routes, by its pattern for an [http.ServeMux].
// They need no token, since they are the same for everyone.
func Handlers() (map[string]http.Handler, error) {
	version, err := hashAssets()
	if err != nil {
		return nil, fmt.Errorf("read the web UI: %w", err)
	}
	// A checkout on Windows may have other line endings, which a browser would hash as "\n".
	page := bytes.ReplaceAll(index, []byte("\r\n"), []byte("\n"))
	page = bytes.ReplaceAll(page, []byte("$ASSETS"), []byte(assetRoot+version))
	s := &site{version: version, page: page, policy: policy(importMap.FindSubmatch(page)[1])}
	return map[string]http.Handler{
		"GET /{$}":    http.RedirectHandler(Root, http.StatusFound),
		"GET " + Root: http.HandlerFunc(s.servePage),
		"GET " + assetRoot + "{version}/{file...}": http.HandlerFunc(s.serveAsset),
	}, nil
}

func hashAssets() (string, error) {
	hash := sha256.New()
	err := fs.WalkDir(embedded, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := embedded.ReadFile(name)
		fmt.Fprintf(hash, "%s %x\n", name, sha256.Sum256(content))
		return err
	})
	return fmt.Sprintf("%.6x", hash.Sum(nil)), err
}

// policy lets the page load our files and call our API, and nothing else. Its only inline script is
// the import map, and with no Trusted Types policy, no string can become markup.
func policy(inlineScript []byte) string {
	hash := sha256.Sum256(inlineScript)
	return strings.Join([]string{
		"default-src 'none'",
		"script-src 'self' 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'",
		"style-src 'self'", "img-src 'self'", "font-src 'self'", "connect-src 'self'",
		"base-uri 'none'", "form-action 'none'", "frame-ancestors 'none'",
		"require-trusted-types-for 'script'", "trusted-types 'none'",
	}, "; ")
}

func (s *site) servePage(w http.ResponseWriter, r *http.Request) {
	s.send(w, r, "text/html; charset=utf-8", "no-cache", s.page)
}

func (s *site) serveAsset(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("file")
	content, err := embedded.ReadFile("assets/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	caching := "public, max-age=31536000, immutable"
	if r.PathValue("version") != s.version {
		// The page came from a replica of another release.
		caching = "no-store"
	}
	s.send(w, r, cmp.Or(contentTypes[path.Ext(name)], "text/plain; charset=utf-8"), caching, content)
}

func (s *site) send(w http.ResponseWriter, r *http.Request, contentType, caching string, content []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Cache-Control", caching)
	w.Header().Set("Content-Security-Policy", s.policy)
	w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
	w.Header().Set("Referrer-Policy", "same-origin")
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}
