package redisstore

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestParseURL_SetsClientOptionsAndSettings(t *testing.T) {
	for url, expected := range map[string]string{
		"redis://cache":                                                          "standalone [cache:6379] : db 0 tls false / : tls false laurel: -1 64 5s",
		"rediss://ada:p%2Fw@[::1]:7000/3":                                        "standalone [[::1]:7000] ada:p/w db 3 tls true / : tls true laurel: -1 64 5s",
		"rediss+cluster://:p@w@a:1,[::1],c":                                      "cluster [a:1 [::1]:6379 c:6379] :p@w db 0 tls true / : tls true laurel: -1 64 5s",
		"redis://cache?db=2&prefix=x:&replicas=0&pool_size=8&timeout=1m":         "standalone [cache:6379] : db 2 tls false / : tls false x: 0 8 1m0s",
		"rediss+sentinel://a,b:2/main/4?sentinel_username=u&sentinel_password=p": "sentinel [a:26379 b:2] : db 4 tls true /main u:p tls true laurel: -1 64 5s",
	} {
		s := newSettings(nil)
		target, err := parseURL(url, &s)
		require.NoError(t, err, url)
		c, sentinel := target.client, target.client.Sentinel
		actual := fmt.Sprintf("%s %v %s:%s db %d tls %t /%s %s:%s tls %t %s %d %d %v",
			target.mode, c.InitAddress, c.Username, c.Password, c.SelectDB, c.TLSConfig != nil,
			sentinel.MasterSet, sentinel.Username, sentinel.Password, sentinel.TLSConfig != nil,
			s.prefix, s.requiredReplicas, s.poolSize, s.timeout)
		require.Equal(t, expected, actual, url)
	}
}

func TestParseURL_SetsMirrorBudget(t *testing.T) {
	for parameters, expected := range map[string]int64{"": 256 << 20, "mirror=off": 0, "mirror=512MiB": 512 << 20, "mirror=1GB": 1e9} {
		s := newSettings(nil)
		_, err := parseURL("redis://a?"+parameters, &s)
		require.NoError(t, err, parameters)
		require.Equal(t, expected, s.mirror.Budget, parameters)
	}
}

func TestParseURL_RejectsInvalidURLWithoutRevealingPassword(t *testing.T) {
	for url, expected := range map[string]string{
		"http://:hunter2@a":                                     "must start with redis://",
		"redis+://:hunter2@a":                                   "must start with redis://",
		":hunter2@a":                                            "must start with redis://",
		"redis://:hunter2@":                                     "HOST or HOST:PORT",
		"redis://ada:hunter2":                                   "HOST or HOST:PORT",
		"redis://:hunter2@a,b":                                  "several hosts",
		"redis://:hunter2%@a":                                   "percent-encode",
		"redis://:hunter2/x@a":                                  "percent-encode",
		"redis://ada:1?hunter2@a":                               "percent-encode",
		"redis://:hunter2#@a":                                   "percent-encode",
		"redis://:hunter2@a/one":                                "database number",
		"redis://:hunter2@a?replica=1":                          `unknown parameter "replica"`,
		"redis://a?sentinel_password=hunter2":                   `unknown parameter "sentinel_password"`,
		"redis://:hunter2@a?replicas=-1":                        "replicas must be a non-negative integer",
		"redis://:hunter2@a?db=1&db=2":                          "db is specified more than once",
		"redis://:hunter2@a?timeout=5":                          "timeout must be a duration",
		"redis://:hunter2@a?timeout=1ms":                        "timeout is 1ms",
		"redis://:hunter2@a?mirror=yes":                         "mirror must be off or a size",
		"redis://:hunter2@a?mirror=512":                         "mirror is 512 bytes",
		"redis://:hunter2@a?pool_size=1":                        "pool_size is 1",
		"redis://:hunter2@a?prefix={x}":                         "prefix contains a brace",
		"redis://:hunter2@a?tls_ca=ca.pem":                      "use the rediss scheme",
		"rediss://:hunter2@a?tls_ca=missing.pem":                "tls_ca: open missing.pem",
		"rediss://:hunter2@a?tls_ca=url.go":                     "contains no PEM certificate",
		"rediss://:hunter2@a?tls_cert=url.go":                   "tls_cert and tls_key",
		"redis+cluster://:hunter2@a/1":                          "only database 0",
		"redis+sentinel://:hunter2@a":                           "must name the primary",
		"redis+sentinel://a/main?sentinel_password=x&hunter2":   "percent-encode any &",
		"redis+sentinel://a/main?sentinel_password=hunter2%":    "percent-encode",
		"redis+sentinel://a/main?sentinel_password=hunter2@":    "percent-encode",
		"redis+sentinel://a/main?x=1&sentinel_password=hunter2": `unknown parameter "x"`,
		"redis+sentinel://a/main?sentinel_password=x&hunter2=1": "percent-encode any &",
	} {
		s := newSettings(nil)
		_, err := parseURL(url, &s)
		require.ErrorContains(t, err, expected, url)
		require.NotContains(t, err.Error(), "hunter2", url)
	}
}

func TestParseURL_RejectsInvalidHost(t *testing.T) {
	for _, host := range []string{"00]", "a]:1", "a:1:2", "::1", "a<b", "a:0", "a:65536"} {
		s := newSettings(nil)
		_, err := parseURL("redis://"+host, &s)
		require.Error(t, err, host)
	}
}
