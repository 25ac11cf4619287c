package redisstore

import (
	"context"
	"crypto/sha1"
	"embed"
	"encoding/hex"
	"strconv"

	"github.com/redis/rueidis"
)

//go:embed lua/*.lua
var luaFiles embed.FS

// A server at maxmemory rejects a writing script before it starts, unless the script has the flag allow-oom.
var (
	commitFiles = []string{"query", "retention", "reservations", "write", "commit"}

	commitScript         = newLuaScript("", commitFiles...)
	allowOOMCommitScript = newLuaScript("allow-oom", commitFiles...)
	destroyScript        = newLuaScript("allow-oom", "destroy")
	collectGarbageScript = newLuaScript("allow-oom", "retention", "collect_garbage")
	scrubScript          = newLuaScript("allow-oom", "retention", "scrub")
	checkLayoutScript    = newLuaScript("no-writes", "layout")
	initLayoutScript     = newLuaScript("allow-oom", "layout")
	readScript           = newLuaScript("no-writes", "query", "read")
	scanScript           = newLuaScript("no-writes", "scan")
)

// Status codes, the first value of a script's reply. They must match the list in lua/common.lua.
const (
	statusDone = iota
	statusWrongVersion
	statusConflict
	statusExpired
	statusClaimed
	statusUnclaimed
	statusDestroying
)

type luaScript struct {
	source, digest string
	lua            *rueidis.Lua
}

// newLuaScript concatenates lua/common.lua and the named files into one script with the given shebang flags.
func newLuaScript(flags string, files ...string) *luaScript {
	source := "#!lua flags=" + flags + "\n"
	for _, name := range append([]string{"common"}, files...) {
		text, err := luaFiles.ReadFile("lua/" + name + ".lua")
		if err != nil {
			panic(err)
		}
		source += string(text)
	}
	digest := sha1.Sum([]byte(source))
	// The script is not marked read-only, because a caller's client might then route it to a replica.
	return &luaScript{source: source, digest: hex.EncodeToString(digest[:]), lua: rueidis.NewLuaScript(source)}
}

// execute runs the script, following redirects and loading it if necessary. It does not wait for a replica.
func (s *luaScript) execute(ctx context.Context, client rueidis.Client, keys []string, args ...string) rueidis.RedisResult {
	return s.lua.Exec(ctx, client, keys, args)
}

// buildCommand returns an EVALSHA command, or EVAL if withSource is set. The caller selects the node, so that
// keys of several cluster slots can share a pipeline.
func (s *luaScript) buildCommand(b rueidis.Builder, withSource bool, keys, args []string) rueidis.Completed {
	name, body := "EVALSHA", s.digest
	if withSource {
		name, body = "EVAL", s.source
	}
	return b.Arbitrary(name, body, strconv.Itoa(len(keys))).Args(keys...).Args(args...).Build()
}
