package redistest

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil"
)

// Pair is a primary and a replica that swap roles on each call to FailOver. Its single Sentinel lacks a
// quorum, so no failover is automatic.
type Pair struct {
	// Proxies carry all client, replica and Sentinel traffic to the two servers.
	Proxies [2]*Proxy

	servers      [2]*Server
	primaryIndex int
	sentinel     *Server
}

// StartPair starts a pair that stops when the test ends.
func StartPair(tb testing.TB) *Pair {
	tb.Helper()
	p := new(Pair)
	for i := range p.servers {
		p.servers[i] = StartSingle(tb)
		p.Proxies[i] = StartProxy(tb, p.servers[i].Addr)
		p.servers[i].MustRun("CONFIG", "SET", "replica-announce-port", parsePort(p.Proxies[i].Addr))
		p.servers[i].MustRun("CONFIG", "REWRITE")
	}
	p.restartReplica()
	p.sentinel = StartSentinel(tb, p.Proxies[0].Addr, "sentinel failover-timeout "+SentinelName+" 60000")
	return p
}

// URL returns the pair's redis+sentinel:// URL.
func (p *Pair) URL() string { return "redis+sentinel://" + p.sentinel.Addr + "/" + SentinelName }

// FailOver kills the primary, makes the Sentinel promote the replica, and restarts the killed server as an
// empty replica. It returns once that replica is synchronized.
func (p *Pair) FailOver() {
	tb := p.sentinel.tb
	tb.Helper()
	// The Sentinel discovers a replica through its primary.
	testutil.WaitUntil(tb, "the Sentinel has discovered the replica", func() bool {
		replicas, _ := p.sentinel.MustRun("SENTINEL", "REPLICAS", SentinelName).ToArray()
		return len(replicas) > 0
	})
	p.servers[p.primaryIndex].Kill()
	p.primaryIndex = 1 - p.primaryIndex
	testutil.WaitUntil(tb, "the replica is promoted", func() bool {
		primary, _ := p.sentinel.MustRun("SENTINEL", "MASTER", SentinelName).AsStrMap()
		if primary["port"] == parsePort(p.Proxies[p.primaryIndex].Addr) {
			return true
		}
		// The command fails while the Sentinel has no recent reply from the replica, and during a failover.
		_, _ = p.sentinel.RunCommand("SENTINEL", "FAILOVER", SentinelName)
		return false
	})
	p.restartReplica()
}

func (p *Pair) restartReplica() {
	replica := p.servers[1-p.primaryIndex]
	replica.tb.Helper()
	config, err := os.ReadFile(replica.filePath("redis.conf"))
	require.NoError(replica.tb, err)
	config = fmt.Appendf(config, "\nreplicaof 127.0.0.1 %s\n", parsePort(p.Proxies[p.primaryIndex].Addr))
	require.NoError(replica.tb, os.WriteFile(replica.filePath("redis.conf"), config, 0o600))
	replica.Restart()
	replica.WaitForSync()
}
