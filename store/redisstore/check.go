package redisstore

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/redis/rueidis"
	"golang.org/x/sync/errgroup"
)

// commandRunner runs a command on one server.
type commandRunner func(ctx context.Context, words ...string) rueidis.RedisResult

func newCommandRunner(node rueidis.Client) commandRunner {
	return func(ctx context.Context, words ...string) rueidis.RedisResult {
		return node.Do(ctx, node.B().Arbitrary(words...).Build())
	}
}

// checkServers rejects a deployment that could lose or corrupt a board.
func (s *remoteStore) checkServers(ctx context.Context) error {
	return s.checkNodes(ctx, func(ctx context.Context, run commandRunner, server infoReply) error {
		err := checkServer(server, s.client.Mode())
		if err == nil && server.isPrimary() {
			_, err = s.checkReplication(ctx, run, server)
		}
		return err
	})
}

// checkNodes calls check concurrently with the INFO of each node, and returns the first error. It skips a node
// that is down, and returns store.ErrUnavailable if all are.
func (s *remoteStore) checkNodes(ctx context.Context, check func(context.Context, commandRunner, infoReply) error) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout/2)
	defer cancel()
	nodes := s.client.Nodes()
	failures := make(chan error, len(nodes))
	var group errgroup.Group
	for address, node := range nodes {
		group.Go(func() error {
			run := newCommandRunner(node)
			text, err := run(ctx, "INFO").ToString()
			switch {
			case err == nil:
				err = check(ctx, run, infoReply(text))
			case parseErrorCode(err) == "" || isTransient(err):
				failures <- fmt.Errorf("querying Redis at %s: %w", address, err)
				return nil
			}
			if err != nil {
				return fmt.Errorf("cannot use Redis at %s: %w", address, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if len(failures) > 0 && len(failures) == len(nodes) {
		return wrapUnavailable(<-failures)
	}
	return nil
}

func checkServer(server infoReply, mode rueidis.ClientMode) error {
	version := server.getField("redis_version")
	major, _, _ := strings.Cut(version, ".")
	if n, _ := strconv.Atoi(major); n < 7 {
		return fmt.Errorf("the server has version %s; upgrade it to Redis 7.0 or later, or Valkey", version)
	}
	if server.getField("cluster_enabled") == "1" && mode != rueidis.ClientModeCluster {
		return errors.New("the server is a cluster node; use redis+cluster://")
	}
	if server.getField("redis_mode") == "sentinel" || server.getField("server_mode") == "sentinel" {
		return errors.New("the server is a Sentinel; use redis+sentinel://HOST:PORT/NAME")
	}
	if !server.isPrimary() && mode == rueidis.ClientModeStandalone {
		return errors.New("the server is a replica; use the address of its primary")
	}
	// Replicas are checked too, because they start to evict once they are promoted.
	return checkEviction(server)
}

// checkEviction accepts an allkeys-* policy only with maxmemory 0. Managed services omit maxmemory from INFO,
// although they enforce a limit.
func checkEviction(server infoReply) error {
	if policy := server.getField("maxmemory_policy"); strings.HasPrefix(policy, "allkeys-") && server.getField("maxmemory") != "0" {
		return fmt.Errorf("its maxmemory-policy %s may evict part of a board; set it to noeviction", policy)
	}
	return nil
}

// checkWaitAllowed returns an error if a primary permanently rejects WAIT.
func checkWaitAllowed(ctx context.Context, run commandRunner) error {
	// WAIT for 0 replicas does not block.
	if err := run(ctx, "WAIT", "0", "1").Error(); parseErrorCode(err) != "" && !isTransient(err) {
		return fmt.Errorf("it rejects WAIT, so no replica can confirm a write (%w); allow WAIT, or add replicas=0 to the URL to accept that a failover loses writes", err)
	}
	return nil
}

// checkLayout verifies the layout version and the user's ACL permissions. It writes only if the prefix is new,
// so that a server that rejects writes can still be opened for reading.
func (s *remoteStore) checkLayout(ctx context.Context) error {
	supported := strconv.Itoa(layoutVersion)
	var reply []string
	err := s.runWithRetries(ctx, newRetryState(), func(ctx context.Context) (err error) {
		keys := []string{layoutKey(s.prefix)}
		if reply, err = checkLayoutScript.execute(ctx, s.client, keys).AsStrSlice(); err == nil && reply[0] == "" {
			reply, err = initLayoutScript.execute(ctx, s.client, keys, supported).AsStrSlice()
		}
		return err
	})
	switch {
	case err != nil && isTransient(err):
		return wrapUnavailable(err)
	case err != nil:
		return fmt.Errorf("cannot use the key %q: %w", layoutKey(s.prefix), err)
	case reply[1] != "":
		return fmt.Errorf("the Redis user may not run %s; allow them with ACL SETUSER", reply[1])
	case reply[0] != supported:
		return fmt.Errorf("the keys under the prefix %q have layout version %q, but this release of Laurel supports only version %s; upgrade it, or choose another prefix",
			s.prefix, reply[0], supported)
	}
	return nil
}
