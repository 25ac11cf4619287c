package main

import (
	"cmp"
	"fmt"
	"net"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/archive"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/embedded"
	"github.com/laurel/laurel/store/redisstore"
)

// smallBoardMembers is the member count of a small board.
const smallBoardMembers = 100

// openStore is an open store. The field redis is set only for Redis.
type openStore struct {
	db    *laurel.DB
	redis *redisstore.Store
}

func (l *fixtures) tempDir() string {
	dir, remove := tempDir()
	l.addCleanup(remove)
	return dir
}

func (l *fixtures) open(st store.Store, config laurel.Config) *laurel.DB {
	db := must(laurel.Open(l.ctx, st, config))
	l.addCleanup(func() { check(db.Close()) })
	return db
}

func (l *fixtures) embedded() func() openStore { return l.embeddedIn(l.tempDir) }

func (l *fixtures) embeddedIn(dir func() string) func() openStore {
	return sync.OnceValue(func() openStore { return openStore{db: l.open(must(embedded.Open(dir())), laurel.Config{})} })
}

func (l *fixtures) embeddedWithSQLite() func() openStore {
	return sync.OnceValue(func() openStore {
		sql := must(archive.Open(l.ctx, "sqlite:"+filepath.Join(l.tempDir(), "archive.db")))
		return openStore{db: l.open(must(embedded.Open(l.tempDir())), laurel.Config{Archive: sql})}
	})
}

func (l *fixtures) redisServer() sortedSet {
	server := l.startRedis()
	l.addCleanup(server.stop)
	return server
}

// redis connects twice to what url starts: with a mirror, and without.
func (l *fixtures) redis(url func() string) (mirrored, direct func() openStore) {
	url = sync.OnceValue(url)
	connect := func(query string) func() openStore {
		return sync.OnceValue(func() openStore {
			st := must(redisstore.Open(l.ctx, url()+query))
			return openStore{l.open(st, laurel.Config{}), st}
		})
	}
	return connect(""), connect("?mirror=off")
}

func (l *fixtures) startSingle() string { return l.redisServer().server.URL() }

// startCluster starts three primaries without replicas.
func (l *fixtures) startCluster() string {
	const primaries, slots = 3, 16384
	var nodes []*redistest.Process
	var addresses []string
	for i := range primaries {
		node := must(redistest.StartProcess("cluster-enabled yes", "cluster-port $BUS", "cluster-node-timeout 60000"))
		l.addCleanup(node.Stop)
		must(node.RunCommand("CLUSTER", "SET-CONFIG-EPOCH", strconv.Itoa(i+1)))
		must(node.RunCommand("CLUSTER", "ADDSLOTSRANGE", strconv.Itoa(i*slots/primaries), strconv.Itoa((i+1)*slots/primaries-1)))
		host, port, err := net.SplitHostPort(node.Addr)
		check(err)
		bus := must(new(must(node.RunCommand("CONFIG", "GET", "cluster-port"))).AsStrMap())["cluster-port"]
		for _, other := range nodes {
			must(other.RunCommand("CLUSTER", "MEET", host, port, bus))
		}
		nodes, addresses = append(nodes, node), append(addresses, node.Addr)
	}
	for _, node := range nodes {
		waitUntil("the cluster is up", func() bool {
			return strings.Contains(must(new(must(node.RunCommand("CLUSTER", "INFO"))).ToString()), "cluster_state:ok")
		})
	}
	return "redis+cluster://" + strings.Join(addresses, ",")
}

func waitUntil(what string, holds func() bool) {
	for start := time.Now(); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			check(fmt.Errorf("a minute was not enough until %s", what))
		}
	}
}

func (l *fixtures) sortedSet(server func() sortedSet, key string, members int) func() sortedSet {
	return sync.OnceValue(func() sortedSet {
		set, r := server(), *l.benchmarkRun
		r.members, set.benchmarkRun, set.key = members, &r, key
		set.load()
		return set
	})
}

// shape is a board and what is submitted to it. The zero value sums scores for the run's members.
type shape struct {
	spec    laurel.Spec
	members int
	id      func(int) string
	submit  submitter
}

// shapedBoard is the calls on a board of some shape.
type shapedBoard struct {
	board
	openStore
	submit submitter
}

func (l *fixtures) emptyBoard(at openStore, name string, s shape) shapedBoard {
	r := *l.benchmarkRun
	r.members, s.spec.Op = cmp.Or(s.members, r.members), cmp.Or(s.spec.Op, laurel.Add)
	if s.id != nil {
		r.id = s.id
	}
	if s.submit == nil {
		s.submit = randomScore
	}
	return shapedBoard{board{&r, must(at.db.EnsureBoard(l.ctx, name, s.spec))}, at, s.submit}
}

// board has one submit of each member.
func (l *fixtures) board(at func() openStore, name string, s shape) func() shapedBoard {
	return sync.OnceValue(func() shapedBoard {
		b := l.emptyBoard(at(), name, s)
		b.loadWith(b.submit)
		return b
	})
}

// viaConnection opens the same board through another connection.
func viaConnection(at func() openStore, get func() shapedBoard) func() shapedBoard {
	return func() shapedBoard {
		b := get()
		b.openStore = at()
		b.Board = must(b.db.Board(b.ctx, b.Name()))
		return b
	}
}

// withMirrorLoaded returns the board once the mirror has loaded or reloaded it.
func withMirrorLoaded(get func() shapedBoard) func() shapedBoard {
	return func() shapedBoard {
		b := get()
		hotRun{b.benchmarkRun, b.redis}.warmUp(b.top)
		return b
	}
}

// withSetup returns the target, and runs prepare on it once.
func withSetup[S any](get func() S, prepare func(S)) func() S {
	return sync.OnceValue(func() S {
		s := get()
		prepare(s)
		return s
	})
}

// measureHeap measures the heap growth for each of n objects that make retains. It closes its own fixtures.
func (l *fixtures) measureHeap(members, n int, make func(*fixtures)) measurerFactory {
	r := *l.benchmarkRun
	r.members = members
	return measureOnce(" B", func() *benchmarkRun { return &r }, func(*benchmarkRun) float64 {
		own := &fixtures{benchmarkRun: &r}
		defer own.close()
		before, _ := measureMemory()
		make(own)
		now, _ := measureMemory()
		return (now - before) / float64(n)
	})
}

// measureRedisMemory is measureHeap for what the baseline keeps in Redis.
func (l *fixtures) measureRedisMemory(n int, make func(server func() sortedSet)) measurerFactory {
	return measureOnce(" B", func() *benchmarkRun { return l.benchmarkRun }, func(*benchmarkRun) float64 {
		server := l.startRedis()
		defer server.stop()
		before := server.usedMemory()
		make(func() sortedSet { return server })
		return (server.usedMemory() - before) / float64(n)
	})
}
