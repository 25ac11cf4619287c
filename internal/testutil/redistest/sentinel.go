package redistest

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/redis/rueidis"

	"github.com/laurel/laurel/internal/testutil"
)

// SentinelName is the name under which the Sentinels monitor their primary.
const SentinelName = "boards"

// SentinelSet is a primary, its replica and three Sentinels. The fields do not track failovers.
type SentinelSet struct {
	Primary, Replica *Server
	Sentinels        []*Server
	// Proxy carries all traffic to Primary. Its PartitionServers method isolates Primary from the replica and
	// the Sentinels.
	Proxy *Proxy
}

// StartSentinelSet starts a set with a failover timeout of one minute, so that an overloaded machine does not trigger
// a failover. See SetFailoverTimeout.
func StartSentinelSet(tb testing.TB) *SentinelSet {
	tb.Helper()
	set := &SentinelSet{Primary: StartSingle(tb)}
	set.Proxy = StartProxy(tb, set.Primary.Addr)
	set.Primary.MustRun("CONFIG", "SET", "replica-announce-port", parsePort(set.Proxy.Addr))
	set.Replica = StartReplica(tb, set.Proxy.Addr)
	for range 3 {
		set.Sentinels = append(set.Sentinels, StartSentinel(tb, set.Proxy.Addr))
	}
	for _, sentinel := range set.Sentinels {
		testutil.WaitUntil(tb, "the Sentinels have discovered each other and the replica", func() bool {
			primary, _ := sentinel.MustRun("SENTINEL", "MASTER", SentinelName).AsStrMap()
			return primary["num-other-sentinels"] == "2" && primary["num-slaves"] == "1"
		})
	}
	return set
}

// AddReplica starts a second replica, and waits until every Sentinel has queried both.
func (s *SentinelSet) AddReplica() *Server {
	tb := s.Primary.tb
	tb.Helper()
	replica := StartReplica(tb, s.Proxy.Addr)
	for _, sentinel := range s.Sentinels {
		testutil.WaitUntil(tb, "the Sentinel has queried both replicas", func() bool {
			replicas, _ := sentinel.MustRun("SENTINEL", "REPLICAS", SentinelName).ToArray()
			return len(replicas) == 2 && !slices.ContainsFunc(replicas, func(entry rueidis.RedisMessage) bool {
				fields, _ := entry.AsStrMap()
				return fields["runid"] == ""
			})
		})
	}
	return replica
}

// StartSentinel starts one Sentinel that monitors the address primary. config is as for StartProcess.
func StartSentinel(tb testing.TB, primary string, config ...string) *Server {
	tb.Helper()
	process, err := startWithFlags([]string{"--sentinel"}, append([]string{
		"sentinel monitor " + SentinelName + " 127.0.0.1 " + parsePort(primary) + " 2",
		"sentinel down-after-milliseconds " + SentinelName + " 60000",
		"sentinel failover-timeout " + SentinelName + " 3000",
	}, config...))
	sentinel := newTestServer(tb, process, err)
	sentinel.MustRun("SENTINEL", "DEBUG", "publish-period", "200", "info-period", "1000", "tilt-period", "2000")
	return sentinel
}

// URL returns the set's redis+sentinel:// URL.
func (s *SentinelSet) URL() string {
	return "redis+sentinel://" + joinAddresses(s.Sentinels) + "/" + SentinelName
}

// SetFailoverTimeout sets how long the primary may be unresponsive before it is replaced.
func (s *SentinelSet) SetFailoverTimeout(timeout time.Duration) {
	for _, sentinel := range s.Sentinels {
		sentinel.MustRun("SENTINEL", "SET", SentinelName, "down-after-milliseconds", strconv.FormatInt(timeout.Milliseconds(), 10))
	}
}
