package main

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strconv"
	"sync"
	"time"

	"github.com/laurel/laurel"
)

const (
	zrevrank, zrevrange = "`ZREVRANK`", "`ZREVRANGE`"
	zincrby             = "`ZINCRBY` + `ZREVRANK`"
	plainBoard          = "a plain board"
	tenthOfMembers      = "a tenth of the members"
)

func embeddedRows(l *fixtures) []row {
	dir := sync.OnceValue(l.tempDir)
	at := l.embeddedIn(dir)
	b, set := l.board(at, "plain", shape{}), l.set
	reopened := viaConnection(l.embeddedIn(dir), withSetup(b, func(b shapedBoard) { check(b.db.Close()) }))
	tenfold := l.board(at, "tenfold", shape{members: 10 * l.members})
	heap := func(members int) measurerFactory {
		return l.measureHeap(members, members, func(l *fixtures) { check(l.board(l.embedded(), "plain", shape{})().top(nil)) })
	}
	return []row{
		{"heap a member", 1, heap(l.members), "a sorted set", l.measureRedisMemory(l.members, func(server func() sortedSet) { l.sortedSet(server, setKey, l.members)() })},
		{"rank and percentile", 1, measureCallRate(b, shapedBoard.rank), "`ZREVRANK` + `ZCARD`", measureCallRate(set, sortedSet.percentile)},
		{"top 100", 100, measureCallRate(b, shapedBoard.top), zrevrange, measureCallRate(set, sortedSet.top)},
		{"top 10 with me", 1000, measureCallRate(b, shapedBoard.topWithMe), "three commands, pipelined", measureCallRate(set, sortedSet.topWithMe)},
		{"top 100 with profiles", 100, measureCallRate(withSetup(b, shapedBoard.writeProfiles), shapedBoard.topWithProfiles),
			"`ZREVRANGE`, `HMGET`", measureCallRate(withSetup(set, sortedSet.writeProfiles), sortedSet.topWithProfiles)},
		{"deep page by cursor", 100, measureCallRate(b, shapedBoard.nextPage), zrevrange, measureCallRate(set, sortedSet.deepPage)},
		{"score range", 100, measureCallRate(b, shapedBoard.scoreRange), "`ZREVRANGEBYSCORE` + `ZCOUNT`", measureCallRate(set, sortedSet.scoreRange)},
		{"stats", 100, measureCallRate(b, shapedBoard.stats), "31 commands, pipelined", measureCallRate(set, sortedSet.stats)},
		{"nine arounds to one add, by Zipf's law", 100, measureCallRate(b, shapedBoard.mostlyReads), "the same commands", measureCallRate(set, sortedSet.mostlyReads)},
		{"add", 1000, measureCallRate(b, shapedBoard.addScore), zincrby, measureCallRate(set, sortedSet.addScore)},
		{"adds by `Enqueue`", 1, measureItemRate(batchSize, b, shapedBoard.enqueue), "pipelined `ZINCRBY`", measureItemRate(batchSize, set, sortedSet.batch)},
		{"export", 1, measureDuration(b, shapedBoard.export), "`ZREVRANGE` by thousands", measureDuration(set, sortedSet.export)},
		{"copy to two shards", 1, measureDuration(b, shapedBoard.copyToShards), "pipelined `ZADD`", measureOnce(" ms", set, sortedSet.load)},
		{"tenfold, around", 100, measureCallRate(tenfold, shapedBoard.around), tenthOfMembers, measureCallRate(b, shapedBoard.around)},
		{"tenfold, add", 100, measureCallRate(tenfold, shapedBoard.addScore), tenthOfMembers, measureCallRate(b, shapedBoard.addScore)},
		{"rank after a restart", 100, measureCallRate(reopened, shapedBoard.rank), zrevrank, measureCallRate(set, sortedSet.rank)},
	}
}

