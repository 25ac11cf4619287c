//go:build unix

package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// TestMain runs main if RUN_AS_LAUREL is set, so that tests can start the test binary as the laurel program.
func TestMain(m *testing.M) {
	if os.Getenv("RUN_AS_LAUREL") != "" {
		main()
	}
	os.Exit(m.Run())
}

// outputBuffer collects a child process's output, and signals changed on each write.
type outputBuffer struct {
	mu      sync.Mutex
	text    strings.Builder
	changed chan struct{}
}

func (b *outputBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	select {
	case b.changed <- struct{}{}:
	default:
	}
	return b.text.Write(p)
}

func (b *outputBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

type childProcess struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr outputBuffer
	exited         chan struct{}
}

func (s *testCLI) newCommand(line string) *exec.Cmd {
	program, err := os.Executable()
	require.NoError(s.t, err)
	cmd := exec.CommandContext(s.t.Context(), program, strings.Fields(line)...)
	cmd.Env = []string{"RUN_AS_LAUREL=1", "GORACE=atexit_sleep_ms=0"}
	for name, value := range s.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// startProcess runs line in a child process, which is killed when the test ends.
func (s *testCLI) startProcess(line string) *childProcess {
	p := &childProcess{t: s.t, cmd: s.newCommand(line), exited: make(chan struct{})}
	p.stderr.changed = make(chan struct{}, 1)
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	require.NoError(s.t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait()
		close(p.exited)
	}()
	s.t.Cleanup(func() { <-p.exited })
	return p
}

// startServer starts laurel serve on a free port, and returns its process and URL.
func (s *testCLI) startServer() (*childProcess, string) {
	s.t.Helper()
	p := s.startProcess("serve --listen 127.0.0.1:0")
	return p, p.waitForStderr(`msg=serving url=(\S+) .*\n`)[1]
}

// waitForStderr waits until the process's standard error matches pattern, and returns the submatches.
func (p *childProcess) waitForStderr(pattern string) []string {
	p.t.Helper()
	for exited := false; ; {
		if groups := regexp.MustCompile(pattern).FindStringSubmatch(p.stderr.String()); groups != nil {
			return groups
		}
		require.False(p.t, exited, "the process exited without writing %s:\n%s", pattern, &p.stderr)
		select {
		case <-p.stderr.changed:
		case <-p.exited:
			exited = true
		}
	}
}

func (p *childProcess) requireSuccess() {
	p.t.Helper()
	<-p.exited
	require.True(p.t, p.cmd.ProcessState.Success(), "%v:\n%s", p.cmd.ProcessState, &p.stderr)
}

func (p *childProcess) stop() {
	p.t.Helper()
	require.NoError(p.t, p.cmd.Process.Signal(syscall.SIGTERM))
	p.requireSuccess()
}

func (p *childProcess) kill() {
	require.NoError(p.t, p.cmd.Process.Kill())
	<-p.exited
}
