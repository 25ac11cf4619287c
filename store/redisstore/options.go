package redisstore

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/redis/rueidis"

	"github.com/laurel/laurel/internal/mirror"
)

// autoReplicas waits for every replica that is in sync.
const autoReplicas = -1

type storeSettings struct {
	prefix               string
	timeout, gracePeriod time.Duration
	requiredReplicas     int
	poolSize             int
	logger               *slog.Logger
	tls                  *tls.Config
	sentinels            *rueidis.ClientOption
	replicaClient        rueidis.Client
	// mirror.Budget is 0 if the mirror is disabled.
	mirror mirror.Config
	// optionErr records an invalid option value that the other fields cannot represent.
	optionErr error
}

// An Option changes a setting of Open or New. A parameter in the URL overrides it.
type Option func(*storeSettings)

// WithPrefix sets the prefix of every key. The default is "laurel:".
func WithPrefix(prefix string) Option { return func(s *storeSettings) { s.prefix = prefix } }

// WithTimeout sets how long a call is retried. The default is 5 s.
func WithTimeout(timeout time.Duration) Option { return func(s *storeSettings) { s.timeout = timeout } }

// WithReplicas makes every commit wait for n replicas; 0 disables waiting. By default a commit waits for every
// replica that is in sync, and proceeds without one that has not confirmed for 10 s.
func WithReplicas(n int) Option {
	return func(s *storeSettings) {
		if s.requiredReplicas = n; n < 0 {
			s.optionErr = fmt.Errorf("replicas is %d; specify 0 or more", n)
		}
	}
}

// WithPoolSize sets the maximum number of connections to one server for commits and for blocking reads of the
// change log. Blocking reads use at most half. The default is 64. With New, n must not exceed the client's
// BlockingPoolSize.
func WithPoolSize(n int) Option { return func(s *storeSettings) { s.poolSize = n } }

// WithMirror sets the memory limit in bytes for the mirror of frequently read rankings; 0 disables the mirror.
// The default is 256 MiB.
func WithMirror(budget int64) Option { return func(s *storeSettings) { s.mirror.Budget = budget } }

// WithLogger sets the logger for warnings. The default is slog.Default().
func WithLogger(logger *slog.Logger) Option { return func(s *storeSettings) { s.logger = logger } }

// WithTLS makes Open use TLS with config, regardless of the URL's scheme.
func WithTLS(config *tls.Config) Option { return func(s *storeSettings) { s.tls = config } }

// WithSentinels passes New the option with which a Sentinel client was created. The store queries the
// Sentinels directly before it acknowledges a write without a replica.
func WithSentinels(option rueidis.ClientOption) Option {
	return func(s *storeSettings) { s.sentinels = &option }
}

// WithReplicaClient passes New a client with ReplicaOnly set, for reads that allow a replica. The store does
// not close the client.
func WithReplicaClient(client rueidis.Client) Option {
	return func(s *storeSettings) { s.replicaClient = client }
}

func newSettings(options []Option) storeSettings {
	s := storeSettings{prefix: "laurel:", timeout: 5 * time.Second, gracePeriod: replicaGracePeriod, requiredReplicas: autoReplicas, poolSize: 64}
	s.mirror.Budget = mirror.DefaultBudget
	for _, option := range options {
		option(&s)
	}
	if s.logger == nil {
		s.logger = slog.Default()
	}
	return s
}

func (s *storeSettings) validate() error {
	switch {
	case strings.ContainsAny(s.prefix, "{}"):
		return errors.New("prefix contains a brace, which Redis Cluster parses as a hash tag; remove it")
	case s.timeout < 100*time.Millisecond || s.timeout > time.Hour:
		return fmt.Errorf("timeout is %v; specify a duration between 100ms and 1h", s.timeout)
	case s.poolSize < 2:
		return fmt.Errorf("pool_size is %d; specify 2 or more", s.poolSize)
	case s.mirror.Budget != 0 && s.mirror.Budget < 1<<20:
		return fmt.Errorf("mirror is %d bytes; specify 1MiB or more, or off", s.mirror.Budget)
	}
	return s.optionErr
}
