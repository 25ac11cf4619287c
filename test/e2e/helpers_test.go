//go:build unix

package e2e

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil"
)

const releaseVersion = "v0.0.1-test"

// repoRoot is the repository's root directory. sharedTempDir is outside the repository and shared by all tests.
var repoRoot, sharedTempDir string

func TestMain(m *testing.M) {
	repoRoot, sharedTempDir = testutil.Must(filepath.Abs("../..")), testutil.Must(os.MkdirTemp("", "laurel-e2e"))
	defer os.RemoveAll(sharedTempDir)
	m.Run()
}

func readFile(path ...string) string {
	return string(testutil.Must(os.ReadFile(filepath.Join(path...))))
}

func writeFile(t *testing.T, path, text string) string {
	t.Helper()
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// requireProgram returns the path of the named program. If it is missing, the test is skipped, or fails if CI is set.
func requireProgram(t *testing.T, name string) string {
	t.Helper()
	for _, candidate := range []string{name, "/usr/sbin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	if os.Getenv("CI") == "" {
		t.Skipf("%s is missing; see scripts/install-tools", name)
	}
	t.Fatalf("%s is missing", name)
	return ""
}

// shell runs sh command lines in dir, with GOPROXY=off and without the user's LAUREL_ environment variables.
type shell struct {
	dir string
	env []string
}

func (s shell) newCommand(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", "-ec", line)
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "LAUREL_") || strings.HasPrefix(v, "GIT_") && !strings.HasPrefix(v, "GIT_CONFIG")
	})
	cmd.Dir, cmd.Env = s.dir, slices.Concat(inherited, []string{"GOPROXY=off", "GOWORK=off", "CGO_ENABLED=0", "no_proxy=*"}, s.env)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

func (s shell) tryCommand(ctx context.Context, line string) (string, error) {
	var stderr strings.Builder
	cmd := s.newCommand(ctx, line)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", line, err, stdout, &stderr)
	}
	return string(stdout), err
}

// runCommand runs line, requires it to succeed, and returns its standard output.
func (s shell) runCommand(t *testing.T, line string) string {
	t.Helper()
	stdout, err := s.tryCommand(t.Context(), line)
	require.NoError(t, err)
	return stdout
}

// backgroundProcess is a long-running command. It is killed when its test ends.
type backgroundProcess struct {
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
}

func (s shell) startProcess(t *testing.T, line string) *backgroundProcess {
	t.Helper()
	log := testutil.Must(os.Create(filepath.Join(t.TempDir(), "log")))
	defer log.Close()
	p := &backgroundProcess{s.newCommand(t.Context(), "exec "+line), log.Name(), make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = log, log
	require.NoError(t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // stopWithSignal returns the exit state
		close(p.exited)
	}()
	t.Cleanup(func() {
		if <-p.exited; t.Failed() {
			t.Logf("%s:\n%s", line, readFile(p.logPath))
		}
	})
	return p
}

// waitForAddress waits until the server logs its listen address, and returns it. It has no timeout, because
// go run may have to compile the server first.
func (p *backgroundProcess) waitForAddress(t *testing.T) string {
	t.Helper()
	for {
		if found := regexp.MustCompile(`http://(127\.0\.0\.1:\d+)\D`).FindStringSubmatch(readFile(p.logPath)); found != nil {
			return found[1]
		}
		select {
		case <-p.exited:
			t.Fatal("the server exited during startup")
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// stopWithSignal sends signal to the process group, as a terminal does, and waits for the process to exit.
func (p *backgroundProcess) stopWithSignal(t *testing.T, signal syscall.Signal) *os.ProcessState {
	t.Helper()
	require.NoError(t, syscall.Kill(-p.cmd.Process.Pid, signal))
	testutil.WaitUntil(t, "the process has exited", func() bool {
		select {
		case <-p.exited:
			return true
		default:
			return false
		}
	})
	return p.cmd.ProcessState
}

// trackSourceFiles lists every directory of the repository, so that a changed file invalidates the go test cache.
// The cache does not track files that only subprocesses read.
var trackSourceFiles = sync.OnceValue(func() error {
	return filepath.WalkDir(repoRoot, func(_ string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		return nil
	})
})

var buildReleaseOnce = sync.OnceValues(func() (string, error) {
	name := fmt.Sprintf("laurel_%s_%s_%s", releaseVersion, runtime.GOOS, runtime.GOARCH)
	_, err := shell{sharedTempDir, []string{"DIST=.", "RELEASE_FLAGS=", "ROOT=" + repoRoot}}.tryCommand(context.Background(), fmt.Sprintf(
		`"$ROOT/scripts/release" %s %s/%s; shasum -a 256 -c SHA256SUMS; tar -xzf %s.tar.gz`, releaseVersion, runtime.GOOS, runtime.GOARCH, name))
	return filepath.Join(sharedTempDir, name), err
})

// installRelease builds and unpacks the release archive for this platform, once, and returns its directory.
func installRelease(t *testing.T) string {
	t.Helper()
	requireProgram(t, "shasum")
	require.NoError(t, trackSourceFiles())
	releaseDir, err := buildReleaseOnce()
	require.NoError(t, err)
	return releaseDir
}

// newLaurelShell returns a shell in a new temporary directory, with binDir first on its PATH.
func newLaurelShell(t *testing.T, binDir string, env ...string) shell {
	return shell{t.TempDir(), append([]string{"PATH=" + binDir + ":" + os.Getenv("PATH"), "LAUREL_LISTEN=127.0.0.1:0"}, env...)}
}

// renderDeployFile returns the contents of deploy/name with replacements applied. pairs alternates old and new
// strings, and each old string must occur in the file.
func renderDeployFile(t *testing.T, name string, pairs ...string) string {
	t.Helper()
	text := readFile(repoRoot, "deploy", name)
	for pair := range slices.Chunk(pairs, 2) {
		require.Contains(t, text, pair[0], "deploy/%s", name)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
