package main

import (
	"errors"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/laurel/laurel/internal/testutil/redistest"
)

// sortedSet is the baseline: the calls that people write by hand, with go-redis, on a Redis without persistence.
type sortedSet struct {
	*benchmarkRun
	server *redistest.Process
	client *redis.Client
	key    string
}

const setKey, detailsKey = "plain", "plain:details"

func (r *benchmarkRun) startRedis() sortedSet {
	server := must(redistest.StartProcess())
	set := r.connect(server.Addr)
	set.server = server
	return set
}

func (r *benchmarkRun) connect(address string) sortedSet {
	return sortedSet{benchmarkRun: r, key: setKey, client: redis.NewClient(&redis.Options{Addr: address, PoolSize: r.callers})}
}

func (s sortedSet) stop() {
	check(s.client.Close())
	s.server.Stop()
}

// load refills the set by pipelined ZADD, and returns how many milliseconds that took.
func (s sortedSet) load() float64 {
	check(s.client.Del(s.ctx, s.key).Err())
	return measureMilliseconds(func() {
		c, pipe := s.newCaller(1), s.client.Pipeline()
		for i := range s.members {
			pipe.ZAdd(s.ctx, s.key, redis.Z{Member: s.id(i), Score: float64(c.firstScore())})
			if pipe.Len() == 1000 || i == s.members-1 {
				must(pipe.Exec(s.ctx))
			}
		}
	})
}

func (s sortedSet) add(member memberPicker) operation {
	return func(c *caller) error {
		id, tx := member(c), s.client.TxPipeline()
		tx.ZIncrBy(s.ctx, s.key, float64(c.randomIncrement()), id)
		tx.ZRevRank(s.ctx, s.key, id)
		_, err := tx.Exec(s.ctx)
		return err
	}
}

// addByRecipe is the widespread way of keeping a member's details beside the score.
func (s sortedSet) addByRecipe(c *caller) error {
	id := uniform(c)
	score, err := s.client.ZScore(s.ctx, s.key, id).Result()
	if missing := s.client.HGet(s.ctx, detailsKey, id).Err(); !errors.Is(missing, redis.Nil) {
		err = errors.Join(err, missing)
	}
	return errors.Join(err,
		s.client.ZAdd(s.ctx, s.key, redis.Z{Member: id, Score: score + float64(c.randomIncrement())}).Err(),
		s.client.HSet(s.ctx, detailsKey, id, time.Now().Unix()).Err())
}

func (s sortedSet) rank(c *caller) error { return s.client.ZRevRank(s.ctx, s.key, uniform(c)).Err() }

func (s sortedSet) page(first, n int64) error {
	return s.client.ZRevRangeWithScores(s.ctx, s.key, first, first+n-1).Err()
}

func (s sortedSet) top(*caller) error        { return s.page(0, 100) }
func (s sortedSet) deepPage(c *caller) error { return s.page(c.Int64N(int64(s.members)), 100) }

func (s sortedSet) around(c *caller) error {
	rank, err := s.client.ZRevRank(s.ctx, s.key, uniform(c)).Result()
	return errors.Join(err, s.page(max(rank-5, 0), 11))
}

// info returns a number from the server's INFO.
func (s sortedSet) info(section, name string) float64 {
	for _, fields := range must(s.client.InfoMap(s.ctx, section).Result()) {
		return must(strconv.ParseFloat(fields[name], 64))
	}
	panic("INFO has no section " + section)
}

func (s sortedSet) usedMemory() float64 { return s.info("memory", "used_memory") }

func (s sortedSet) cpuSeconds() float64 {
	return s.info("cpu", "used_cpu_sys") + s.info("cpu", "used_cpu_user")
}
