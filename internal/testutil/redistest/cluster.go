package redistest

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil"
)

const slotCount = 16384

// A short node timeout speeds up gossip while the cluster forms.
var clusterConfig = []string{
	"cluster-enabled yes", "cluster-port $BUS", "cluster-node-timeout 2000", "cluster-replica-no-failover yes",
	"cluster-replica-validity-factor 0", "cluster-allow-replica-migration no", "repl-ping-replica-period 1",
}

// ClusterSet is a cluster of three primaries, each with a replica at the same index. Only FailOver updates the
// fields; they do not track automatic failovers.
type ClusterSet struct {
	Primaries, Replicas []*Server
	tb                  testing.TB
}

// StartCluster starts a cluster with a failover timeout of one minute, so that an overloaded machine does not
// trigger a failover. See SetFailoverTimeout.
func StartCluster(tb testing.TB) *ClusterSet {
	tb.Helper()
	c := &ClusterSet{tb: tb}
	for i := range 3 {
		primary := StartSingle(tb, clusterConfig...)
		primary.MustRun("CLUSTER", "SET-CONFIG-EPOCH", strconv.Itoa(i+1))
		primary.MustRun("CLUSTER", "ADDSLOTSRANGE", strconv.Itoa(i*slotCount/3), strconv.Itoa((i+1)*slotCount/3-1))
		c.Primaries, c.Replicas = append(c.Primaries, primary), append(c.Replicas, StartSingle(tb, clusterConfig...))
	}
	nodes := c.Nodes()
	for i, node := range nodes {
		for _, other := range nodes[:i] {
			other.meetNode(node)
		}
	}
	for i, replica := range c.Replicas {
		replica.replicateFrom(c.Primaries[i])
	}
	for _, replica := range c.Replicas {
		replica.WaitForSync()
	}
	for _, node := range nodes {
		testutil.WaitUntil(tb, "the cluster is up", func() bool {
			nodeList := node.MustRunString("CLUSTER", "NODES")
			return strings.Count(nodeList, "slave") == 3 && !strings.Contains(nodeList, "fail ") && !strings.Contains(nodeList, "fail?") &&
				strings.Contains(node.MustRunString("CLUSTER", "INFO"), "cluster_state:ok")
		})
	}
	c.SetFailoverTimeout(time.Minute)
	return c
}

// AddReplica starts another replica of the primary at index i, and waits until that primary lists it. The
// replica is not added to c.Replicas.
func (c *ClusterSet) AddReplica(i int) *Server {
	c.tb.Helper()
	replica, primary := StartSingle(c.tb, clusterConfig...), c.Primaries[i]
	for _, node := range c.Nodes() {
		replica.meetNode(node)
	}
	replica.replicateFrom(primary)
	replica.WaitForSync()
	testutil.WaitUntil(c.tb, "the primary lists the replica", func() bool {
		replicas, _ := primary.MustRun("CLUSTER", "REPLICAS", primary.MustRunString("CLUSTER", "MYID")).ToArray()
		return len(replicas) > 1
	})
	return replica
}

func (s *Server) meetNode(node *Server) {
	s.tb.Helper()
	bus, _ := node.MustRun("CONFIG", "GET", "cluster-port").AsStrMap()
	s.MustRun("CLUSTER", "MEET", "127.0.0.1", node.port(), bus["cluster-port"])
}

func (s *Server) replicateFrom(primary *Server) {
	s.tb.Helper()
	id := primary.MustRunString("CLUSTER", "MYID")
	testutil.WaitUntil(s.tb, "the replica has discovered its primary", func() bool {
		_, err := s.RunCommand("CLUSTER", "REPLICATE", id)
		return err == nil
	})
}

// FailOver kills the primary at index i, promotes its replica, and restarts the killed server as an empty
// replica. It returns once that replica is synchronized.
func (c *ClusterSet) FailOver(i int) {
	c.tb.Helper()
	oldPrimary, promoted := c.Primaries[i], c.Replicas[i]
	c.Primaries[i], c.Replicas[i] = promoted, oldPrimary
	oldPrimary.MustRun("CONFIG", "REWRITE")
	oldPrimary.Kill()
	promoted.MustRun("CLUSTER", "FAILOVER", "TAKEOVER")
	oldPrimary.Restart()
	oldPrimary.replicateFrom(promoted)
	oldPrimary.WaitForSync()
}

// Nodes returns the primaries and then the replicas.
func (c *ClusterSet) Nodes() []*Server { return slices.Concat(c.Primaries, c.Replicas) }

// URL returns the cluster's redis+cluster:// URL.
func (c *ClusterSet) URL() string { return "redis+cluster://" + joinAddresses(c.Primaries) }

// SetFailoverTimeout sets how long a primary may be unresponsive before it is replaced.
func (c *ClusterSet) SetFailoverTimeout(timeout time.Duration) {
	for _, node := range c.Nodes() {
		node.MustRun("CONFIG", "SET", "cluster-node-timeout", strconv.FormatInt(timeout.Milliseconds(), 10), "cluster-replica-no-failover", "no")
	}
}

// FindOwner returns the index of the primary that serves the slot of key. Every primary must be running.
func (c *ClusterSet) FindOwner(key string) int {
	c.tb.Helper()
	owner := slices.IndexFunc(c.Primaries, func(primary *Server) bool {
		_, err := primary.RunCommand("EXISTS", key)
		return err == nil
	})
	require.GreaterOrEqual(c.tb, owner, 0, "no primary serves the slot of %q", key)
	return owner
}

// MigrateSlot moves the slot of key to the next primary, one key at a time. It calls onStep, unless that is
// nil, before the first key and after each key.
func (c *ClusterSet) MigrateSlot(key string, onStep func()) {
	c.tb.Helper()
	owner := c.FindOwner(key)
	source, destination, third := c.Primaries[owner], c.Primaries[(owner+1)%3], c.Primaries[(owner+2)%3]
	slotNumber, _ := source.MustRun("CLUSTER", "KEYSLOT", key).AsInt64()
	slot, destinationID := strconv.FormatInt(slotNumber, 10), destination.MustRunString("CLUSTER", "MYID")
	destination.MustRun("CLUSTER", "SETSLOT", slot, "IMPORTING", source.MustRunString("CLUSTER", "MYID"))
	source.MustRun("CLUSTER", "SETSLOT", slot, "MIGRATING", destinationID)
	for {
		if onStep != nil {
			onStep()
		}
		keys, _ := source.MustRun("CLUSTER", "GETKEYSINSLOT", slot, "1").AsStrSlice()
		if len(keys) == 0 {
			break
		}
		source.MustRun("MIGRATE", "127.0.0.1", destination.port(), keys[0], "0", strconv.FormatInt(testutil.WaitTimeout.Milliseconds(), 10))
	}
	for _, primary := range []*Server{destination, source, third} {
		primary.MustRun("CLUSTER", "SETSLOT", slot, "NODE", destinationID)
	}
}
