// Package console serves Laurel's web console, and the embed page that shows a public board in an iframe or
// a stream overlay. Both are static assets that call the HTTP API from the browser.
package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"
)

//go:embed assets
var assets embed.FS

// Content-Security-Policy values. Avatars are the only cross-origin resource that they allow. Requiring
// Trusted Types while allowing no policy makes the browser reject every attempt to parse a string as markup.
// Only embedPolicy lets the page be framed.
const (
	embedPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' http: https:; " +
		"base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
	consolePolicy = embedPolicy + "; frame-src 'self'; frame-ancestors 'none'"
)

// mediaTypes is used instead of package mime, whose results depend on the host's MIME tables.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

// Mount serves the console at /, its assets under /console/ and public boards at /embed/{board}. It passes
// every other request unchanged to api, which is a Handler of package httpapi.
func Mount(api http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := resolveAssetName(r.URL.Path)
		if name == "" || r.Method != http.MethodGet && r.Method != http.MethodHead {
			api.ServeHTTP(w, r)
			return
		}
		content, err := assets.ReadFile("assets/" + name)
		if err != nil {
			api.ServeHTTP(w, r)
			return
		}
		header := w.Header()
		header.Set("Content-Security-Policy", consolePolicy)
		if name == "embed.html" {
			header.Set("Content-Security-Policy", embedPolicy)
		}
		header.Set("Content-Type", mediaTypes[path.Ext(name)])
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-cache")
		header.Set("ETag", getAssetsETag())
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	})
}

// resolveAssetName returns the name of the asset for urlPath, or "" if the console does not serve that path.
func resolveAssetName(urlPath string) string {
	if urlPath == "/" {
		return "index.html"
	}
	if board, ok := strings.CutPrefix(urlPath, "/embed/"); ok && board != "" && !strings.Contains(board, "/") {
		return "embed.html"
	}
	if name, ok := strings.CutPrefix(urlPath, "/console/"); ok && path.Ext(name) != ".html" {
		return name
	}
	return ""
}

// getAssetsETag returns the ETag that all assets share, since they change only with the binary.
var getAssetsETag = sync.OnceValue(func() string {
	hash := sha256.New()
	_ = fs.WalkDir(assets, ".", func(name string, _ fs.DirEntry, _ error) error {
		content, _ := assets.ReadFile(name) // empty for a directory
		fmt.Fprintf(hash, "%s %d %s", name, len(content), content)
		return nil
	})
	return fmt.Sprintf(`"%x"`, hash.Sum(nil)[:12])
})
