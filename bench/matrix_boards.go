package main

import (
	"strconv"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/laurel/laurel"
)

const smallBoards = 10_000

// boardRows show what each board costs, whatever its size.
func boardRows(l *fixtures) []row {
	onRedis := sync.OnceValue(l.redisServer)
	mirrored, _ := l.redis(func() string { return onRedis().server.URL() })
	other, _ := l.redis(l.startSingle)
	inFolder, many, sets := l.boards(l.embedded(), smallBoards), l.boards(mirrored, smallBoards), l.smallSets(l.server)
	heap := l.measureHeap(smallBoardMembers, smallBoards, func(l *fixtures) { l.boards(l.embedded(), smallBoards)() })
	return []row{
		{"10,000 in a folder, heap a board", 1, heap, "a sorted set", l.measureRedisMemory(smallBoards, func(server func() sortedSet) { l.smallSets(server)() })},
		{"10,000 in a folder, add", 100, measureCallRate(inFolder, boards.addScore), zincrby, measureCallRate(sets, inAnySet(sortedSet.addScore))},
		{"10,000 in a folder, 1,000 adds in one call", 1, measureItemRate(batchSize, inFolder, boards.batch), "pipelined `ZINCRBY`", measureItemRate(batchSize, sets, batchOverSets)},
		{"10,000 on Redis, rank", 100, measureCallRate(many, boards.rank), zrevrank, measureCallRate(sets, inAnySet(sortedSet.rank))},
		{"10,000 on Redis, add", 100, measureCallRate(many, boards.addScore), zincrby, measureCallRate(sets, inAnySet(sortedSet.addScore))},
		{"10,000 on Redis, share of its core while idle", 1, measureOnce("%", many, func(boards) float64 { return onRedis().idleLoad() }),
			"the whole core", measureOnce("%", many, func(boards) float64 { return 100 })},
		{"10,000 on Redis, erase", 1, measureDuration(many, boards.erase), "100 boards", measureDuration(l.boards(other, 100), boards.erase)},
	}
}

// boards is the calls on any of many small boards.
type boards []shapedBoard

func (l *fixtures) boards(at func() openStore, n int) func() boards {
	return sync.OnceValue(func() boards {
		all := make(boards, n)
		var makers sync.WaitGroup
		for first := range l.callers {
			makers.Go(func() {
				for i := first; i < n; i += l.callers {
					all[i] = l.board(at, "small-"+strconv.Itoa(i), shape{members: smallBoardMembers})()
				}
			})
		}
		makers.Wait()
		return all
	})
}

func (all boards) getSettings() benchmarkRun         { return all[0].getSettings() }
func (all boards) randomBoard(c *caller) shapedBoard { return all[c.IntN(len(all))] }
func (all boards) rank(c *caller) error              { return all.randomBoard(c).rank(c) }
func (all boards) addScore(c *caller) error          { return all.randomBoard(c).addScore(c) }

// erase erases a member who is on only one board.
func (all boards) erase() error {
	const member = "one-board"
	b := all[0]
	must(b.Submit(b.ctx, laurel.Submission{Member: member, Score: laurel.Int(1)}))
	return b.db.Erase(b.ctx, member)
}

func (all boards) batch(c *caller) error {
	batch := make([]laurel.BoardSubmission, batchSize)
	for i := range batch {
		batch[i] = laurel.BoardSubmission{Board: all.randomBoard(c).Name(), Submission: c.randomSubmission()}
	}
	return firstError(all[0].db.SubmitBatch(all[0].ctx, batch))
}

func smallSetKey(i int) string { return "small:" + strconv.Itoa(i) }

func (l *fixtures) smallSets(server func() sortedSet) func() sortedSet {
	return sync.OnceValue(func() (last sortedSet) {
		for i := range smallBoards {
			last = l.sortedSet(server, smallSetKey(i), smallBoardMembers)()
		}
		return last
	})
}

func inAnySet(do func(sortedSet, *caller) error) func(sortedSet, *caller) error {
	return func(s sortedSet, c *caller) error {
		s.key = smallSetKey(c.IntN(smallBoards))
		return do(s, c)
	}
}

func batchOverSets(s sortedSet, c *caller) error {
	return s.pipelined(func(pipe redis.Pipeliner) {
		for range batchSize {
			pipe.ZIncrBy(s.ctx, smallSetKey(c.IntN(smallBoards)), float64(c.randomIncrement()), uniform(c))
		}
	})
}

// idleLoad is the percentage of a core that the server uses while nobody calls.
func (s sortedSet) idleLoad() float64 {
	const pause = 2 * time.Second
	before := s.cpuSeconds()
	time.Sleep(pause)
	return 100 * (s.cpuSeconds() - before) / pause.Seconds()
}
