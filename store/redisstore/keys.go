package redisstore

// layoutVersion identifies the key names in this file and the format of their values. docs/redis.md describes
// the layout.
const layoutVersion = 1

func layoutKey(prefix string) string { return prefix + "layout" }

// replicasKey holds the replica listing of a standalone server.
func replicasKey(prefix string) string { return prefix + "replicas" }

// shardKeys is the common prefix of the keys of one shard. It includes the complete hash tag, so a table name
// cannot move a key to another cluster slot.
type shardKeys string

func newShardKeys(prefix, shard string) shardKeys { return shardKeys(prefix + "{" + shard + "}:") }

func (k shardKeys) meta() string   { return string(k) + "meta" }
func (k shardKeys) tables() string { return string(k) + "tables" }
func (k shardKeys) log() string    { return string(k) + "log" }

func (k shardKeys) rows(table string) string  { return string(k) + "rows:" + table }
func (k shardKeys) order(table string) string { return string(k) + "order:" + table }
func (k shardKeys) ties(table string) string  { return string(k) + "ties:" + table }

// writeScriptKeys returns the leading keys of every script that writes. The last key never exists, which makes
// Cluster reject the script while its slot migrates. Otherwise the script could start on the source node,
// delete a key, and fail partway when it accesses that key again.
func (k shardKeys) writeScriptKeys() []string {
	return []string{k.meta(), k.tables(), k.log(), string(k) + "writers", string(k) + "absent"}
}

// appendTableKeys appends every key that table can have.
func (k shardKeys) appendTableKeys(keys []string, table string) []string {
	return append(keys, k.rows(table), k.order(table), k.ties(table))
}
