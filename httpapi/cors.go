package httpapi

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// normalizeOrigins validates origins and converts them to the form that browsers send in the Origin header.
func normalizeOrigins(origins []string) ([]string, error) {
	var normalized []string
	for _, origin := range origins {
		text := strings.ToLower(strings.TrimSuffix(origin, "/"))
		u, err := url.Parse(text)
		if text != "*" && (err != nil || u.Host == "" || strings.Contains(text, "*") || text != u.Scheme+"://"+u.Host) {
			return nil, fmt.Errorf("httpapi: %q is not an origin; use the form https://game.example, without a path, or * for all origins", origin)
		}
		if port := u.Port(); u.Scheme == "https" && port == "443" || u.Scheme == "http" && port == "80" {
			text = strings.TrimSuffix(text, ":"+port)
		}
		normalized = append(normalized, text)
	}
	return normalized, nil
}

// setCORSHeaders sets the CORS response headers if the request's origin is allowed, and reports whether the
// request is a preflight request from such an origin.
func (c *requestContext) setCORSHeaders() (isPreflight bool) {
	allowedOrigins := c.config.CORSOrigins
	if len(allowedOrigins) == 0 {
		return false
	}
	header, origin := c.writer.Header(), c.request.Header.Get("Origin")
	header.Add("Vary", "Origin")
	if origin == "" || !slices.Contains(allowedOrigins, origin) && !slices.Contains(allowedOrigins, "*") {
		return false
	}
	header.Set("Access-Control-Allow-Origin", origin)
	if c.request.Method != http.MethodOptions || c.request.Header.Get("Access-Control-Request-Method") == "" {
		header.Set("Access-Control-Expose-Headers", "Retry-After, Content-Disposition, ETag")
		return false
	}
	header.Set("Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE")
	header.Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Idempotency-Key, If-Match, Last-Event-ID")
	header.Set("Access-Control-Max-Age", "7200")
	return true
}
