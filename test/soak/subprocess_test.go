package soak

import (
	"context"
	jsonv1 "encoding/json"
	"encoding/json/v2"
	"errors"
	"io"
	"iter"
	"net"
	"net/http"
	"net/http/pprof"
	"os"
	"runtime"
	"time"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/archive"
	"github.com/laurel/laurel/httpapi"
	"github.com/laurel/laurel/internal/testutil/modeltest"
	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/embedded"
	"github.com/laurel/laurel/store/redisstore"
	"github.com/laurel/laurel/webhook"
)

const (
	configEnvVar = "LAUREL_SOAK_SERVER"
	adminKey     = "soak-test-only-admin-key"
)

// serverConfig is the complete configuration of a server subprocess. Exactly one of DataDir and RedisURL is set.
type serverConfig struct {
	DataDir, RedisURL, SQLURL string
	Clock                     simulatedClock
}

// durationsAsNanoseconds encodes the time.Duration fields of serverConfig, for which json/v2 has no default format.
var durationsAsNanoseconds = jsonv1.FormatDurationAsNano(true)

var firstHour = time.Date(2026, time.March, 2, 10, 0, 0, 0, time.UTC)

// simulatedClock runs faster than real time, so that periods close during a run. It is the same in every process.
type simulatedClock struct {
	Started time.Time
	// HourDuration is the real duration of a simulated hour.
	HourDuration time.Duration
	// Offset is added to the simulated time. Leases use real time plus LeaseOffset.
	Offset, LeaseOffset time.Duration
}

func (c simulatedClock) scaleDuration(d time.Duration) time.Duration {
	return d * (time.Hour / c.HourDuration)
}
func (c simulatedClock) now() time.Time { return c.toSimulatedTime(time.Now()) }

func (c simulatedClock) toSimulatedTime(realTime time.Time) time.Time {
	return firstHour.Add(c.scaleDuration(realTime.Round(0).Sub(c.Started)) + c.Offset).Truncate(time.Microsecond)
}

// simulatedClockStore wraps a store so that its reads report the simulated time.
type simulatedClockStore struct {
	store.Store
	clock simulatedClock
}

func (s simulatedClockStore) Read(ctx context.Context, shard string, request *store.Request, reply *store.Reply) error {
	err := s.Store.Read(ctx, shard, request, reply)
	switch {
	case err != nil || !request.Clock:
	case shard == "leases":
		reply.Now = reply.Now.Add(s.clock.LeaseOffset)
	default:
		reply.Now = s.clock.toSimulatedTime(reply.Now)
	}
	return err
}

func (s serverConfig) openStore(ctx context.Context) (store.Store, error) {
	if s.DataDir != "" {
		return embedded.Open(s.DataDir)
	}
	return redisstore.Open(ctx, s.RedisURL)
}

// openDB returns a DB and the store that it owns.
func (s serverConfig) openDB(ctx context.Context, manual bool) (*laurel.DB, store.Store, error) {
	st, err := s.openStore(ctx)
	if err != nil {
		return nil, nil, err
	}
	sql, err := archive.Open(ctx, s.SQLURL)
	if err != nil {
		return nil, nil, errors.Join(err, st.Close())
	}
	config := laurel.Config{Archive: sql, Source: fixedSource{}, Webhooks: webhook.Sender{}, Now: s.Clock.now, Manual: manual}
	// Without an OnEvent hook, undelivered events would accumulate.
	config.OnEvent = func(context.Context, laurel.Event) error { return nil }
	db, err := laurel.Open(ctx, simulatedClockStore{st, s.Clock}, config)
	return db, st, err
}

// resourceUsage is one sample of a server's resource usage.
type resourceUsage struct{ HeapKiB, Goroutines, MirrorReads int }

// runServer is the main function of a server subprocess. It listens on inherited file descriptor 3, and exits when
// its standard input closes.
func runServer(text string) error {
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()
	runtime.MemProfileRate = 16 << 10
	var s serverConfig
	if err := json.Unmarshal([]byte(text), &s, durationsAsNanoseconds); err != nil {
		return err
	}
	db, st, err := s.openDB(context.Background(), false)
	for errors.Is(err, store.ErrUnavailable) || errors.Is(err, laurel.ErrUnavailable) {
		time.Sleep(100 * time.Millisecond)
		db, st, err = s.openDB(context.Background(), false)
	}
	if err != nil {
		return err
	}
	api, err := httpapi.New(db, httpapi.Config{AdminKeys: []string{adminKey}})
	if err != nil {
		return err
	}
	listener, err := net.FileListener(os.NewFile(3, "socket"))
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.Handle("/", api)
	routes.HandleFunc("/debug/pprof/", pprof.Index)
	routes.HandleFunc("/usage", func(w http.ResponseWriter, _ *http.Request) { _ = json.MarshalWrite(w, measureUsage(st)) })
	return http.Serve(listener, routes)
}

func measureUsage(st store.Store) resourceUsage {
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	u := resourceUsage{HeapKiB: int(memory.HeapAlloc >> 10), Goroutines: runtime.NumGoroutine()}
	if redis, ok := st.(*redisstore.Store); ok {
		u.MirrorReads = int(redis.Stats().Mirror.LocalReads)
	}
	return u
}

// fixedSource returns the same rows for every board. Their member indexes start at playerCount, so no worker
// erases them.
type fixedSource struct{}

const sourceMemberCount = 40

func newSourceRow(i int) laurel.SourceRow {
	return laurel.SourceRow{Member: modeltest.MemberName(playerCount + i), Score: laurel.Int(int64(i * i % 17)), Time: firstHour}
}

func (fixedSource) Boards(context.Context) ([]string, error) { return nil, errors.ErrUnsupported }

func (fixedSource) Member(context.Context, laurel.SourceQuery, string) ([]laurel.SourceRow, error) {
	return nil, errors.ErrUnsupported
}

func (fixedSource) Rows(context.Context, laurel.SourceQuery) iter.Seq2[[]laurel.SourceRow, error] {
	return func(yield func([]laurel.SourceRow, error) bool) {
		for i := 0; i < sourceMemberCount && yield([]laurel.SourceRow{newSourceRow(i)}, nil); i++ {
		}
	}
}
