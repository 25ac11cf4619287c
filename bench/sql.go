package main

import (
	"fmt"
	"log/slog"
	"runtime"
	"runtime/metrics"
	"slices"
	"sync"
	"time"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/archive"
	"github.com/laurel/laurel/internal/testutil/sqltest"
	"github.com/laurel/laurel/store/redisstore"
)

func init() { suites["sql"] = sqlSuite }

// sqlRun is a board in Redis, backed up to a PostgreSQL that syncs its commits.
type sqlRun struct {
	*benchmarkRun
	set sortedSet
	url string
}

func sqlSuite(r *benchmarkRun) {
	postgres := must(sqltest.Start(sqltest.Postgres, true))
	defer postgres.Stop()
	s := sqlRun{r, r.startRedis(), must(postgres.NewDatabase())}
	defer s.set.stop()
	s.withBoard(laurel.Config{Manual: true}, func(_ *laurel.DB, b board) { b.load() })

	s.measureRestore()
	s.measureBackupLag()
	s.measureBackupCost()
}

// withBoard runs work on a newly opened DB that has an archive.
func (s sqlRun) withBoard(config laurel.Config, work func(*laurel.DB, board)) {
	config.Archive = must(archive.Open(s.ctx, s.url))
	if config.Manual {
		config.Logger = slog.New(slog.DiscardHandler) // restores are expected, so their log lines are discarded
	}
	db := must(laurel.Open(s.ctx, must(redisstore.Open(s.ctx, s.set.server.URL()+"?mirror=off")), config))
	work(db, s.openBoard(db, "bench", laurel.Spec{}))
	check(db.Close())
}

func (s sqlRun) flushRedis() { check(s.set.client.FlushAll(s.ctx).Err()) }

// restore times a process that starts on an emptied Redis, up to its first response.
func (s sqlRun) restore() (ms float64) {
	s.flushRedis()
	start := time.Now()
	s.withBoard(laurel.Config{Manual: true}, func(_ *laurel.DB, b board) {
		total := must(b.Top(s.ctx, 1)).Total
		if ms = time.Since(start).Seconds() * 1000; total != s.members {
			check(fmt.Errorf("%d members were restored", total))
		}
	})
	return ms
}

func (s sqlRun) measureRestore() {
	s.compareRounds("restore of an emptied Redis / pipelined ZADD", " ms", s.restore, func() float64 {
		s.flushRedis()
		return s.set.load()
	})
	const unchanged, memory = "a rebuild that changes nothing / that restore", "that rebuild's live heap, per member"
	if !s.isRowSelected(unchanged) && !s.isRowSelected(memory) {
		return
	}
	source := s.fillSource()
	defer source.Close()
	rebuild := func(progress func(laurel.RebuildReport)) (ms float64) {
		s.withBoard(laurel.Config{Manual: true}, func(_ *laurel.DB, b board) {
			ms = measureMilliseconds(func() {
				report := must(b.Rebuild(s.ctx, laurel.RebuildOptions{Source: source, Progress: progress}))
				if report.Differs() || report.Rows != s.members {
					check(fmt.Errorf("the rebuild found %+v", report))
				}
			})
		})
		return ms
	}
	s.compareRounds(unchanged, " ms", func() float64 { return rebuild(nil) }, s.restore)
	if s.isRowSelected(memory) {
		before, pages, most := measureLiveHeap(), 0, 0.0
		rebuild(func(report laurel.RebuildReport) {
			if pages++; pages%10 == 0 || report.Rows == s.members {
				most = max(most, measureLiveHeap())
			}
		})
		printValue(memory, " B", (most-before)/float64(s.members))
	}
}

func measureLiveHeap() float64 {
	runtime.GC()
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return float64(sample[0].Value.Uint64())
}

// fillSource makes a user's table with the members and scores that load gives.
func (s sqlRun) fillSource() *archive.Source {
	db, c := must(sqltest.Connect(s.url)), s.newCaller(1)
	defer db.Close()
	members, scores := make([]string, s.members), make([]int64, s.members)
	for i := range members {
		members[i], scores[i] = memberID(i), c.firstScore()
	}
	must(db.ExecContext(s.ctx, "CREATE TABLE points (member TEXT, score BIGINT)"))
	must(db.ExecContext(s.ctx, "INSERT INTO points SELECT * FROM unnest($1::text[], $2::bigint[])", members, scores))
	must(db.ExecContext(s.ctx, "VACUUM points"))
	return must(archive.OpenSource(s.url, "SELECT member, score FROM points"))
}

// waitForBackup returns once the process keeps the backup, and it is up to date.
func (s sqlRun) waitForBackup(db *laurel.DB, b board) {
	for c := s.newCaller(1); db.BackupLag() == 0; time.Sleep(10 * time.Millisecond) {
		check(b.add(uniform)(c))
	}
	check(db.SyncBackup(s.ctx))
}

func (s sqlRun) measureBackupLag() {
	const row, perSecond, tick = "longest backup lag at 20,000 submits a second", 20_000, 5 * time.Millisecond
	if !s.isRowSelected(row) {
		return
	}
	s.withBoard(laurel.Config{}, func(db *laurel.DB, b board) {
		s.waitForBackup(db, b)
		var longest time.Duration
		var pending sync.WaitGroup
		c, start, length := s.newCaller(2), time.Now(), time.Duration(s.rounds)*s.round
		sent := 0
		for ; time.Since(start) < length; time.Sleep(tick) {
			for ; float64(sent) < time.Since(start).Seconds()*perSecond; sent++ {
				pending.Add(1)
				check(b.Enqueue(s.ctx, laurel.Submission{Member: uniform(c), Score: laurel.Int(c.randomIncrement())}, func(_ laurel.Result, err error) {
					check(err)
					pending.Done()
				}))
			}
			longest = max(longest, db.BackupLag())
		}
		pending.Wait()
		printValue(row, " ms", longest.Seconds()*1000)
		printValue("the pace that it had", "/s", float64(sent)/time.Since(start).Seconds())
	})
}

func (s sqlRun) measureBackupCost() {
	const row = "adds at full speed, with the backup / without"
	if !s.isRowSelected(row) {
		return
	}
	// The side without a backup has a Redis of its own, so that it leaves the other nothing to catch up with.
	bare := s.startRedis()
	defer bare.stop()
	plain := s.openRedis(bare.server.URL() + "?mirror=off")
	defer plain.Close()
	without := s.openBoard(plain, "bench", laurel.Spec{})
	without.load()
	s.withBoard(laurel.Config{}, func(db *laurel.DB, b board) {
		s.waitForBackup(db, b)
		var catchUps []float64
		s.compareRounds(row, "/s", func() float64 {
			rate := s.measureRate(b.add(uniform))
			catchUps = append(catchUps, measureMilliseconds(func() { check(db.SyncBackup(s.ctx)) }))
			return rate
		}, func() float64 { return s.measureRate(without.add(uniform)) })
		printValue("longest time to catch up afterwards", " ms", slices.Max(catchUps))
	})
}
