//go:build unix

package e2e

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
)

const adminKey = "a-key-that-is-long-enough"

// nginxProxy is nginx running deploy/nginx.conf. It listens on a Unix socket, which Client dials for every request.
type nginxProxy struct {
	*http.Client
	url, dir string
}

func startNginx(t *testing.T, firstUpstream, secondUpstream string) nginxProxy {
	t.Helper()
	nginx, dir := requireProgram(t, "nginx"), testutil.Must(os.MkdirTemp(sharedTempDir, "nginx"))
	tlsServer := httptest.NewTLSServer(nil) // only provides a certificate and a client that trusts it
	defer tlsServer.Close()
	pair, socket := tlsServer.TLS.Certificates[0], filepath.Join(dir, "socket")
	writeFile(t, filepath.Join(dir, "fullchain.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]})))
	writeFile(t, filepath.Join(dir, "key.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: testutil.Must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))})))
	config := "daemon off; master_process off; pid pid; events {} http {\n" + renderDeployFile(t, "nginx.conf", "10.0.0.11:7700", firstUpstream, "10.0.0.12:7700", secondUpstream,
		"listen 443", "listen unix:"+socket, "/etc/ssl/laurel", dir, "/var/log/nginx", dir, " buffer=64k flush=5s", "")
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		config += fmt.Sprintf("%s_temp_path %[1]s;\n", kind)
	}
	writeFile(t, filepath.Join(dir, "nginx.conf"), config+"access_log off; }\n")
	shell{dir: dir}.startProcess(t, nginx+` -e stderr -p "$PWD" -c nginx.conf`)

	transport := tlsServer.Client().Transport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost, transport.ForceAttemptHTTP2 = 64, true
	transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	t.Cleanup(transport.CloseIdleConnections)
	testutil.WaitUntil(t, "nginx listens", func() bool {
		conn, err := transport.DialContext(t.Context(), "", "")
		return err == nil && conn.Close() == nil
	})
	return nginxProxy{&http.Client{Transport: transport}, "https://127.0.0.1", dir}
}

// sendRequest returns the response as "status body". header alternates names and values.
func (proxy nginxProxy) sendRequest(t *testing.T, method, path, body string, header ...string) string {
	t.Helper()
	request := testutil.Must(http.NewRequestWithContext(t.Context(), method, proxy.url+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+adminKey)
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := proxy.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	return fmt.Sprintf("%d %s", response.StatusCode, testutil.Must(io.ReadAll(response.Body)))
}

func TestNginx_RetriesOnlyIdempotentRequests(t *testing.T) {
	redis := redistest.StartSingle(t)
	sh := newLaurelShell(t, installRelease(t), "LAUREL_STORE="+redis.URL(), "LAUREL_ADMIN_KEY="+adminKey)
	var upstreams [2]*redistest.Proxy
	var dropNextResponse atomic.Bool
	for i := range upstreams {
		upstreams[i] = redistest.StartProxy(t, sh.startProcess(t, "laurel serve").waitForAddress(t))
		upstreams[i].DropReplies(func(request []byte) bool {
			return bytes.Contains(request, []byte(" HTTP/1.1")) && dropNextResponse.Swap(false)
		})
	}
	const board, submit = "/v1/boards/points", `{"member":"a/b","score":1}`
	idempotencyHeader := []string{"Idempotency-Key", "1"}
	var proxy nginxProxy
	for i, step := range []struct {
		before             func()
		dropResponse       bool
		method, path, body string
		header             []string
		expected           string
	}{
		{method: "PUT", path: board, body: `{"op":"add"}`, expected: "201"},
		{dropResponse: true, method: "POST", path: board + "/scores?previous_rank=true", body: submit, header: idempotencyHeader, expected: `"duplicate"`},
		{dropResponse: true, method: "POST", path: "/v1/scores", body: `{"scores":[{"board":"points",` + submit[1:] + `]}`, header: idempotencyHeader, expected: `"duplicate"`},
		{dropResponse: true, method: "POST", path: board + "/scores", body: submit, expected: `"outcome_unknown"`},
		{dropResponse: true, method: "POST", path: "/v1/keys", body: `{"role":"read"}`, header: idempotencyHeader, expected: `"outcome_unknown"`},
		{dropResponse: true, method: "GET", path: board + "/members/a%2Fb", expected: `"score":3,`},
		{method: "DELETE", path: board + "/members/a%2Fb", expected: "204"},
		{method: "GET", path: board + "/entries?token=s3cret", expected: `"token`},
		{method: "GET", path: board + "/entries", expected: `"total":0`},
		{method: "GET", path: "/metrics", expected: "404"},
		{before: redis.Kill, dropResponse: true, method: "POST", path: board + "/scores", body: submit, header: idempotencyHeader, expected: `"outcome_unknown"`},
		{before: func() { upstreams[0].PartitionAll(); upstreams[1].PartitionAll() }, method: "GET", path: board, expected: `"unavailable"`},
	} {
		// Each step starts a new nginx, so that no upstream is marked as down.
		if proxy = startNginx(t, upstreams[0].Addr, upstreams[1].Addr); step.before != nil {
			step.before()
		}
		dropNextResponse.Store(step.dropResponse)
		description := fmt.Sprintf("step %d, %s %s", i, step.method, step.path)
		require.Contains(t, proxy.sendRequest(t, step.method, step.path, step.body, step.header...), step.expected, description)
		require.False(t, dropNextResponse.Load(), "%s: no response was dropped", description)
		testutil.WaitUntil(t, "nginx has logged the request", func() bool { return readFile(proxy.dir, "laurel.log") != "" })
		require.NotContains(t, readFile(proxy.dir, "laurel.log")+readFile(proxy.dir, "laurel-error.log"), "s3cret", description)
	}
}

func TestNginx_FailureIsReadableByBrowsers(t *testing.T) {
	const origin, livePath = "https://game.example", "/v1/boards/points/live"
	missingUpstream := "unix:" + filepath.Join(sharedTempDir, "missing")
	proxy := startNginx(t, missingUpstream+"1", missingUpstream+"2")
	send := func(method, path string, header http.Header) (http.Response, string) {
		request := testutil.Must(http.NewRequestWithContext(t.Context(), method, proxy.url+path, nil))
		request.Header = header
		header.Set("Origin", origin)
		response, err := proxy.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		require.Equal(t, "HTTP/2.0", response.Proto)
		require.Equal(t, origin, response.Header.Get("Access-Control-Allow-Origin"), "%s %s", method, path)
		return http.Response{StatusCode: response.StatusCode, Header: response.Header}, string(testutil.Must(io.ReadAll(response.Body)))
	}

	response, _ := send("OPTIONS", "/v1/scores", http.Header{"Access-Control-Request-Method": {"POST"}, "Access-Control-Request-Headers": {"authorization"}})
	require.Equal(t, http.StatusNoContent, response.StatusCode)
	require.Equal(t, "authorization", response.Header.Get("Access-Control-Allow-Headers"))
	require.Equal(t, "0", response.Header.Get("Access-Control-Max-Age"))

	response, body := send("POST", "/v1/scores", http.Header{"Idempotency-Key": {"1"}})
	require.Equal(t, http.StatusServiceUnavailable, response.StatusCode)
	require.Contains(t, body, `"outcome_unknown"`)

	response, _ = send("GET", livePath, http.Header{})
	require.Equal(t, http.StatusServiceUnavailable, response.StatusCode)

	response, body = send("GET", livePath+"?limit=3", http.Header{"Accept": {"text/event-stream"}, "Last-Event-Id": {"live"}})
	require.Equal(t, http.StatusOK, response.StatusCode)
	require.Equal(t, "text/event-stream", response.Header.Get("Content-Type"))
	require.Regexp(t, `^retry: \d+\nid: live\nevent: end\ndata: \{.*"code":"unavailable".*\}\n\n$`, body)
}
