package main

import (
	"errors"
	"io"
	"strconv"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/transfer"
)

// Each call on Laurel is followed by what people write by hand for the same work.

const (
	friendCount = 100
	batchSize   = 1000
	// rangeWidth is a thousandth of the first scores.
	rangeWidth  = 1000
	profilesKey = "profiles"
)

func (s sortedSet) pipelined(add func(redis.Pipeliner)) error {
	pipe := s.client.Pipeline()
	add(pipe)
	return errorOf(pipe.Exec(s.ctx))
}

func (s sortedSet) inTransaction(add func(redis.Pipeliner)) error {
	tx := s.client.TxPipeline()
	add(tx)
	return errorOf(tx.Exec(s.ctx))
}

func (b shapedBoard) topWithMe(c *caller) error {
	return errorOf(b.Page(b.ctx, laurel.PageQuery{Limit: 10, Me: uniform(c)}))
}

func (s sortedSet) topWithMe(c *caller) error {
	return s.pipelined(func(pipe redis.Pipeliner) {
		me := uniform(c)
		pipe.ZRevRangeWithScores(s.ctx, s.key, 0, 9)
		pipe.ZRevRank(s.ctx, s.key, me)
		pipe.ZScore(s.ctx, s.key, me)
	})
}

// percentile is for Laurel a member's rank, which always comes with it.
func (s sortedSet) percentile(c *caller) error {
	return s.pipelined(func(pipe redis.Pipeliner) {
		pipe.ZRevRank(s.ctx, s.key, uniform(c))
		pipe.ZCard(s.ctx, s.key)
	})
}

// nextPage follows cursors from a random depth.
func (b shapedBoard) nextPage(c *caller) error {
	q := laurel.PageQuery{Cursor: c.cursor}
	if q.Cursor == "" {
		q.Offset = c.IntN(c.members)
	}
	page, err := b.Page(b.ctx, q)
	c.cursor = page.Next
	return err
}

func (c *caller) friends() []string {
	members := make([]string, friendCount)
	for i := range members {
		members[i] = uniform(c)
	}
	return members
}

func (b shapedBoard) friends(c *caller) error { return errorOf(b.Among(b.ctx, c.friends())) }

func (s sortedSet) friends(c *caller) error {
	return s.pipelined(func(pipe redis.Pipeliner) {
		members := c.friends()
		pipe.ZMScore(s.ctx, s.key, members...)
		for _, member := range members {
			pipe.ZRevRank(s.ctx, s.key, member)
		}
	})
}

func (b shapedBoard) scoreRange(c *caller) error {
	low := c.firstScore()
	return errorOf(b.Page(b.ctx, laurel.PageQuery{Min: laurel.Int(low), Max: laurel.Int(low + rangeWidth)}))
}

func formatInt(n int64) string { return strconv.FormatInt(n, 10) }

func (s sortedSet) scoreRange(c *caller) error {
	return s.pipelined(func(pipe redis.Pipeliner) {
		low := c.firstScore()
		pipe.ZRevRangeByScoreWithScores(s.ctx, s.key, &redis.ZRangeBy{Min: formatInt(low), Max: formatInt(low + rangeWidth), Count: 100})
		pipe.ZCount(s.ctx, s.key, "("+formatInt(low+rangeWidth), "+inf")
	})
}

func (b shapedBoard) rankOfScore(c *caller) error {
	return errorOf(b.RankOf(b.ctx, laurel.Int(c.firstScore())))
}

func (s sortedSet) rankOfScore(c *caller) error {
	return s.client.ZCount(s.ctx, s.key, formatInt(c.firstScore()), "+inf").Err()
}

func (b shapedBoard) stats(*caller) error { return errorOf(b.Stats(b.ctx, 20)) }

// stats already knows the count and the ends.
func (s sortedSet) stats(*caller) error {
	return s.pipelined(func(pipe redis.Pipeliner) {
		for _, percent := range []int{0, 1, 5, 10, 25, 50, 75, 90, 95, 99, 100} {
			position := int64((s.members - 1) * percent / 100)
			pipe.ZRangeWithScores(s.ctx, s.key, position, position)
		}
		for bucket := range int64(20) {
			pipe.ZCount(s.ctx, s.key, formatInt(bucket*50_000), "("+formatInt((bucket+1)*50_000))
		}
	})
}

func profileOf(member string) []byte { return []byte(`{"name":"` + member + `","avatar":"7.png"}`) }

func (b shapedBoard) writeProfiles() {
	for _, entry := range must(b.Top(b.ctx, 100)).Entries {
		check(b.db.SetProfile(b.ctx, entry.Member, profileOf(entry.Member)))
	}
}

func (s sortedSet) writeProfiles() {
	for _, z := range must(s.client.ZRevRangeWithScores(s.ctx, s.key, 0, 99).Result()) {
		member := z.Member.(string)
		check(s.client.HSet(s.ctx, profilesKey, member, profileOf(member)).Err())
	}
}