// shapeRows run on the embedded store, where no network latency hides the cost of a feature.
func shapeRows(l *fixtures) []row {
	at := l.embedded()
	plain := l.board(at, "plain", shape{})
	tied := l.board(at, "tied", shape{spec: laurel.Spec{Ranks: laurel.Shared}, submit: func(_ *caller, member string) laurel.Submission {
		return laurel.Submission{Member: member, Score: laurel.Int(1), Time: time.Unix(1e9, 0)}
	}})
	tiers := []laurel.Tier{{Name: "gold", Top: 100}, {Name: "silver", TopPercent: laurel.Int(10)}, {Name: "bronze", Score: laurel.Int(1000)}}
	dense := l.board(at, "dense", shape{spec: laurel.Spec{Ranks: laurel.Dense, Tiers: tiers}})
	long := l.board(at, "long", shape{spec: laurel.Spec{Op: laurel.Set}, id: longID, submit: func(c *caller, member string) laurel.Submission {
		return laurel.Submission{Member: member, Score: laurel.Int(c.firstScore()), Data: json.RawMessage(`{"car":"red","lap":12}`)}
	}})
	wide := l.board(at, "wide", withColumns(16, laurel.Spec{}))
	formula := withColumns(2, laurel.Spec{Formula: "c0*0.7 + c1*0.3", Decimals: 1, Guards: &laurel.Guards{MaxSubmits: 1 << 30, Window: "1h"}})
	tenth := l.members / 10
	rolling := l.board(at, "rolling", shape{members: tenth, spec: laurel.Spec{Periods: []string{"last7d"}}})
	league := l.board(at, "league", shape{members: tenth, spec: laurel.Spec{
		Periods: []string{"year"}, League: &laurel.League{Divisions: []string{"bronze", "gold"}, Size: friendCount, Promote: 10, Demote: 10},
	}})
	return []row{
		{"everyone tied, shared ranks, around", 100, measureCallRate(tied, shapedBoard.around), plainBoard, measureCallRate(plain, shapedBoard.around)},
		{"dense ranks and tiers, deep page", 100, measureCallRate(dense, shapedBoard.deepPage), plainBoard, measureCallRate(plain, shapedBoard.deepPage)},
		{"36-byte ids and data, top 100", 100, measureCallRate(long, shapedBoard.top), plainBoard, measureCallRate(plain, shapedBoard.top)},
		{"36-byte ids and data, set", 100, measureCallRate(long, shapedBoard.write), plainBoard, measureCallRate(plain, shapedBoard.write)},
		{"16 columns, top 100", 100, measureCallRate(wide, shapedBoard.top), plainBoard, measureCallRate(plain, shapedBoard.top)},
		{"16 columns, add", 100, measureCallRate(wide, shapedBoard.write), plainBoard, measureCallRate(plain, shapedBoard.write)},
		{"a formula and guards, add", 100, measureCallRate(l.board(at, "formula", formula), shapedBoard.write), plainBoard, measureCallRate(plain, shapedBoard.write)},
		{"rolling seven days, add", 100, measureCallRate(rolling, shapedBoard.write), "seven `ZINCRBY` + `ZREVRANK`", measureCallRate(l.sortedSet(l.server, "days", tenth), addToSets(7))},
		{"a league's group of 100", 100, measureCallRate(league, shapedBoard.group), "100 friends on that board", measureCallRate(league, shapedBoard.friends)},
	}
}

func withColumns(n int, spec laurel.Spec) shape {
	for i := range n {
		spec.Columns = append(spec.Columns, laurel.Column{Name: "c" + strconv.Itoa(i)})
	}
	return shape{spec: spec, submit: func(c *caller, member string) laurel.Submission {
		values := make(map[string]laurel.Number, n)
		for _, column := range spec.Columns {
			values[column.Name] = laurel.Int(c.randomIncrement())
		}
		return laurel.Submission{Member: member, Values: values}
	}}
}

// inScopes assigns each member to one of n scopes.
func inScopes(n, members int, spec laurel.Spec) shape {
	return shape{spec: spec, members: members, submit: func(c *caller, member string) laurel.Submission {
		s := randomScore(c, member)
		s.Scopes = []string{strconv.Itoa(int(crc32.ChecksumIEEE([]byte(member))) % n)}
		return s
	}}
}

