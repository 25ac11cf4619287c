package metrics_test

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/archive"
	"github.com/laurel/laurel/httpapi"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/internal/testutil/sqltest"
	"github.com/laurel/laurel/metrics"
	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/embedded"
	"github.com/laurel/laurel/store/redisstore"
)

const adminKey = "a-key-that-is-long-enough"

type testServer struct {
	testing.TB
	http.Handler
	db *laurel.DB
}

func newTestServer(t testing.TB, st store.Store, config laurel.Config) testServer {
	config.Logger = slog.New(slog.DiscardHandler)
	db := testutil.Must(laurel.Open(t.Context(), st, config))
	t.Cleanup(func() { db.Close() })
	return testServer{t, testutil.Must(httpapi.New(db, httpapi.Config{AdminKeys: []string{adminKey}, Metrics: metrics.New(db)})), db}
}

func (s testServer) sendRequest(expectedStatus int, method, path, body string) string {
	s.Helper()
	r, w := httptest.NewRequestWithContext(s.Context(), method, path, strings.NewReader(body)), httptest.NewRecorder()
	r.Header.Set("Authorization", "Bearer "+adminKey)
	s.ServeHTTP(w, r)
	require.Equal(s, expectedStatus, w.Code, "%s %s: %s", method, path, w.Body)
	return w.Body.String()
}

func (s testServer) scrapeMetrics() string { return s.sendRequest(200, "GET", "/metrics", "") }

// requireMetrics scrapes once, and asserts that each pattern matches a whole line after the laurel_ prefix.
func (s testServer) requireMetrics(patterns ...string) {
	s.Helper()
	text := s.scrapeMetrics()
	for _, pattern := range patterns {
		name := regexp.MustCompile(`\w+`).FindString(pattern)
		actualLines := regexp.MustCompile("(?m)^laurel_"+name+".*").FindAllString(text, -1)
		require.Regexp(s, "(?m)^laurel_"+pattern+"$", strings.Join(actualLines, "\n"))
	}
}

func (s testServer) populateBoard(board string, memberCount int) {
	var scores []laurel.Submission
	for n := range memberCount {
		scores = append(scores, laurel.Submission{Member: strconv.Itoa(n), Score: laurel.Int(1)})
	}
	s.sendRequest(200, "POST", "/v1/boards/"+board+"/scores/batch", `{"scores":`+string(testutil.Must(json.Marshal(scores)))+`}`)
}

func TestScrape_ReportsEmbeddedStoreMetrics(t *testing.T) {
	s := newTestServer(t, testutil.Must(embedded.Open(t.TempDir())), laurel.Config{Manual: true})
	s.sendRequest(201, "PUT", "/v1/boards/points", `{"guards":{"max":10}}`)
	s.sendRequest(200, "POST", "/v1/boards/points/scores", `{"member":"ada","score":1}`)
	s.sendRequest(422, "POST", "/v1/boards/points/scores", `{"member":"ada"}`)
	s.sendRequest(404, "GET", "/anything", "")
	s.requireMetrics(`commit_batch_size_bucket{le="1"} 1`, `write_conflicts_total 0`, `write_queue_bytes 0`, `largest_ranking_entries 1`,
		`http_request_duration_seconds_count{route="submit"} 2`, `http_errors_total{code="invalid",route="submit"} 1`,
		`http_errors_total{code="not_found",route="unknown"} 1`, `pending_reviews 0`, `survey_ok 1`)
	s.sendRequest(200, "POST", "/v1/boards/points/scores", `{"member":"bo","score":11}`)
	s.requireMetrics(`pending_reviews 1`, `outbox_events 1`)

	for n := range 8 {
		s.sendRequest(201, "PUT", fmt.Sprint("/v1/boards/b", n), `{"shards":2}`)
		s.populateBoard(fmt.Sprint("b", n), 2000)
	}
	s.requireMetrics(`boards 9`, `largest_ranking_entries 2000`, `shard_skew_ratio{board="b0"} 0\.0\d*`)
	require.Equal(t, 5, strings.Count(s.scrapeMetrics(), `board="`), "series with a board label")
}

