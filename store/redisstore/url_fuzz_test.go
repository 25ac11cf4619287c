package redisstore

import (
	"net"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzURL checks that any input is either rejected or yields hosts with ports, and that a correctly escaped
// password is preserved and appears in no error.
func FuzzURL(f *testing.F) {
	f.Add("redis", "p/w@", "cache:6379/3?timeout=1m")
	f.Add("rediss+cluster", "", "a:1,[::1],c?prefix=x:&mirror=512MiB")
	f.Add("redis+sentinel", "%", "a,b:2/main/4?sentinel_password=p&replicas=1")
	f.Add("redis", "", "00]")
	f.Fuzz(func(t *testing.T, scheme, password, rest string) {
		raw := scheme + "://" + rest
		// These parameters name files to read.
		if decoded, _ := url.QueryUnescape(raw); strings.Contains(raw+decoded, "tls_") || decoded == "" && strings.Contains(raw, "?") {
			t.Skip()
		}
		s := newSettings(nil)
		anonymous, anonymousErr := parseURL(raw, &s)
		if anonymousErr == nil {
			for _, address := range anonymous.client.InitAddress {
				host, port, err := net.SplitHostPort(address)
				require.NoError(t, err, raw)
				require.NotEmpty(t, host, raw)
				require.NotEmpty(t, port, raw)
			}
		}
		if strings.Contains(rest, "@") || strings.Contains(scheme, ":") {
			return
		}
		s = newSettings(nil)
		target, err := parseURL(scheme+"://"+url.UserPassword("ada", password).String()+"@"+rest, &s)
		if anonymousErr != nil {
			require.EqualError(t, err, anonymousErr.Error(), "URL %q, password %q", raw, password)
			return
		}
		require.NoError(t, err, "URL %q, password %q", raw, password)
		require.Equal(t, password, target.client.Password)
	})
}
