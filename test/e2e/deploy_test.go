//go:build unix

package e2e

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
)

func TestAlerts_FireAtThresholds(t *testing.T) {
	requireProgram(t, "promtool")
	shell{dir: filepath.Join(repoRoot, "deploy")}.runCommand(t, "promtool check config --syntax-only prometheus.yml; promtool test rules alerts_test.yml")
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(readFile(repoRoot, "deploy", "alerts.yml"), -1) {
		for _, file := range []string{"deploy/alerts_test.yml", "docs/operations.md"} {
			require.Contains(t, readFile(repoRoot, file), alert[1], "%s must mention every alert", file)
		}
	}
}

func TestDashboard_QueriesParse(t *testing.T) {
	requireProgram(t, "promtool")
	rules := "groups:\n- name: dashboard\n  rules:\n"
	for _, query := range regexp.MustCompile(`"expr": ("(?:\\.|[^"\\])*")`).FindAllStringSubmatch(readFile(repoRoot, "deploy", "grafana.json"), -1) {
		rules += "  - {record: query, expr: " + strings.ReplaceAll(query[1], "$__rate_interval", "1m") + "}\n"
	}
	sh := shell{dir: t.TempDir()}
	writeFile(t, filepath.Join(sh.dir, "rules.yml"), rules)
	require.NotContains(t, sh.runCommand(t, "promtool check rules --lint none rules.yml"), " 0 rules", "the dashboard has no queries")
}

func TestSystemdUnit_PassesVerification(t *testing.T) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip(err)
	}
	sh := shell{dir: t.TempDir()}
	writeFile(t, filepath.Join(sh.dir, "laurel.service"), renderDeployFile(t, "laurel.service", "/usr/local/bin", installRelease(t)))
	// systemd-analyze exits with 0 on an unknown setting and also warns about unrelated units, so check its output.
	require.NotContains(t, sh.runCommand(t, "systemd-analyze verify ./laurel.service 2>&1"), "laurel.service")
}

func TestSystemdUnit_RestartsAfterEveryFailure(t *testing.T) {
	unit := readFile(repoRoot, "deploy", "laurel.service")
	require.Contains(t, unit, "\nRestart=on-failure\n")
	require.NotRegexp(t, `(?m)^(RestartPrevent|Success)ExitStatus`, unit)
}

func TestRedisConfig_PersistsAndPassesDoctor(t *testing.T) {
	redis := redistest.StartSingle(t, readFile(repoRoot, "deploy", "redis.conf"))
	sh := newLaurelShell(t, installRelease(t), "LAUREL_STORE="+redis.URL())
	checkImportAndTop(t, sh)
	redis.MustRun("CONFIG", "SET", "appendfsync", "always") // so that every write is on disk before the kill, even if the disk is slow
	redis.MustRun("SET", "synced", "1")
	redis.Restart()
	actual := sh.runCommand(t, "laurel doctor")
	for _, expected := range []string{`ok .*noeviction`, `ok .*appendfsync everysec`, `ok .* used of 8 GiB`, `file, period all: entries: 3`} {
		require.Regexp(t, expected, actual)
	}
}

func TestServe_OmitsSecretsFromLogsAndResponses(t *testing.T) {
	redis := redistest.StartSingle(t)
	redis.MustRun("ACL", "SETUSER", "laurel", "on", ">s3cret-redis", "~*", "+@all")
	// The proxy refuses all connections, so every SQL call fails.
	sqlProxy := redistest.StartProxy(t, redis.Addr)
	sqlProxy.PartitionAll()
	sh := newLaurelShell(t, installRelease(t), "LAUREL_ADMIN_KEY=s3cret-admin-0123456789", "LAUREL_LOG_LEVEL=debug")
	sh.runCommand(t, "laurel board create points --store "+redis.URL())
	server := sh.startProcess(t, "laurel serve --store redis://laurel:s3cret-redis@"+redis.Addr+" --sql postgres://laurel:s3cret-sql@"+sqlProxy.Addr+"/laurel")
	curl := requireProgram(t, "curl") + ` -s -H "Authorization: Bearer $LAUREL_ADMIN_KEY" ` + server.waitForAddress(t)
	testutil.WaitUntil(t, "the backup has failed", func() bool { return strings.Contains(readFile(server.logPath), "work=backup") })
	responses := sh.runCommand(t, curl+"/v1/figures")
	redis.Kill()
	responses += sh.runCommand(t, curl+"/readyz")
	for _, path := range []string{"/v1/boards/points/live?token=s3cret-token", "/v1/boards/points/entries", "/metrics"} {
		responses += sh.runCommand(t, curl+"'"+path+"' -m 2 || true")
	}
	server.stopWithSignal(t, syscall.SIGTERM)
	log := readFile(server.logPath)
	require.NotContains(t, log+responses, "s3cret")
	require.Contains(t, log, "store is unreachable", "responses:\n%s", responses)
}
