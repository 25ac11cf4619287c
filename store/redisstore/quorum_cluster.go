package redisstore

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/rueidis"
)

type clusterQuorum struct{ client rueidis.Client }

// clusterNode is a line of CLUSTER NODES.
type clusterNode struct {
	id, primaryID string
	isSelf        bool
	// isVoter is set for a primary that serves slots. reachable is set if the reporting node is connected to
	// this node and does not suspect a failure.
	isVoter, reachable bool
	// failed is set if the reporting node suspects or knows that this node has failed.
	failed bool
}

func parseClusterNodes(text string, now time.Time) (nodes []clusterNode) {
	// rueidis does not strip the format prefix of a RESP3 verbatim string.
	for line := range strings.Lines(strings.TrimPrefix(text, "txt:")) {
		fields := strings.Fields(line)
		if len(fields) < 8 {
			continue
		}
		flags := strings.Split(fields[2], ",")
		pingSent, _ := strconv.ParseInt(fields[4], 10, 64)
		failed := slices.Contains(flags, "fail") || slices.Contains(flags, "fail?")
		nodes = append(nodes, clusterNode{
			id: fields[0], primaryID: fields[3], failed: failed,
			isSelf:    slices.Contains(flags, "myself"),
			isVoter:   slices.Contains(flags, "master") && len(fields) > 8,
			reachable: !failed && fields[7] == "connected" && (pingSent == 0 || now.Sub(time.UnixMilli(pingSent)) < maxPingAge),
		})
	}
	return nodes
}

func (clusterQuorum) listReplicas(ctx context.Context, run commandRunner) (listing replicaListing, err error) {
	text, err := run(ctx, "CLUSTER", "NODES").ToString()
	nodes := parseClusterNodes(text, time.Time{})
	self := slices.IndexFunc(nodes, func(n clusterNode) bool { return n.isSelf })
	for _, node := range nodes {
		if self >= 0 && node.primaryID == nodes[self].id {
			listing.registered++
			if !node.failed {
				listing.available++
			}
		}
	}
	return listing, err
}

func (q clusterQuorum) confirmsPrimary(ctx context.Context, run commandRunner) bool {
	id, err := run(ctx, "CLUSTER", "MYID").ToString()
	if err != nil {
		return false
	}
	votes, voters := map[string]bool{}, 0
	return pollVoters(ctx, slices.Collect(maps.Values(q.client.Nodes())), queryClusterNode, func(nodes []clusterNode) bool {
		voterID, confirmed, count := "", false, 0
		for _, node := range nodes {
			if node.isVoter {
				count++
				confirmed = confirmed || node.id == id && (node.reachable || node.isSelf)
				if node.isSelf {
					voterID = node.id
				}
			}
		}
		if voters = max(voters, count); confirmed && voterID != "" {
			votes[voterID] = true
		}
		return len(votes) > voters/2
	})
}

func queryClusterNode(ctx context.Context, node rueidis.Client) ([]clusterNode, error) {
	results := node.DoMulti(ctx, node.B().Time().Build(), node.B().ClusterNodes().Build())
	clock, err := results[0].AsIntSlice()
	if err != nil {
		return nil, err
	}
	text, err := results[1].ToString()
	return parseClusterNodes(text, time.Unix(clock[0], clock[1]*1000)), err
}

func (clusterQuorum) close() {}
