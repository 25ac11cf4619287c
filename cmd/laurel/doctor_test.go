//go:build unix

package main

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/cmd/laurel/internal/doctor"
	"github.com/laurel/laurel/httpapi"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/metrics"
	"github.com/laurel/laurel/store/embedded"
)

// requireFindings runs laurel doctor, and requires that it exits with status and that each pattern matches a
// finding, formatted as "LEVEL CHECK: DETAIL".
func (s *testCLI) requireFindings(status int, patterns ...string) {
	s.t.Helper()
	actual := s.run("doctor --format json")
	var findings strings.Builder
	for _, f := range decodeJSON[doctor.Report](s.t, actual.stdout).Findings {
		fmt.Fprintf(&findings, "%s %s: %s\n", f.Level, f.Check, f.Detail)
		require.Equal(s.t, f.Level == doctor.OK, f.Fix == "", "a finding must have a fix unless it is ok: %+v", f)
	}
	require.Equal(s.t, status, actual.status, findings.String())
	for _, pattern := range patterns {
		require.Regexp(s.t, "(?m)^"+pattern, findings.String())
	}
}

// waitForReplicas waits until each primary has replicaCount (0 or 1) replicas online.
func waitForReplicas(t *testing.T, replicaCount int, primaries ...*redistest.Server) {
	for _, primary := range primaries {
		testutil.WaitUntil(t, "the primary reports the expected number of replicas", func() bool { return strings.Count(primary.ReadInfoField("slave0"), "online") == replicaCount })
	}
}

func TestDoctor_ChecksEmbeddedStore(t *testing.T) {
	s := newTestCLI(t)
	s.requireFindings(exitFailure, "fail store: there is no Laurel data directory")
	require.Regexp(t, `2 open rankings a member +4\d GiB`, s.mustRun("doctor --members 100000000 --period all --period week").stdout)
	s.requireExit(exitUsage, "requires --members", "doctor --op add")
	s.mustRun("board create points")
	s.mustRun("submit points ada 1")
	s.requireFindings(exitSuccess, "ok store: embedded store", "ok largest: points, period all: entries: 1")
}

func TestDoctor_ReportsFullDisk(t *testing.T) {
	const key = "a-key-that-is-long-enough"
	diskFull := &errorfs.Toggle{Injector: errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileWrite {
			return syscall.ENOSPC
		}
		return nil
	})}
	embeddedStore, err := embedded.Open("data", embedded.WithFS(errorfs.Wrap(vfs.NewMem(), diskFull)))
	require.NoError(t, err)
	var log strings.Builder
	db, err := laurel.Open(t.Context(), embeddedStore, laurel.Config{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	require.NoError(t, err)
	defer db.Close()
	api, err := httpapi.New(db, httpapi.Config{AdminKeys: []string{key}, Metrics: metrics.New(db)})
	require.NoError(t, err)
	server := httptest.NewServer(api)
	defer server.Close()
	requireResponse := func(path, expected string) {
		t.Helper()
		r, w := httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil), httptest.NewRecorder()
		r.Header.Set("Authorization", "Bearer "+key)
		api.ServeHTTP(w, r)
		require.Equal(t, http.StatusOK, w.Code, "%s: %s", path, w.Body)
		require.Contains(t, w.Body.String(), expected, path)
	}
	s := newTestCLI(t).withEnv("LAUREL_STORE="+server.URL, "LAUREL_KEY="+key)
	s.mustRun("board create points")
	requireResponse("/metrics", "\nlaurel_disk_failed 0\n")

	diskFull.On()
	_, err = db.EnsureBoard(t.Context(), "more", laurel.Spec{})
	require.Error(t, err)
	s.requireFindings(exitFailure, "fail disk: the disk is full; free disk space", "ok boards")
	requireResponse("/metrics", "\nlaurel_disk_failed 1\n")
	require.HTTPStatusCode(t, api.ServeHTTP, http.MethodGet, "/readyz", nil, http.StatusServiceUnavailable)
	require.NoError(t, db.Close())
	require.Equal(t, 1, strings.Count(log.String(), `level=ERROR msg="the embedded store accepts no more writes" error="the disk is full`), log.String())
}