// scopeRows show what grows with the number of a board's rankings.
func scopeRows(l *fixtures) []row {
	const against = "100 scopes"
	folder, members := l.embedded(), l.members/10
	_, redis := l.redis(l.startSingle)
	pair := func(name string, at func() openStore) (many, some func() shapedBoard) {
		return l.board(at, name+"-many", inScopes(10_000, members, laurel.Spec{})), l.board(at, name+"-some", inScopes(100, members, laurel.Spec{}))
	}
	many, some := pair("folder", folder)
	manyOnRedis, someOnRedis := pair("redis", redis)
	return []row{
		{"10,000 in a folder, list 100 rankings", 1, measureCallRate(many, shapedBoard.listRankings), against, measureCallRate(some, shapedBoard.listRankings)},
		{"10,000 in a folder, ban and lift", 1, measureCallRate(many, shapedBoard.ban), against, measureCallRate(some, shapedBoard.ban)},
		{"10,000 on Redis, remove and submit", 1, measureCallRate(manyOnRedis, shapedBoard.remove), against, measureCallRate(someOnRedis, shapedBoard.remove)},
	}
}

func redisRows(l *fixtures) []row {
	mirrored, direct := l.redis(l.startSingle)
	b, set := l.board(direct, "plain", shape{}), l.set
	hot := withMirrorLoaded(viaConnection(mirrored, b))
	best, smallSet := l.board(mirrored, "best", shape{members: smallBoardMembers, spec: laurel.Spec{Op: laurel.Best}}), l.sortedSet(l.server, "small", smallBoardMembers)
	periods := l.board(mirrored, "periods", inScopes(1, smallBoardMembers, laurel.Spec{Periods: []string{"all", "week", "day"}}))
	tenfold := l.board(direct, "tenfold", shape{members: 10 * l.members})
	return []row{
		{"hot, rank", 100, measureCallRate(hot, shapedBoard.rank), zrevrank, measureCallRate(set, sortedSet.rank)},
		{"hot, rank alone", 1, measureCallRate(hot, shapedBoard.rank), zrevrank, measureCallRate(set, sortedSet.rank)},
		{"hot, top 100", 100, measureCallRate(hot, shapedBoard.top), zrevrange, measureCallRate(set, sortedSet.top)},
		{"hot, top 100 with profiles", 100, measureCallRate(withSetup(hot, shapedBoard.writeProfiles), shapedBoard.topWithProfiles),
			"`ZREVRANGE`, `HMGET`", measureCallRate(withSetup(set, sortedSet.writeProfiles), sortedSet.topWithProfiles)},
		{"hot, nine arounds to one add, by Zipf's law", 1000, measureCallRate(hot, shapedBoard.mostlyReads), "the same commands", measureCallRate(set, sortedSet.mostlyReads)},
		{"mirror off, rank alone", 1, measureCallRate(b, shapedBoard.rank), zrevrank, measureCallRate(set, sortedSet.rank)},
		{"mirror off, 100 friends", 100, measureCallRate(b, shapedBoard.friends), "101 commands, pipelined", measureCallRate(set, sortedSet.friends)},
		{"mirror off, rank of a score", 100, measureCallRate(b, shapedBoard.rankOfScore), "`ZCOUNT`", measureCallRate(set, sortedSet.rankOfScore)},
		{"mirror off, stats", 100, measureCallRate(b, shapedBoard.stats), "31 commands, pipelined", measureCallRate(set, sortedSet.stats)},
		{"mirror off, batches of 1,000", 1, measureItemRate(batchSize, b, shapedBoard.batch), "pipelined `ZINCRBY`", measureItemRate(batchSize, set, sortedSet.batch)},
		{"mirror off, add with an id", 100, measureCallRate(b, shapedBoard.addWithID), zincrby, measureCallRate(set, sortedSet.addScore)},
		{"small, best", 1, measureCallRate(best, shapedBoard.write), "`ZADD GT` + `ZREVRANK`", measureCallRate(smallSet, sortedSet.keepBest)},
		{"small, add to three periods and a scope", 100, measureCallRate(periods, shapedBoard.write), "six `ZINCRBY` + `ZREVRANK`", measureCallRate(smallSet, addToSets(6))},
		{"tenfold, around", 100, measureCallRate(tenfold, shapedBoard.around), tenthOfMembers, measureCallRate(b, shapedBoard.around)},
		{"tenfold, add", 100, measureCallRate(tenfold, shapedBoard.addScore), tenthOfMembers, measureCallRate(b, shapedBoard.addScore)},
	}
}

