package redisstore

import (
	"strconv"
	"strings"
)

// infoReply is the text of an INFO reply.
type infoReply string

func (i infoReply) getField(name string) string {
	_, rest, _ := strings.Cut(string(i), "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}

// getInt returns the value of an integer field, or 0 if it is absent.
func (i infoReply) getInt(name string) int64 {
	n, _ := strconv.ParseInt(i.getField(name), 10, 64)
	return n
}

func (i infoReply) isPrimary() bool { return i.getField("role") == "master" }

// hasReplicaHistory reports whether the server has a replica or has lost one. Redis retains the replication
// backlog for an hour after the last replica disconnects, and after its own promotion, but not always after a
// restart.
func (i infoReply) hasReplicaHistory() bool {
	return i.getInt("connected_slaves") > 0 || i.getField("repl_backlog_active") == "1"
}

// countReplicasAt counts the online replicas that have acknowledged minOffset, and have reported to the server
// within replicaGracePeriod.
func (i infoReply) countReplicasAt(minOffset int64) (count int) {
	for n := range i.getInt("connected_slaves") {
		replica := i.getField("slave" + strconv.FormatInt(n, 10))
		offset, _ := strconv.ParseInt(getAttribute(replica, ",offset="), 10, 64)
		lagSeconds, _ := strconv.ParseInt(getAttribute(replica, ",lag="), 10, 64)
		if getAttribute(replica, ",state=") == "online" && offset >= minOffset && lagSeconds < int64(replicaGracePeriod.Seconds()) {
			count++
		}
	}
	return count
}

// getAttribute returns the text of field between label and the next comma.
func getAttribute(field, label string) string {
	_, rest, _ := strings.Cut(field, label)
	value, _, _ := strings.Cut(rest, ",")
	return value
}