func TestDoctor_ChecksStandaloneRedis(t *testing.T) {
	redis := redistest.StartSingle(t, "appendonly yes", "appendfsync no", "maxmemory 1gb")
	s := newTestCLI(t).withEnv("LAUREL_STORE=" + redis.URL())
	s.requireFindings(exitSuccess, "warn persistence: appendfsync no", "warn replicas: none", "ok memory", "ok clock", "warn backup: no SQL")

	redis.MustRun("ACL", "SETUSER", "managed", "on", ">hunter2", "~*", "+@all", "-config", "-slowlog")
	s.withEnv("LAUREL_STORE=redis://managed:hunter2@"+redis.Addr).requireFindings(exitSuccess, "ok persistence: .* not read", "ok server: .*noeviction")
	wrongPassword := s.withEnv("LAUREL_STORE=redis://managed:hunter3@" + redis.Addr)
	wrongPassword.requireFindings(exitFailure, "fail store: .*WRONGPASS")
	require.NotContains(t, fmt.Sprint(wrongPassword.run("doctor")), "hunter3")

	replica := redistest.StartReplica(t, redis.Addr)
	waitForReplicas(t, 1, redis)
	s.requireFindings(exitSuccess, "ok replicas: 1")
	s.withEnv("LAUREL_STORE="+redis.URL()+"?replicas=0").requireFindings(exitSuccess, "warn replicas: replicas=0")
	redis.MustRun("ACL", "SETUSER", "managed", "-wait")
	s.withEnv("LAUREL_STORE=redis://managed:hunter2@"+redis.Addr).requireFindings(exitFailure, "fail server: .*rejects WAIT", "fail replicas: WAIT is forbidden")
	s.withEnv("LAUREL_STORE="+replica.URL()).requireFindings(exitFailure, "fail server: .*the server is a replica")
	replica.Kill()
	waitForReplicas(t, 0, redis)
	redis.MustRun("CONFIG", "SET", "maxmemory-policy", "allkeys-lru", "maxmemory", "1mb")
	s.requireFindings(exitFailure, "fail server: .*allkeys-lru", "fail memory: .*less than 30%", "fail replicas: .*missing")
	redis.Kill()
	s.requireFindings(exitFailure, "fail store: .*refused")
}

func TestDoctor_ChecksSentinelAndCluster(t *testing.T) {
	set := redistest.StartSentinelSet(t)
	waitForReplicas(t, 1, set.Primary)
	newTestCLI(t).withEnv("LAUREL_STORE="+set.URL()).requireFindings(exitSuccess, "ok replicas: 1", "warn persistence: appendonly is off")
	cluster := redistest.StartCluster(t)
	waitForReplicas(t, 1, cluster.Primaries...)
	s := newTestCLI(t).withEnv("LAUREL_STORE=" + cluster.URL())
	s.requireFindings(exitSuccess, "(?s)(ok replicas: 1.*){3}", "ok node skew", "warn memory: .*no maxmemory")
	cluster.Replicas[1].Kill()
	waitForReplicas(t, 0, cluster.Primaries[1])
	s.requireFindings(exitFailure, "(?s)(ok replicas: 1.*){2}", "fail replicas: .*missing", "ok boards")
}

func TestDoctor_ReportsStaleBackup(t *testing.T) {
	withoutSQL := newTestCLI(t).withEnv("LAUREL_STORE="+redistest.StartSingle(t).URL(), "LAUREL_ADMIN_KEY=a-key-that-is-long-enough")
	withSQL := withoutSQL.withEnv("LAUREL_SQL=sqlite:" + filepath.Join(t.TempDir(), "backup.db"))
	withSQL.mustRun("board create points")
	withoutSQL.mustRun("submit points ada 1")
	withSQL.requireFindings(exitFailure, "fail backup: it lacks writes")

	server, url := withSQL.startServer()
	withSQL.mustRun("submit points bo 1") // brings the backup up to date
	newTestCLI(t).withEnv("LAUREL_STORE="+url, "LAUREL_KEY="+withoutSQL.env["LAUREL_ADMIN_KEY"]).requireFindings(exitSuccess, "ok backup", "ok server: ", "ok largest: points")
	server.stop()
}
