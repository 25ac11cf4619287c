package redisstore

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestParseClusterNodes_ReportsRoleAndReachability(t *testing.T) {
	const text = `txt:a 127.0.0.1:1@2 master,nofailover - 99000 98000 1 connected 0-99
b 127.0.0.1:3@4 myself,master - 0 99000 2 connected 100-199 [5-<-a]
c 127.0.0.1:5@6 master - 90000 89000 3 connected 200
d 127.0.0.1:7@8 master,fail? - 0 0 4 connected 201
e 127.0.0.1:9@10 master - 0 0 5 disconnected
f 127.0.0.1:11@12 slave,fail b 0 0 2 connected
`
	expected := []clusterNode{
		{id: "a", primaryID: "-", isVoter: true, reachable: true},
		{id: "b", primaryID: "-", isVoter: true, reachable: true, isSelf: true},
		{id: "c", primaryID: "-", isVoter: true},
		{id: "d", primaryID: "-", isVoter: true, failed: true},
		{id: "e", primaryID: "-"},
		{id: "f", primaryID: "b", failed: true},
	}
	require.Equal(t, expected, parseClusterNodes(text, time.UnixMilli(100_000)))
}
