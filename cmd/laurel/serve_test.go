//go:build unix

package main

import (
	"bufio"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/cmd/laurel/internal/connect"
	"github.com/laurel/laurel/cmd/laurel/internal/fsutil"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/internal/testutil/sqltest"
)

func TestJSONOutput_MatchesHTTPResponse(t *testing.T) {
	s, _, url := newServedCLI(t)
	s.mustRun(`submit points ada 9007199254740993 --scope jp --data {"a":"<b>"}`)
	s.mustRun("submit points bob 3")
	mustSendRequest(t, http.MethodPut, url+"/v1/members/ada", testAdminKey, `{"name":"Ada"}`)
	for line, path := range map[string]string{
		"board list":                       "",
		"board show points":                "/points",
		"top points --limit 1 --profiles":  "/points/entries?limit=1&profiles=true",
		"top points --scope none --me ada": "/points/entries?scope=none&me=ada",
		"rank points bob":                  "/points/entries?limit=5&around=bob&me=bob",
		"stats points":                     "/points/stats?buckets=10",
		"rankings points":                  "/points/rankings",
	} {
		actual, expected := s.mustRun(line+" --format json").stdout, mustSendRequest(t, http.MethodGet, url+"/v1/boards"+path, testAdminKey, "")
		require.JSONEq(t, expected, actual, "laurel %s", line)
	}
}

func TestServe_StoresAdminKeyInPrivateFile(t *testing.T) {
	for name, configure := range map[string]func(*testCLI) (*testCLI, string){
		"embedded": func(s *testCLI) (*testCLI, string) { return s, s.dataDirectory },
		"redis": func(s *testCLI) (*testCLI, string) {
			home := s.t.TempDir()
			return s.withEnv("LAUREL_STORE="+redistest.StartSingle(s.t).URL(), "HOME="+home), home
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, parentDirectory := configure(newTestCLI(t))
			server, _ := s.startServer()
			path := strings.Trim(server.waitForStderr(`admin_key_file=(.*) version`)[1], `"`)
			key := readPrivateFile(t, path)
			s.mustRun("board create points")
			server.stop()
			require.True(t, strings.HasPrefix(path, parentDirectory), "%s is not under %s", path, parentDirectory)
			require.NotContains(t, server.stderr.String()+server.stdout.String(), key)
			require.NoError(t, os.Chmod(path, 0o644))
			_, url := s.startServer()
			mustSendRequest(t, http.MethodGet, url+"/v1/boards/points", key, "")
			readPrivateFile(t, path)
		})
	}
}

func TestServe_AcceptsShortAdminKeyOnlyOnLoopback(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t).withEnv("LAUREL_ADMIN_KEY=secret")
	s.requireExit(exitUsage, "could be guessed", "serve --listen :0")
	server, url := s.startServer()
	server.waitForStderr("could be guessed")
	mustSendRequest(t, http.MethodGet, url+"/v1/boards", "secret", "")
}

func TestServe_DrainsInFlightRequestOnSIGTERM(t *testing.T) {
	s, server, url := newServedCLI(t)
	conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
	require.NoError(t, err)
	defer conn.Close()
	responses := bufio.NewReader(conn)
	exchange := func(text string, expected int) {
		_, err := io.WriteString(conn, text)
		require.NoError(t, err)
		response, err := http.ReadResponse(responses, nil)
		require.NoError(t, err)
		defer response.Body.Close()
		require.Equal(t, expected, response.StatusCode)
	}
	const body = `{"member":"ada","score":5}`
	exchange(fmt.Sprintf("POST /v1/boards/points/scores HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n"+
		"Content-Type: application/json\r\nContent-Length: %d\r\nExpect: 100-continue\r\n\r\n", testAdminKey, len(body)), http.StatusContinue)
	require.NoError(t, server.cmd.Process.Signal(syscall.SIGTERM))
	server.waitForStderr("msg=draining")
	exchange(body, http.StatusOK)
	server.requireSuccess()
	s.requireOutput("submit points ada 0", "unchanged: ada has 5, rank 1 in period all\n")
}

