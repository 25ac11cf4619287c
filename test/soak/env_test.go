package soak

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"math/rand/v2"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/modeltest"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/internal/testutil/sqltest"
)

// The player workers write every board except totalsBoard, which the admin worker writes, rebuilds and copies.
const pointsBoard, lapsBoard, ratingsBoard, leagueBoard, totalsBoard = "points", "laps", "ratings", "league", "totals"

// guardMax is the highest score that passes the guard of pointsBoard. groupSize is the capacity of a league group.
const guardMax, groupSize = 50, 8

var (
	hourlyBoards = []string{lapsBoard, ratingsBoard, leagueBoard}
	playerBoards = append([]string{pointsBoard}, hourlyBoards...)
)

func newBoardSpecs() map[string]laurel.Spec {
	hour := []string{"hour"}
	return map[string]laurel.Spec{
		pointsBoard: {Op: laurel.Add, Shards: 3, Guards: &laurel.Guards{Max: laurel.Int(guardMax)}},
		lapsBoard:   {Op: laurel.Best, Order: laurel.Asc, Ranks: laurel.Dense, Periods: hour, Keep: "0s"},
		ratingsBoard: {
			Op: laurel.Set, Ranks: laurel.Shared, Ties: laurel.Latest, Periods: []string{"hour", "all"}, Keep: "1h", Shards: 2,
			Columns: []laurel.Column{{Name: "a"}, {Name: "b", Op: laurel.Add}}, Formula: "a*2 - b",
		},
		leagueBoard: {
			Op: laurel.Add, Periods: hour, Keep: "0s", Shards: 2,
			League: &laurel.League{Divisions: []string{"bronze", "silver", "gold"}, Size: groupSize, Promote: 2, Demote: 2},
		},
		totalsBoard: {Op: laurel.Add},
	}
}

// testEnv holds a store, its SQL database, the Laurel servers that use them, and the model of their contents.
type testEnv struct {
	t       *testing.T
	config  serverConfig
	servers []*testServer
	// The Redis fields are empty with the embedded store.
	redisURL     string
	redisProxies []*redistest.Proxy
	failOver     func(*rand.Rand)
	// sqlURL connects directly, bypassing sqlProxy.
	sqlURL   string
	sqlProxy *redistest.Proxy

	specs  map[string]laurel.Spec
	models map[string]*modeltest.Board
	// setupTime is a simulated time at which the boards and the webhook already existed.
	setupTime time.Time
	receiver  *webhookReceiver
	counts    runCounters
}

func newTestEnv(t *testing.T, serverCount int) *testEnv {
	env := &testEnv{t: t, sqlURL: sqltest.NewDatabaseURL(t, sqltest.Postgres), receiver: newWebhookReceiver(), specs: newBoardSpecs(), models: map[string]*modeltest.Board{}}
	env.config.SQLURL, env.sqlProxy = sqltest.NewProxiedURL(t, env.sqlURL)
	env.config.Clock = simulatedClock{Started: time.Now(), HourDuration: max(*runDuration/100, 2*time.Second)}
	for range serverCount {
		env.servers = append(env.servers, newTestServer(t))
	}
	return env
}

func newEmbeddedEnv(t *testing.T) *testEnv {
	dataDir := t.TempDir() // created before the servers, so that it is removed after they stop
	env := newTestEnv(t, 1)
	env.config.DataDir = dataDir
	return env
}

func newRedisEnv(t *testing.T) *testEnv {
	env := newTestEnv(t, 2)
	if *cluster {
		set := redistest.StartCluster(t)
		env.redisURL, env.failOver = set.URL(), func(r *rand.Rand) { set.FailOver(r.IntN(len(set.Primaries))) }
	} else {
		pair := redistest.StartPair(t)
		env.redisURL, env.redisProxies, env.failOver = pair.URL(), pair.Proxies[:], func(*rand.Rand) { pair.FailOver() }
	}
	// With replicas=1, no failover loses an acknowledged write.
	env.config.RedisURL = env.redisURL + "?replicas=1&timeout=2s"
	return env
}

func (env *testEnv) usesRedis() bool { return env.redisURL != "" }

func (env *testEnv) setUp() {
	t, c := env.t, env.servers[0].client
	env.restartAll(0)
	for name, spec := range env.specs {
		// Submission IDs are retained longer than any retry loop, but expire several times in a long run.
		spec.CloseAfter, spec.RememberIDs = "30m", laurel.Duration(env.config.Clock.scaleDuration(2*waitTimeout).String())
		spec, err := spec.Complete()
		require.NoError(t, err)
		env.specs[name], env.models[name] = spec, modeltest.NewBoard(spec)
		retryUntilSuccess(t, func() error { return testutil.ErrorOf(c.EnsureBoard(t.Context(), name, spec)) })
	}
	webhookServer := httptest.NewTestServer(t, env.receiver)
	webhookServer.Start() // on loopback, because the senders are subprocesses
	retryUntilSuccess(t, func() error {
		return testutil.ErrorOf(c.AddWebhook(t.Context(), laurel.WebhookSpec{URL: webhookServer.URL}))
	})
	env.setupTime = env.config.Clock.now()
}

// killAll kills every server. No lease holder remains, so it advances the lease clock to expire all leases.
func (env *testEnv) killAll() {
	for _, s := range env.servers {
		s.kill()
	}
	env.config.Clock.LeaseOffset += time.Minute
}

// restartAll kills every server, advances the simulated clock by downtime, and starts the servers again.
func (env *testEnv) restartAll(downtime time.Duration) {
	env.killAll()
	env.config.Clock.Offset += downtime
	for _, s := range env.servers {
		s.startProcess(env.config)
	}
}

// listHourPeriods returns the IDs of the hourly periods between from and to, inclusive.
func listHourPeriods(from, to time.Time) (ids []string) {
	for at := from.Truncate(time.Hour); !at.After(to); at = at.Add(time.Hour) {
		ids = append(ids, modeltest.PeriodID("hour", at))
	}
	return ids
}

func marshalObject(name string, value any) jsontext.Value {
	return testutil.Must(json.Marshal(map[string]any{name: value}))
}
