package redisstore

import (
	"testing"

	"github.com/redis/rueidis"
	"github.com/stretchr/testify/require"
)

func TestCheckServer_RejectsVersionBelow7(t *testing.T) {
	for version, rejected := range map[string]bool{"6.2.14": true, "7.0.0": false, "10.0.1": false} {
		err := checkServer(infoReply("# Server\r\nredis_version:"+version+"\r\nrole:master\r\n"), rueidis.ClientModeStandalone)
		if rejected {
			require.ErrorContains(t, err, version)
		} else {
			require.NoError(t, err, version)
		}
	}
}

func TestCheckServer_RejectsReplicaThatWouldEvict(t *testing.T) {
	for policy, rejected := range map[string]bool{"allkeys-lru": true, "noeviction": false} {
		replica := infoReply("# Server\r\nredis_version:7.0.0\r\nrole:slave\r\nmaxmemory:1\r\nmaxmemory_policy:" + policy + "\r\n")
		err := checkServer(replica, rueidis.ClientModeCluster)
		require.Equal(t, rejected, err != nil, "%s: %v", policy, err)
	}
}