func TestScrape_ReportsRedisAndBackupMetrics(t *testing.T) {
	redis := redistest.StartSingle(t, "maxmemory 1000000000", "slowlog-log-slower-than -1")
	url, link := sqltest.NewProxiedURL(t, sqltest.NewDatabaseURL(t, sqltest.MariaDB))
	openStore := func() store.Store {
		return testutil.Must(redisstore.Open(t.Context(), redis.URL()+"?replicas=0&mirror=off"))
	}
	s := newTestServer(t, openStore(), laurel.Config{Archive: testutil.Must(archive.Open(t.Context(), url)), Manual: true})
	s.sendRequest(201, "PUT", "/v1/boards/points", `{"shards":2}`)
	s.populateBoard("points", 2000)
	s.requireMetrics(`backup_up 1`, `redis_up{node=".*"} 1`, `redis_memory_limit_bytes.* 1e\+09`, `redis_slow_commands_total.* 0`, `redis_replica_missing.* 0`,
		`redis_replicas_lagging.* 0`, `redis_unsupported.* 0`)
	s.requireMetrics(`backup_lag_seconds 0*\.?0*[1-9].*`)
	require.NoError(t, s.db.SyncBackup(t.Context()))
	s.requireMetrics(`backup_lag_seconds 0`)
	requireNamesMatchDocsAndDashboards(t, s.scrapeMetrics())

	// The slow command count must be able to exceed the slow log's length.
	redis.MustRun("CONFIG", "SET", "slowlog-max-len", "1", "slowlog-log-slower-than", "0")
	for range 10 {
		redis.MustRun("PING")
	}
	replica := redistest.StartReplica(t, redis.Addr)
	replica.Kill()
	testutil.WaitUntil(t, "the replica has disconnected", func() bool { return redis.ReadInfoField("connected_slaves") == "0" })
	link.PartitionAll()
	s.sendRequest(200, "POST", "/v1/boards/points/scores", `{"member":"ada","score":1}`)
	s.requireMetrics(`redis_slow_commands_total.* \d\d+`, `redis_replica_missing.* 1`, `redis_replicas_lagging.* 1`, `backup_up 0`)
	s.requireMetrics(`backup_lag_seconds 0*\.?0*[1-9].*`)

	redis.MustRun("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
	s.requireMetrics(`redis_unsupported.* 1`)
	redis.Kill()
	s.sendRequest(503, "POST", "/v1/boards/points/scores", `{"member":"ada","score":2}`)
	s.requireMetrics(`redis_up.* 0`, `survey_ok 0`, `write_failures_total 1`, `boards 1`)
}

// requireNamesMatchDocsAndDashboards lints scrape, which must contain every metric, and compares its metric names with
// those in the alert rules, the dashboard and the manual.
func requireNamesMatchDocsAndDashboards(t *testing.T, scrape string) {
	require.Empty(t, testutil.Must(promlint.New(strings.NewReader(scrape)).Lint()))
	scrape += "# TYPE laurel_http_errors_total" // absent from this scrape; TestScrape_ReportsEmbeddedStoreMetrics covers it
	namePattern := regexp.MustCompile(`\b(laurel|process)_\w+`)
	for _, file := range []string{"../deploy/alerts.yml", "../deploy/grafana.json"} {
		for _, referencedName := range namePattern.FindAllString(string(testutil.Must(os.ReadFile(file))), -1) {
			isExported := regexp.MustCompile(`(?m)^(# TYPE )?` + referencedName + `\b`).MatchString(scrape)
			require.True(t, isExported, "%s references %s, which is not exported", file, referencedName)
		}
	}
	manual := string(testutil.Must(os.ReadFile("../docs/operations.md")))
	for _, exported := range regexp.MustCompile(`# TYPE laurel_(\w+)`).FindAllStringSubmatch(scrape, -1) {
		require.True(t, strings.Contains(manual, "`"+exported[1]+"`"), "docs/operations.md does not document %s", exported[1])
	}
	require.True(t, jsontext.Value(testutil.Must(os.ReadFile("../deploy/grafana.json"))).IsValid(), "deploy/grafana.json is not valid JSON")
}

func TestPprof_ServesGzipProfilesAndHidesCmdline(t *testing.T) {
	s := newTestServer(t, testutil.Must(embedded.Open(t.TempDir())), laurel.Config{})
	for _, profile := range []string{"heap", "goroutine", "profile?seconds=1"} {
		body := s.sendRequest(200, "GET", "/debug/pprof/"+profile, "")
		require.True(t, strings.HasPrefix(body, "\x1f\x8b"), "profile %s is not gzip-compressed", profile)
	}
	s.sendRequest(404, "GET", "/debug/pprof/cmdline", "")
}
