//go:build unix

package main

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil/redistest"
)

func TestImport_ReadsRedisSortedSet(t *testing.T) {
	s, redis := newTestCLI(t), redistest.StartSingle(t)
	sourceArgs := " " + redis.URL() + " --zset "
	redis.MustRun("ZADD", "plain", "5", "a", "5", "b", "0.1", "c")
	redis.MustRun("ZINCRBY", "plain", "0.2", "c")
	redis.MustRun("HSET", "details", "a", "{\"car\":\n\"red\"}", "c", "Carol")
	s.mustRun("import plain" + sourceArgs + "plain --details details --op add")
	redis.MustRun("ZINCRBY", "plain", "1", "c")
	s.mustRun("import plain" + sourceArgs + "plain --details details")
	s.requireStandings("top plain", `b=5 a=5{"car":"red"} c=1.3{"details":"Carol"}`)
	s.mustRun("import low" + sourceArgs + "plain --order asc --ties latest")
	s.requireStandings("top low", "c=1.3 a=5 b=5")

	const submitTime = 1772445600
	for key, c := range map[string]struct {
		pack     func(seconds int64) int64
		expected string
	}{
		"rising":  {func(seconds int64) int64 { return seconds }, "late=7 early=7 minus=-2"},
		"falling": {func(seconds int64) int64 { return 1<<32 - 1 - seconds }, "early=7 late=7 minus=-2"},
	} {
		redis.MustRun("ZADD", key, fmt.Sprint(7<<32|c.pack(submitTime)), "early", fmt.Sprint(7<<32|c.pack(submitTime+1)), "late", fmt.Sprint(-2<<32|c.pack(submitTime)), "minus")
		s.mustRun("import " + key + sourceArgs + key + " --unpack-time")
		s.requireStandings("top "+key, c.expected)
		require.Equal(t, int64(submitTime), s.getEntriesByMember("top " + key)["early"].Time.Unix(), key)
	}

	many := []string{"ZADD", "many", "inf", "endless", "1", "\xff", "9007199254740994", "huge"}
	for i := range 3000 {
		many = append(many, strconv.Itoa(i), "m"+strconv.Itoa(i))
	}
	redis.MustRun(many...)
	require.Contains(t, s.requireExit(exitSuccess, "2^53", "import many"+sourceArgs+"many --skip-bad").stdout, "3001 applied, 2 skipped")
	s.requireStandings("top many --limit 1", "huge=9007199254740994")
	s.requireExit(exitFailure, "--unpack-time", "import b"+sourceArgs+"plain --unpack-time")
	s.requireExit(exitFailure, "no key", "import b"+sourceArgs+"missing")
	s.requireExit(exitFailure, "is a hash", "import b"+sourceArgs+"details")
	s.requireExit(exitUsage, "--into-period", "import b"+sourceArgs+"plain --period month")
}