func (b shapedBoard) topWithProfiles(*caller) error { return errorOf(b.WithProfiles().Top(b.ctx, 100)) }

func (s sortedSet) topWithProfiles(*caller) error {
	top, err := s.client.ZRevRangeWithScores(s.ctx, s.key, 0, 99).Result()
	members := make([]string, len(top))
	for i := range top {
		members[i] = top[i].Member.(string)
	}
	return errors.Join(err, s.client.HMGet(s.ctx, profilesKey, members...).Err())
}

// write is the shape's own submit, with its rank.
func (b shapedBoard) write(c *caller) error { return errorOf(b.Submit(b.ctx, b.submit(c, uniform(c)))) }

func (b shapedBoard) addScore(c *caller) error { return b.add(uniform)(c) }
func (s sortedSet) addScore(c *caller) error   { return s.add(uniform)(c) }

func (s sortedSet) keepBest(c *caller) error {
	return s.inTransaction(func(tx redis.Pipeliner) {
		member := uniform(c)
		tx.ZAddGT(s.ctx, s.key, redis.Z{Member: member, Score: float64(c.firstScore())})
		tx.ZRevRank(s.ctx, s.key, member)
	})
}

// addToSets adds to the given number of sorted sets, as periods and scopes need.
func addToSets(sets int) func(sortedSet, *caller) error {
	return func(s sortedSet, c *caller) error {
		return s.inTransaction(func(tx redis.Pipeliner) {
			member, gain := uniform(c), float64(c.randomIncrement())
			for i := range sets {
				tx.ZIncrBy(s.ctx, s.key+":"+strconv.Itoa(i), gain, member)
			}
			tx.ZRevRank(s.ctx, s.key+":0", member)
		})
	}
}

func (b shapedBoard) mostlyReads(c *caller) error {
	if c.IntN(10) == 0 {
		return b.add(byZipf)(c)
	}
	return errorOf(b.Around(b.ctx, byZipf(c), 11))
}

func (s sortedSet) mostlyReads(c *caller) error {
	if c.IntN(10) == 0 {
		return s.add(byZipf)(c)
	}
	rank, err := s.client.ZRevRank(s.ctx, s.key, byZipf(c)).Result()
	return errors.Join(err, s.page(max(rank-5, 0), 11))
}

func (c *caller) randomSubmission() laurel.Submission {
	return laurel.Submission{Member: uniform(c), Score: laurel.Int(c.randomIncrement())}
}

func (c *caller) randomIncrements() []laurel.Submission {
	batch := make([]laurel.Submission, batchSize)
	for i := range batch {
		batch[i] = c.randomSubmission()
	}
	return batch
}

func (b shapedBoard) batch(c *caller) error {
	return firstError(b.SubmitBatch(b.ctx, c.randomIncrements()))
}

func (b shapedBoard) enqueue(c *caller) error {
	var pending sync.WaitGroup
	defer pending.Wait()
	done := func(_ laurel.Result, err error) {
		check(err)
		pending.Done()
	}
	for range batchSize {
		pending.Add(1)
		check(b.Enqueue(b.ctx, c.randomSubmission(), done))
	}
	return nil
}

func (s sortedSet) batch(c *caller) error {
	return s.pipelined(func(pipe redis.Pipeliner) {
		for range batchSize {
			pipe.ZIncrBy(s.ctx, s.key, float64(c.randomIncrement()), uniform(c))
		}
	})
}

// The calls that remove a member add them again, so that the board keeps its size.

func (b shapedBoard) remove(c *caller) error {
	member := uniform(c)
	return errors.Join(b.Remove(b.ctx, member), errorOf(b.Submit(b.ctx, b.submit(c, member))))
}

func (b shapedBoard) ban(c *caller) error {
	member := uniform(c)
	return errors.Join(b.Ban(b.ctx, member), b.Unban(b.ctx, member))
}

func (b shapedBoard) listRankings(*caller) error {
	return errorOf(b.Rankings(b.ctx, laurel.RankingsQuery{Limit: 100}))
}

func (b shapedBoard) group(c *caller) error { return errorOf(b.League(b.ctx, uniform(c))) }
func (b shapedBoard) history(c *caller) error {
	return errorOf(b.History(b.ctx, uniform(c), historyDays))
}

func (b shapedBoard) export() error {
	return errorOf(transfer.Export(b.ctx, b.Board, io.Discard, transfer.ExportOptions{Format: "csv"}))
}

func (s sortedSet) export() error {
	for first := 0; first < s.members; first += batchSize {
		page, err := s.client.ZRevRangeWithScores(s.ctx, s.key, int64(first), int64(first+batchSize-1)).Result()
		if err != nil {
			return err
		}
		for _, z := range page {
			csvRow(io.Discard, z.Member.(string), formatInt(int64(z.Score)))
		}
	}
	return nil
}

func (b shapedBoard) copyToShards() error {
	return errorOf(b.Copy(b.ctx, laurel.CopyOptions{Name: "copy", Spec: &laurel.Spec{Op: laurel.Add, Shards: 2}}))
}
