package redisstore

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"math"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/redis/rueidis"
)

// connectionTarget is a parsed URL. Errors about a URL never quote its values, because a password with an
// unescaped character can end up in any component.
type connectionTarget struct {
	mode   rueidis.ClientMode
	client rueidis.ClientOption
	tls    bool

	caFile, certFile, keyFile, serverName string
}

var errUnescapedPassword = errors.New("percent-encode any of / ? # @ % in the password")

func parseURL(raw string, s *storeSettings) (*connectionTarget, error) {
	scheme, rest, _ := strings.Cut(raw, "://")
	base, kind, _ := strings.Cut(scheme, "+")
	t := &connectionTarget{mode: rueidis.ClientMode(cmp.Or(kind, string(rueidis.ClientModeStandalone))), tls: base == "rediss"}
	if base != "redis" && !t.tls || scheme != base && kind != "sentinel" && kind != "cluster" {
		return nil, errors.New("the URL must start with redis://, redis+sentinel:// or redis+cluster://, or with rediss for TLS")
	}

	// net/url rejects some host lists, so the hosts are parsed separately.
	end := strings.IndexAny(rest+"/", "/?#")
	start := strings.LastIndex(rest[:end], "@") + 1
	parsed, err := url.Parse("redis://" + rest[:start] + "host" + rest[end:])
	if err != nil || strings.ContainsAny(rest[end:], "@#") {
		return nil, fmt.Errorf("the URL is malformed; %w", errUnescapedPassword)
	}
	t.client.Username = parsed.User.Username()
	t.client.Password, _ = parsed.User.Password()
	if err := t.setHosts(rest[start:end]); err != nil {
		return nil, err
	}
	if err := t.setPath(strings.Trim(parsed.Path, "/")); err != nil {
		return nil, err
	}
	if err := t.setParameters(parsed.RawQuery, s); err != nil {
		return nil, err
	}
	if t.mode == rueidis.ClientModeCluster && t.client.SelectDB != 0 {
		return nil, errors.New("a cluster has only database 0; use prefix to separate stores")
	}
	if err := s.validate(); err != nil {
		return nil, err
	}
	return t, t.configureClient(s)
}

// hostPattern is stricter than net/url, which accepts misplaced colons, brackets and quotes.
var hostPattern = regexp.MustCompile(`^([\w.-]+|\[[[:xdigit:]:.]+(%[\w.-]+)?\])(:\d*)?$`)

func (t *connectionTarget) setHosts(hosts string) error {
	defaultPort := "6379"
	if t.mode == rueidis.ClientModeSentinel {
		defaultPort = "26379"
	}
	for host := range strings.SplitSeq(hosts, ",") {
		parsed, err := url.Parse("redis://" + host)
		if err != nil || !hostPattern.MatchString(parsed.Host) {
			return errors.New("each host must be HOST or HOST:PORT, with an IPv6 address in brackets")
		}
		if port, err := strconv.ParseUint(cmp.Or(parsed.Port(), defaultPort), 10, 16); err != nil || port == 0 {
			return errors.New("each port must be 1-65535")
		}
		t.client.InitAddress = append(t.client.InitAddress, net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), defaultPort)))
	}
	if t.mode == rueidis.ClientModeStandalone && len(t.client.InitAddress) > 1 {
		return errors.New("the URL has several hosts; use redis+sentinel:// or redis+cluster://")
	}
	return nil
}

func (t *connectionTarget) setPath(path string) error {
	if t.mode == rueidis.ClientModeSentinel {
		if t.client.Sentinel.MasterSet, path, _ = strings.Cut(path, "/"); t.client.Sentinel.MasterSet == "" {
			return errors.New("the path must name the primary, as in redis+sentinel://HOST:PORT/NAME")
		}
	}
	if path != "" && newCountSetter(&t.client.SelectDB)(path) != nil {
		return errors.New("the path must end in a database number, or omit it")
	}
	return nil
}

