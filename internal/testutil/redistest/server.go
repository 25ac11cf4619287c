package redistest

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/rueidis"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil"
)

// Server is a Process that is owned by a test. Its methods fail the test on any error.
type Server struct {
	*Process
	tb testing.TB
}

// StartSingle starts a server as StartProcess does, and stops it when the test ends. If no server is installed, it
// fails the test when $CI is set and skips it otherwise.
func StartSingle(tb testing.TB, config ...string) *Server {
	tb.Helper()
	process, err := StartProcess(config...)
	return newTestServer(tb, process, err)
}

func newTestServer(tb testing.TB, process *Process, err error) *Server {
	tb.Helper()
	if errors.Is(err, ErrNotInstalled) && os.Getenv("CI") == "" {
		tb.Skip(err)
	}
	require.NoError(tb, err)
	tb.Cleanup(process.Stop)
	return &Server{process, tb}
}

// StartReplica starts a replica of the server at the address primary, and waits until it is synchronized.
func StartReplica(tb testing.TB, primary string, config ...string) *Server {
	tb.Helper()
	replica := StartSingle(tb, append([]string{"replicaof " + strings.Replace(primary, ":", " ", 1)}, config...)...)
	replica.WaitForSync()
	return replica
}

// WaitForSync waits until the replica's link to its primary is up.
func (s *Server) WaitForSync() {
	s.tb.Helper()
	testutil.WaitUntil(s.tb, "the replica is synchronized", func() bool { return s.ReadInfoField("master_link_status") == "up" })
}

// CountOnlineReplicas returns the number of replicas that the server lists as online.
func (s *Server) CountOnlineReplicas() int {
	s.tb.Helper()
	return strings.Count(s.MustRunString("INFO", "replication"), "state=online")
}

// MustRun runs a command and fails the test on any error other than a nil reply.
func (s *Server) MustRun(command ...string) *rueidis.RedisMessage {
	s.tb.Helper()
	message, err := s.RunCommand(command...)
	if !rueidis.IsRedisNil(err) {
		require.NoError(s.tb, err, "%s on %s", strings.Join(command, " "), s.Addr)
	}
	return &message
}

// MustRunString runs a command and returns its string reply.
func (s *Server) MustRunString(command ...string) string {
	s.tb.Helper()
	text, err := s.MustRun(command...).ToString()
	require.NoError(s.tb, err, "%s on %s", strings.Join(command, " "), s.Addr)
	return text
}

// ReadInfoField returns the value of an INFO field, or "" if the field is absent.
func (s *Server) ReadInfoField(field string) string {
	s.tb.Helper()
	var text string
	// Retry, because a Sentinel closes a server's connections when it changes the server's role.
	testutil.WaitUntil(s.tb, s.Addr+" responds to INFO", func() bool {
		message, err := s.RunCommand("INFO", "everything")
		text, _ = message.ToString()
		return err == nil
	})
	_, rest, _ := strings.Cut(text, "\n"+field+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}

// ReadCPUSeconds returns the user and system CPU time that the server has consumed.
func (s *Server) ReadCPUSeconds() float64 {
	user, _ := strconv.ParseFloat(s.ReadInfoField("used_cpu_user"), 64)
	system, _ := strconv.ParseFloat(s.ReadInfoField("used_cpu_sys"), 64)
	return user + system
}

// Restart kills the server if it is running, and starts it again with the same port and data directory.
func (s *Server) Restart() {
	s.tb.Helper()
	s.Kill()
	require.NoError(s.tb, s.launchServer())
}

// Pause suspends the server with SIGSTOP. Its connections stay open but receive no replies.
func (s *Server) Pause() { s.sendSignal("-STOP") }

// Resume continues a paused server.
func (s *Server) Resume() { s.sendSignal("-CONT") }

func (s *Server) sendSignal(name string) {
	s.tb.Helper()
	// Package syscall lacks SIGSTOP and SIGCONT on some of the systems that the module builds for.
	err := exec.Command("sh", "-c", `kill "$0" "$1"`, name, strconv.Itoa(s.PID())).Run()
	require.NoError(s.tb, err, "kill %s", name)
}

func (s *Server) port() string { return parsePort(s.Addr) }

func parsePort(address string) string { return address[strings.LastIndex(address, ":")+1:] }

func joinAddresses(servers []*Server) string {
	addresses := make([]string, len(servers))
	for i, server := range servers {
		addresses[i] = server.Addr
	}
	return strings.Join(addresses, ",")
}