// clusterRows have eight shards on three primaries. The baseline's one sorted set cannot be spread.
func clusterRows(l *fixtures) []row {
	mirrored, direct := l.redis(l.startCluster)
	b, set := l.board(direct, "sharded", shape{spec: laurel.Spec{Shards: 8}}), l.set
	hot := withMirrorLoaded(viaConnection(mirrored, b))
	return []row{
		{"mirror off, rank", 100, measureCallRate(b, shapedBoard.rank), zrevrank, measureCallRate(set, sortedSet.rank)},
		{"mirror off, deep page by offset", 1, measureCallRate(b, shapedBoard.deepPage), "the first page", measureCallRate(b, shapedBoard.top)},
		{"mirror off, add", 1000, measureCallRate(b, shapedBoard.addScore), zincrby, measureCallRate(set, sortedSet.addScore)},
		{"hot, rank", 100, measureCallRate(hot, shapedBoard.rank), zrevrank, measureCallRate(set, sortedSet.rank)},
		{"hot, top 100", 100, measureCallRate(hot, shapedBoard.top), zrevrange, measureCallRate(set, sortedSet.top)},
		{"hot, deep page by offset", 100, measureCallRate(hot, shapedBoard.deepPage), zrevrange, measureCallRate(set, sortedSet.deepPage)},
	}
}

const historyDays = 30

// archiveRows read rankings that were evicted from the embedded store to SQLite.
func archiveRows(l *fixtures) []row {
	at := l.embeddedWithSQLite()
	leaving := laurel.Spec{Keep: "0s"}
	open := func(name string, members int) func() shapedBoard {
		return l.board(at, name, shape{members: members, spec: leaving})
	}
	large, tenth, small := open("large", l.members), open("tenth", l.members/10), open("small", smallBoardMembers)
	archived := func(get func() shapedBoard) func() shapedBoard {
		return withSetup(get, func(b shapedBoard) { check(b.archive()) })
	}
	banned := withSetup(archived(open("banned", l.members/10)), func(b shapedBoard) {
		for i := range 1000 {
			check(b.Ban(b.ctx, b.id(b.members-1-i)))
		}
		b.members -= 1000
	})
	perMember := func(b shapedBoard) float64 {
		return measureMilliseconds(func() { check(b.archive()) }) * 1000 / float64(b.members)
	}
	days := withSetup(l.board(at, "days", shape{members: smallBoardMembers, spec: laurel.Spec{Keep: "0s", Periods: []string{"day"}}}), shapedBoard.archiveDays)
	return []row{
		{"closing, for each member", 1, measureOnce(" µs", large, perMember), tenthOfMembers, measureOnce(" µs", tenth, perMember)},
		{"rank", 100, measureCallRate(archived(large), shapedBoard.rank), "100 members", measureCallRate(archived(small), shapedBoard.rank)},
		{"deep page by offset", 100, measureCallRate(archived(large), shapedBoard.deepPage), zrevrange, measureCallRate(l.set, sortedSet.deepPage)},
		{"rank, with 1,000 banned", 100, measureCallRate(banned, shapedBoard.rank), "nobody banned", measureCallRate(archived(tenth), shapedBoard.rank)},
		{"history of 30 days", 1, measureCallRate(days, shapedBoard.history), "one archived rank", measureCallRate(archived(small), shapedBoard.rank)},
	}
}

// archive closes the current period, and runs maintenance until it is evicted.
func (b shapedBoard) archive() error { return b.archiveView(b.View) }

func (b shapedBoard) archiveView(view laurel.View) error {
	report, err := view.Close(b.ctx)
	if err != nil || !report.Archived {
		return fmt.Errorf("board %q was not archived: %w", b.Name(), err)
	}
	return b.db.Maintain(b.ctx)
}

func (b shapedBoard) archiveDays() {
	for ago := 1; ago < historyDays; ago++ {
		b.loadWith(func(c *caller, member string) laurel.Submission {
			s := randomScore(c, member)
			s.Time, s.Backfill = time.Now().UTC().AddDate(0, 0, -ago), true
			return s
		})
		check(b.archiveView(b.Ago(ago)))
	}
}
