package soak

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/internal/testutil/redistest"
)

// testServer is a restartable Laurel subprocess. Each process inherits the same listening socket, so no other
// program can bind the port between restarts.
type testServer struct {
	t           *testing.T
	addr        string
	socket, log *os.File
	// proxy sits between client and the server, to inject faults.
	proxy  *redistest.Proxy
	client *client.Client
	// livePage is the most recent page from the server's live stream.
	livePage atomic.Pointer[laurel.Page]

	kill func()
}

func newTestServer(t *testing.T) *testServer {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer listener.Close()
	s := &testServer{t: t, addr: listener.Addr().String(), kill: func() {}}
	s.socket, err = listener.File()
	require.NoError(t, err)
	s.log, err = os.Create(filepath.Join(t.ArtifactDir(), fmt.Sprint(listener.Addr().(*net.TCPAddr).Port, ".log")))
	require.NoError(t, err)
	s.proxy = redistest.StartProxy(t, s.addr)
	// The client's retry window is short, so that both its retries and the workers' retries are exercised.
	s.client, err = client.New("http://"+s.proxy.Addr, adminKey, client.WithRetryFor(100*time.Millisecond))
	require.NoError(t, err)
	t.Cleanup(func() {
		s.kill()
		require.NoError(t, errors.Join(s.client.Close(), s.socket.Close(), s.log.Close()))
		if text, _ := os.ReadFile(s.log.Name()); t.Failed() {
			t.Logf("log tail of server %s:\n%s", s.addr, text[max(len(text)-6000, 0):])
		}
	})
	return s
}

func (s *testServer) startProcess(config serverConfig) {
	text, err := json.Marshal(config, durationsAsNanoseconds)
	require.NoError(s.t, err)
	program, err := os.Executable()
	require.NoError(s.t, err)
	process := exec.Command(program)
	process.Env = append(os.Environ(), configEnvVar+"="+string(text), "GORACE=halt_on_error=1")
	process.Stderr, process.ExtraFiles = s.log, []*os.File{s.socket}
	_, err = process.StdinPipe()
	require.NoError(s.t, err)
	require.NoError(s.t, process.Start())
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		if err := process.Wait(); process.ProcessState.Exited() {
			s.t.Errorf("server %s exited unexpectedly: %v", s.addr, err)
		}
	}()
	s.kill = func() {
		_ = process.Process.Kill() // fails only if the process has already exited
		<-exited
	}
}

// getDirect returns the body of GET path, using a new connection that bypasses the proxy.
func (s *testServer) getDirect(path string) []byte {
	direct := http.Client{Timeout: waitTimeout, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := direct.Get("http://" + s.addr + path)
	require.NoError(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	return body
}

func (s *testServer) fetchUsage() (u resourceUsage) {
	require.NoError(s.t, json.Unmarshal(s.getDirect("/usage"), &u))
	return u
}

// saveProfiles saves heap and goroutine profiles, for finding a leak with go tool pprof -diff_base.
func (s *testServer) saveProfiles(suffix string) {
	for _, name := range []string{"heap", "goroutine"} {
		require.NoError(s.t, os.WriteFile(filepath.Join(s.t.ArtifactDir(), name+"."+suffix), s.getDirect("/debug/pprof/"+name+"?gc=1"), 0o600))
	}
}

const livePageSize = 10

// watchLivePage stores each page of the live stream in s.livePage until ctx is done.
func (s *testServer) watchLivePage(ctx context.Context) {
	for ctx.Err() == nil {
		for page, err := range s.client.Board(pointsBoard).Live(ctx, laurel.PageQuery{Limit: livePageSize}) {
			if err == nil {
				s.livePage.Store(&page)
			} else if ctx.Err() == nil && (s.livePage.Load() != nil || !isTransient(err)) {
				s.t.Errorf("the live stream failed: %v", err)
				return
			}
		}
	}
}