func TestServe_KeepsEachAcknowledgedSubmitOnceAfterKill(t *testing.T) {
	s, server, url := newServedCLI(t)
	const callers, submitsBeforeKill = 16, 600
	var total atomic.Int64
	var acknowledged [callers][]string
	var group sync.WaitGroup
	for caller := range callers {
		group.Go(func() {
			for n := 0; ; n++ {
				member := fmt.Sprint(caller, "-", n)
				status, _, err := sendRequest(http.MethodPost, url+"/v1/boards/points/scores", testAdminKey, `{"score":1,"member":"`+member+`"}`)
				if err != nil || status != http.StatusOK {
					return
				}
				if acknowledged[caller] = append(acknowledged[caller], member); total.Add(1) == submitsBeforeKill {
					_ = server.cmd.Process.Kill()
				}
			}
		})
	}
	group.Wait()
	require.GreaterOrEqual(t, total.Load(), int64(submitsBeforeKill), "submits failed early:\n%s", &server.stderr)
	<-server.exited
	s.startServer()
	stored := map[string]bool{}
	for _, entry := range decodeJSON[laurel.Page](t, s.mustRun("top points --limit 100000 --format json").stdout).Entries {
		stored[entry.Member] = true
		require.Equal(t, laurel.Int(1), entry.Score, entry.Member)
	}
	for _, members := range acknowledged {
		for _, member := range members {
			require.True(t, stored[member], "%s was acknowledged and lost", member)
		}
	}
}

func TestServe_EnforcesLimitFlags(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	s.mustRun("board create one")
	s.withEnv("LAUREL_MAX_BOARDS=1").requireExit(exitFailure, "boards", "board create two")
	for _, flag := range []string{"--max-boards 0", "--max-body lots", "--player-rate 0", "--key-rate 5:", "--trusted-proxy proxy", "--tls-cert cert.pem"} {
		s.requireExit(exitUsage, strings.Fields(flag)[0], "serve "+flag)
	}
	key := strings.TrimSpace(s.mustRun("key create --role write").stdout)
	_, url := s.withEnv("LAUREL_MAX_BODY=100B", "LAUREL_MAX_NESTING=1", "LAUREL_KEY_RATE=0.0001:2", "LAUREL_TRUSTED_PROXY=10.0.0.1,10.1.0.0/16").startServer()
	for _, step := range []struct {
		body     string
		expected int
	}{{strings.Repeat(" ", 101), 413}, {`{"a":{}}`, 422}, {`{}`, 429}} {
		status, response, err := sendRequest(http.MethodPut, url+"/v1/members/ada", key, step.body)
		require.Equal(t, step.expected, status, "response %s, error %v", response, err)
	}
}

// newSelfSignedCertificate returns a certificate for 127.0.0.1 and its key, in PEM.
func newSelfSignedCertificate(t *testing.T) (cert, key string) {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER})), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))
}

func TestServe_ReloadsTLSCertificate(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	oldCert, oldKey := newSelfSignedCertificate(t)
	newCert, newKey := newSelfSignedCertificate(t)
	certFile, keyFile := s.writeFile("cert.pem", oldCert), s.writeFile("key.pem", oldKey)
	s.requireExit(exitFailure, "--tls-cert", "serve --tls-cert", certFile, "--tls-key", certFile)
	server, url := s.withEnv("LAUREL_ADMIN_KEY="+testAdminKey, "LAUREL_TLS_CERT="+certFile, "LAUREL_TLS_KEY="+keyFile).startServer()
	remote := s.withEnv("LAUREL_STORE="+url, "LAUREL_KEY="+testAdminKey)
	trustsOld, trustsNew := remote.withEnv("LAUREL_TLS_CA="+s.writeFile("old.pem", oldCert)), remote.withEnv("LAUREL_TLS_CA="+s.writeFile("new.pem", newCert))
	s.mustRun("board create points")
	trustsOld.mustRun("submit points ada 1")
	trustsNew.requireExit(exitFailure, "--tls-ca", "top points")

	require.NoError(t, os.WriteFile(certFile, []byte(newCert), 0o600))
	testutil.WaitUntil(t, "the server has read the mismatched key pair", func() bool {
		trustsOld.mustRun("top points")
		return strings.Contains(server.stderr.String(), "still serving the previous one")
	})
	require.NoError(t, os.WriteFile(keyFile, []byte(newKey), 0o600))
	testutil.WaitUntil(t, "the server has the new certificate", func() bool { return trustsNew.run("top points").status == exitSuccess })
}

func TestServe_ReadsThroughAndFlushesOnSchedule(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	_, source := newSourceDatabase(t)
	s.mustRun("board create points --op add")
	config := "serve:\n  read-through: true\n  query-file: " + s.writeFile("query.sql", sourceQuery) + "\n  flush: [points every=1s top=1]\n"
	s.withEnv(source[0], "LAUREL_CONFIG="+s.writeFile("laurel.yaml", config)).startServer()
	s.mustRun("submit points ada 1")
	s.mustRun("submit points kit 1")
	s.requireScores("points", "ada=13 kit=1")
	archive := filepath.Join(s.dataDirectory, connect.ArchiveFile)
	testutil.WaitUntil(t, "the archive exists", func() bool { return fsutil.Exists(archive) })
	db := sqltest.OpenDB(t, "sqlite:"+archive)
	testutil.WaitUntil(t, "the board is flushed", func() bool { return queryStandings(t, db, "points") == "ada" })
}