func (t *connectionTarget) setParameters(query string, s *storeSettings) error {
	setters := map[string]func(string) error{
		"db":              newCountSetter(&t.client.SelectDB),
		"prefix":          newStringSetter(&s.prefix),
		"replicas":        newCountSetter(&s.requiredReplicas),
		"pool_size":       newCountSetter(&s.poolSize),
		"mirror":          newBudgetSetter(&s.mirror.Budget),
		"timeout":         newDurationSetter(&s.timeout),
		"dial_timeout":    newDurationSetter(&t.client.Dialer.Timeout),
		"tls_ca":          newStringSetter(&t.caFile),
		"tls_cert":        newStringSetter(&t.certFile),
		"tls_key":         newStringSetter(&t.keyFile),
		"tls_server_name": newStringSetter(&t.serverName),
	}
	if t.mode == rueidis.ClientModeSentinel {
		setters["sentinel_username"] = newStringSetter(&t.client.Sentinel.Username)
		setters["sentinel_password"] = newStringSetter(&t.client.Sentinel.Password)
	}
	values, err := url.ParseQuery(query)
	if err != nil {
		return errors.New("the query is malformed; percent-encode the parameter values")
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		set, known := setters[name]
		switch {
		case !known && values.Has("sentinel_password") && followsPassword(query, name):
			return errors.New("an unknown parameter follows sentinel_password; percent-encode any & in the password")
		case !known:
			return fmt.Errorf("unknown parameter %q; the valid parameters are %s", name, strings.Join(slices.Sorted(maps.Keys(setters)), ", "))
		case len(values[name]) > 1:
			return fmt.Errorf("%s is specified more than once", name)
		}
		if err := set(values.Get(name)); err != nil {
			return fmt.Errorf("%s %w", name, err)
		}
	}
	return nil
}

// followsPassword reports whether the parameter name could be the unescaped remainder of sentinel_password.
func followsPassword(query, name string) bool {
	_, password, _ := strings.Cut(query, "sentinel_password=")
	_, after, _ := strings.Cut(password, "&")
	later, _ := url.ParseQuery(after)
	return later.Has(name)
}

func newStringSetter(field *string) func(string) error {
	return func(value string) error {
		*field = value
		return nil
	}
}

func newCountSetter(field *int) func(string) error {
	return func(value string) (err error) {
		if *field, err = strconv.Atoi(value); err != nil || *field < 0 {
			return errors.New("must be a non-negative integer")
		}
		return nil
	}
}

func newDurationSetter(field *time.Duration) func(string) error {
	return func(value string) (err error) {
		if *field, err = time.ParseDuration(value); err != nil || *field <= 0 {
			return errors.New("must be a duration such as 5s")
		}
		return nil
	}
}

func newBudgetSetter(field *int64) func(string) error {
	return func(value string) error {
		if value == "off" {
			value = "0"
		}
		bytes, err := humanize.ParseBytes(value)
		if err != nil || bytes > math.MaxInt64 {
			return errors.New("must be off or a size such as 512MiB")
		}
		*field = int64(bytes)
		return nil
	}
}

// configureClient derives the remaining client options from s.
func (t *connectionTarget) configureClient(s *storeSettings) (err error) {
	c := &t.client
	if c.TLSConfig, err = t.buildTLSConfig(s.tls); err != nil {
		return err
	}
	c.ForceSingleClient = t.mode == rueidis.ClientModeStandalone
	c.DisableCache, c.DisableRetry, c.ClientName = true, true, "laurel"
	// Calls are already coalesced, so one pipelined connection with small buffers is sufficient.
	c.PipelineMultiplex, c.ReadBufferEachConn, c.WriteBufferEachConn = -1, 64<<10, 64<<10
	c.BlockingPoolSize, c.BlockingPoolMinSize, c.BlockingPoolCleanup = s.poolSize, maxPipelinesPerPrimary, time.Minute
	c.ConnWriteTimeout = s.timeout / 2
	c.Dialer.Timeout = cmp.Or(c.Dialer.Timeout, s.timeout/2)
	c.Sentinel.Dialer, c.Sentinel.TLSConfig = c.Dialer, c.TLSConfig
	// Refresh the topology periodically. A primary that was replaced during a partition keeps responding, so
	// no error would trigger a refresh.
	c.Sentinel.TopologyRefreshInterval, c.ClusterOption.ShardsRefreshInterval = time.Second, 2*time.Second
	c.ClusterOption.MaxMovedRedirections = 8
	return nil
}

func (t *connectionTarget) buildTLSConfig(base *tls.Config) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if base != nil {
		config = base.Clone()
	} else if !t.tls {
		if t.caFile+t.certFile+t.keyFile+t.serverName != "" {
			return nil, errors.New("tls_ parameters require TLS; use the rediss scheme")
		}
		return nil, nil
	}
	config.ServerName = cmp.Or(t.serverName, config.ServerName)
	if t.caFile != "" {
		pem, err := os.ReadFile(t.caFile)
		if err != nil {
			return nil, fmt.Errorf("tls_ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("tls_ca: %s contains no PEM certificate", t.caFile)
		}
	}
	if t.certFile != "" || t.keyFile != "" {
		pair, err := tls.LoadX509KeyPair(t.certFile, cmp.Or(t.keyFile, t.certFile))
		if err != nil {
			return nil, fmt.Errorf("tls_cert and tls_key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
