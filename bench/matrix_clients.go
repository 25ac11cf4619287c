package main

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/httpapi"
)

// remoteBoard is the calls on a board through the Go client.
type remoteBoard struct {
	*benchmarkRun
	*client.Board
}

// clientRows call an embedded store over HTTP.
func clientRows(l *fixtures) []row {
	const handler = "a handler on go-redis"
	local := l.board(l.embedded(), "plain", shape{})
	b := sync.OnceValue(func() remoteBoard {
		const key = "the-key-of-a-benchmark"
		b := local()
		url, stop := listen(must(httpapi.New(b.db, httpapi.Config{AdminKeys: []string{key}})))
		l.addCleanup(stop)
		c := must(client.New(url, key))
		l.addCleanup(func() { check(c.Close()) })
		return remoteBoard{b.benchmarkRun, c.Board(b.Name())}
	})
	service := sync.OnceValue(func() baselineService { return l.serve(l.set()) })
	return []row{
		{"rank", 1, measureCallRate(b, remoteBoard.rank), handler, measureCallRate(service, newRequestOperation[int64]("GET", "/rank/"))},
		{"top 100", 100, measureCallRate(b, remoteBoard.top), handler, measureCallRate(service, newRequestOperation[[]redis.Z]("GET", "/top/"))},
		{"add", 1000, measureCallRate(b, remoteBoard.addScore), handler, measureCallRate(service, newRequestOperation[int64]("POST", "/add/"))},
		{"batches of 1,000", 1, measureItemRate(batchSize, b, remoteBoard.batch), "the library", measureItemRate(batchSize, local, shapedBoard.batch)},
	}
}

func (b remoteBoard) rank(c *caller) error     { return errorOf(b.Member(b.ctx, uniform(c))) }
func (b remoteBoard) top(*caller) error        { return errorOf(b.Top(b.ctx, 100)) }
func (b remoteBoard) addScore(c *caller) error { return errorOf(b.Submit(b.ctx, c.randomSubmission())) }
func (b remoteBoard) batch(c *caller) error {
	return firstError(b.SubmitBatch(b.ctx, c.randomIncrements()))
}

// baselineService is a minimal HTTP and JSON service over a sorted set.
type baselineService struct {
	*benchmarkRun
	url    string
	client *http.Client
}

func (l *fixtures) serve(s sortedSet) baselineService {
	mux := http.NewServeMux()
	handle := func(route string, answer func(member string) any) {
		mux.HandleFunc(route+"{member}", func(w http.ResponseWriter, r *http.Request) {
			check(json.NewEncoder(w).Encode(answer(r.PathValue("member"))))
		})
	}
	handle("GET /rank/", func(member string) any { return must(s.client.ZRevRank(s.ctx, s.key, member).Result()) })
	handle("GET /top/", func(string) any { return must(s.client.ZRevRangeWithScores(s.ctx, s.key, 0, 99).Result()) })
	handle("POST /add/", func(member string) any {
		var rank *redis.IntCmd
		check(s.inTransaction(func(tx redis.Pipeliner) {
			tx.ZIncrBy(s.ctx, s.key, 7, member)
			rank = tx.ZRevRank(s.ctx, s.key, member)
		}))
		return rank.Val()
	})
	url, stop := listen(mux)
	l.addCleanup(stop)
	return baselineService{s.benchmarkRun, url, &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1000}}}
}

func newRequestOperation[T any](method, path string) func(baselineService, *caller) error {
	return func(s baselineService, c *caller) error {
		response, err := s.client.Do(must(http.NewRequestWithContext(s.ctx, method, s.url+path+uniform(c), nil)))
		if err != nil {
			return err
		}
		defer response.Body.Close()
		return json.NewDecoder(response.Body).Decode(new(T))
	}
}

// command runs a program, each time with the same first arguments.
type command struct {
	*benchmarkRun
	line []string
}

func (c command) execute(args ...string) error {
	process := exec.CommandContext(c.ctx, c.line[0], append(c.line[1:len(c.line):len(c.line)], args...)...)
	if output, err := process.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", process, err, output)
	}
	return nil
}

// commandRows start a process for each call.
func commandRows(l *fixtures) []row {
	const redisCLI = "`redis-cli`"
	dir := sync.OnceValue(l.tempDir)
	program := sync.OnceValue(func() string {
		if l.program != "" {
			return l.program
		}
		built := filepath.Join(dir(), "laurel")
		check(command{l.benchmarkRun, []string{"go", "build", "-C", ".."}}.execute("-o", built, "./cmd/laurel"))
		return built
	})
	file := func(name, header string, row rowWriter) func() string {
		return sync.OnceValue(func() string {
			path := filepath.Join(dir(), name)
			l.writeRows(path, header, l.members, row)
			return path
		})
	}
	csv, commands := file("rows.csv", "member,score\n", csvRow), file("rows.resp", "", zaddRow)
	on := func(store func() string) func() command {
		return sync.OnceValue(func() command {
			csv()
			return command{l.benchmarkRun, []string{program(), "--store", store()}}
		})
	}
	newFolder := func() string { return filepath.Join(l.tempDir(), "data") }
	load := func(c command) error { return c.execute("import", "plain", csv(), "--op", "add") }
	inFolder := withSetup(on(newFolder), func(c command) { check(load(c)) })
	onRedis := withSetup(on(l.startSingle), func(c command) { check(c.execute("board", "create", "plain", "--op", "add")) })
	cli := sync.OnceValue(func() command {
		host, port, err := net.SplitHostPort(l.set().server.Addr)
		check(err)
		return command{l.benchmarkRun, []string{"redis-cli", "-h", host, "-p", port}}
	})
	run := func(verb ...string) func(command, *caller) error {
		return func(c command, by *caller) error {
			return c.execute(append(verb[:len(verb):len(verb)], uniform(by))...)
		}
	}
	submit := func(c command, by *caller) error { return c.execute("submit", "plain", uniform(by), "7") }
	return []row{
		{"import to a folder", 1, measureDuration(on(newFolder), load), "`redis-cli --pipe`",
			measureOnce(" ms", withSetup(l.set, func(sortedSet) { commands() }), func(s sortedSet) float64 { return s.pipe(commands()) })},
		{"rank in a folder that no server has open", 1, measureCallRate(inFolder, run("rank", "plain")), redisCLI, measureCallRate(cli, run("ZREVRANK", setKey))},
		{"submit to an empty board on Redis", 1, measureCallRate(onRedis, submit), redisCLI, measureCallRate(cli, run("ZINCRBY", setKey, "7"))},
	}
}
