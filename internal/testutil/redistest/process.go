// Package redistest starts real Redis servers on free loopback ports for tests and benchmarks, and injects
// network and process faults. It requires a Unix system.
//
// The executable is $LAUREL_TEST_REDIS, or else redis-server from PATH.
package redistest

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/redis/rueidis"

	"github.com/laurel/laurel/internal/testutil"
)

// ErrNotInstalled means that the server executable was not found.
var ErrNotInstalled = errors.New("no Redis server found; install one with scripts/install-servers")

// Process is one server with a temporary data directory. If the parent process dies, the server is killed and
// the directory is removed. Only RunCommand is safe for concurrent use.
type Process struct {
	// Addr is 127.0.0.1:PORT. It does not change across restarts.
	Addr string

	program, dir string
	flags        []string

	server, watchdog *exec.Cmd
	watchdogInput    io.WriteCloser
	exited           chan struct{}
	portReleasers    []func()
}

// StartProcess starts a server without persistence. Each element of config is a line of redis.conf, in which $PORT
// expands to the server's port and $BUS to another free port. The caller must call Stop. Tests use StartSingle
// instead.
func StartProcess(config ...string) (*Process, error) {
	return startWithFlags(nil, append([]string{`save ""`, "repl-diskless-sync-delay 0"}, config...))
}

func startWithFlags(flags, config []string) (*Process, error) {
	program, err := exec.LookPath(cmp.Or(os.Getenv("LAUREL_TEST_REDIS"), "redis-server"))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotInstalled, err)
	}
	// Retry, because another process may bind a port between its reservation and its use.
	for range 5 {
		p := &Process{program: program, flags: flags}
		if p.dir, err = os.MkdirTemp("", "redistest"); err != nil {
			return nil, err
		}
		if err := p.startWatchdog(); err != nil {
			return nil, errors.Join(err, os.Remove(p.dir))
		}
		if err = p.writeConfig(config); err == nil {
			err = p.launchServer()
		}
		if err == nil {
			return p, nil
		}
		p.Stop()
	}
	return nil, err
}

func (p *Process) writeConfig(config []string) error {
	port := p.reservePort()
	p.Addr = net.JoinHostPort("127.0.0.1", port)
	lines := append([]string{"bind 127.0.0.1", "port $PORT", `logfile "log"`, fmt.Sprintf("unixsocket %q", p.filePath("socket"))}, config...)
	text := strings.NewReplacer("$PORT", port, "$BUS", p.reservePort()).Replace(strings.Join(lines, "\n") + "\n")
	return os.WriteFile(p.filePath("redis.conf"), []byte(text), 0o600)
}

func (p *Process) reservePort() string {
	port, release := ReservePort()
	p.portReleasers = append(p.portReleasers, release)
	return port
}

func (p *Process) filePath(name string) string { return filepath.Join(p.dir, name) }

// startWatchdog starts a shell that kills the server and removes p.dir when its standard input closes, which
// happens however this process exits. The last line of that input is the server's PID, or empty while no
// server runs.
func (p *Process) startWatchdog() (err error) {
	const script = `trap '' INT TERM HUP; pid=; while read -r line; do pid=$line; done; [ -z "$pid" ] || kill -KILL "$pid"; rm -rf "$0"`
	p.watchdog = exec.Command("sh", "-c", script, p.dir)
	if p.watchdogInput, err = p.watchdog.StdinPipe(); err != nil {
		return err
	}
	return p.watchdog.Start()
}

// launchServer starts the server process and waits until it responds to PING.
func (p *Process) launchServer() (err error) {
	var output strings.Builder
	server := exec.Command(p.program, append([]string{p.filePath("redis.conf")}, p.flags...)...)
	server.Dir, server.Stderr, server.WaitDelay = p.dir, &output, time.Second
	if err := server.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	p.server, p.exited = server, exited
	go func() {
		_ = server.Wait() // The server is killed, or fails at startup, which is reported below.
		close(exited)
	}()

	if _, err := fmt.Fprintln(p.watchdogInput, p.PID()); err != nil {
		return err
	}

	for deadline := time.Now().Add(testutil.WaitTimeout); time.Now().Before(deadline); {
		if _, err = p.RunCommand("PING"); err == nil {
			return nil
		}
		select {
		case <-exited:
			return fmt.Errorf("%s exited during startup:\n%s%s", p.program, &output, p.readLog())
		case <-time.After(5 * time.Millisecond):
		}
	}
	return fmt.Errorf("%s does not respond to PING: %w\n%s", p.program, err, p.readLog())
}

// URL returns the server's redis:// URL.
func (p *Process) URL() string { return "redis://" + p.Addr }

// PID returns the server's process ID.
func (p *Process) PID() int { return p.server.Process.Pid }

// readLog returns the contents of the server's log file.
func (p *Process) readLog() string {
	text, _ := os.ReadFile(p.filePath("log"))
	return string(text)
}

// RunCommand runs a command as the default user on a new Unix socket connection, which bypasses proxies and TLS.
func (p *Process) RunCommand(command ...string) (rueidis.RedisMessage, error) {
	client, err := rueidis.NewClient(rueidis.ClientOption{
		InitAddress: []string{p.Addr}, ForceSingleClient: true, DisableCache: true, DisableRetry: true,
		PipelineMultiplex: -1, RingScaleEachConn: 1, ReadBufferEachConn: 4096, WriteBufferEachConn: 4096,
		ConnWriteTimeout: testutil.WaitTimeout, ClientSetInfo: rueidis.DisableClientSetInfo,
		DialCtxFn: func(ctx context.Context, _ string, dialer *net.Dialer, _ *tls.Config) (net.Conn, error) {
			return dialer.DialContext(ctx, "unix", p.filePath("socket"))
		},
	})
	if err != nil {
		return rueidis.RedisMessage{}, err
	}
	defer client.Close()
	return client.Do(context.Background(), client.B().Arbitrary(command...).Build()).ToMessage()
}

// Kill terminates the server with SIGKILL and retains its data directory. It has no effect on a server that
// has exited.
func (p *Process) Kill() {
	if p.server != nil {
		_ = p.server.Process.Kill() // Fails only if the process has already exited.
		fmt.Fprintln(p.watchdogInput)
		<-p.exited
	}
}

// Stop kills the server and removes its data directory.
func (p *Process) Stop() {
	p.Kill()
	p.watchdogInput.Close()
	_ = p.watchdog.Wait() // A leftover directory does not fail the test.
	for _, release := range p.portReleasers {
		release()
	}
}
