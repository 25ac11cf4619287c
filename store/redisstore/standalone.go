package redisstore

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/redis/rueidis"
)

// minReconnectInterval limits the connection rate while the address leads to a replica.
const minReconnectInterval = 50 * time.Millisecond

var errDemoted = errors.New("the server has become a replica, and its address does not lead to the new primary yet")

// standaloneClient follows a failover behind one address, such as a DNS name or a load balancer. A demoted
// primary keeps its connections open and serves stale reads, so Do and DoMulti pipeline a HELLO after the
// commands and fail with errDemoted if it reports a replica. Managed services forbid ROLE, and INFO is slower.
type standaloneClient struct {
	rueidis.Client
	reconnectedAt atomic.Pointer[time.Time]
}

// Do implements rueidis.Client. It does not check a blocking command, whose reply this package discards.
func (c *standaloneClient) Do(ctx context.Context, command rueidis.Completed) rueidis.RedisResult {
	if command.IsBlock() {
		return c.Client.Do(ctx, command)
	}
	return c.DoMulti(ctx, command)[0]
}

// DoMulti implements rueidis.Client.
func (c *standaloneClient) DoMulti(ctx context.Context, commands ...rueidis.Completed) []rueidis.RedisResult {
	results := c.Client.DoMulti(ctx, append(slices.Clip(commands), c.B().Hello().Build())...)
	hello, results := results[len(commands)], results[:len(commands)]
	err := hello.NonRedisError()
	if err == nil && isReplicaHello(hello) {
		err = errDemoted
		c.reconnect(ctx)
	}
	if err != nil {
		for i := range results {
			results[i] = rueidis.NewErrorResult(err)
		}
	}
	return results
}

// isReplicaHello returns false if the server rejects HELLO. The periodic health check then detects a demotion.
func isReplicaHello(hello rueidis.RedisResult) bool {
	fields, _ := hello.AsMap()
	role := fields["role"]
	name, _ := role.ToString()
	return name == "replica"
}

// reconnect makes the server close the shared connection, because rueidis has no method for that. The next
// command resolves and dials the address again.
func (c *standaloneClient) reconnect(ctx context.Context) {
	last := c.reconnectedAt.Load()
	if (last == nil || time.Since(*last) >= minReconnectInterval) && c.reconnectedAt.CompareAndSwap(last, new(time.Now())) {
		c.Client.Do(ctx, c.B().Arbitrary("QUIT").Build())
	}
}

// reconnectIfAddressMoved reconnects if a pooled connection reaches a server other than current. It closes
// that connection, so that repeated calls dial the address again. This detects a former primary that was
// never told about the failover.
func (c *standaloneClient) reconnectIfAddressMoved(ctx context.Context, current infoReply) {
	conn, _ := c.Dedicate()
	defer conn.Close()
	text, err := conn.Do(ctx, conn.B().Arbitrary("INFO", "replication").Build()).ToString()
	if err == nil && infoReply(text).getField("master_replid") != current.getField("master_replid") {
		c.reconnect(ctx)
	}
}
