//go:build unix

package e2e

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/internal/testutil/sqltest"
)

const memberCount, writerCount = 50, 16

func TestServerLossUnderLoad_KeepsAcknowledgedSubmits(t *testing.T) {
	t.Parallel()
	sh := newLaurelShell(t, installRelease(t), "LAUREL_STORE="+redistest.StartCluster(t).URL()+"?timeout=30s",
		"LAUREL_SQL="+sqltest.NewDatabaseURL(t, sqltest.MariaDB), "LAUREL_ADMIN_KEY="+adminKey)
	for name, signal := range map[string]syscall.Signal{"stopped": syscall.SIGTERM, "killed": syscall.SIGKILL} {
		t.Run(name, func(t *testing.T) {
			stoppedServer, remainingServer := sh.startProcess(t, "laurel serve"), sh.startProcess(t, "laurel serve")
			proxy := startNginx(t, stoppedServer.waitForAddress(t), remainingServer.waitForAddress(t))
			c := testutil.Must(client.New(proxy.url, adminKey, client.WithHTTPClient(proxy.Client), client.WithRetryFor(time.Minute)))
			board, err := c.EnsureBoard(t.Context(), name, laurel.Spec{Op: laurel.Add, Shards: 4})
			require.NoError(t, err)
			checkLiveStreamIsUnbuffered(t, proxy, board)

			acknowledged := submitDuringFault(t, board, func() {
				metrics := sh.runCommand(t, requireProgram(t, "curl")+` -f -H "Authorization: Bearer $LAUREL_ADMIN_KEY" `+stoppedServer.waitForAddress(t)+"/metrics")
				require.Contains(t, metrics, `laurel_http_request_duration_seconds_count{route="submit"}`,
					"the server to be stopped has received no submits")
				if state := stoppedServer.stopWithSignal(t, signal); signal == syscall.SIGTERM {
					require.True(t, state.Success(), "the server exited with %v", state)
				}
			})
			for member := range acknowledged {
				standing, err := board.Member(t.Context(), strconv.Itoa(member))
				require.NoError(t, err)
				require.Equal(t, acknowledged[member].Load(), standing.Score.Int64(), "score of member %d", member)
			}
			// By default laurel verify compares with the backup in MariaDB, which a graceful shutdown brings up to date.
			remainingServer.stopWithSignal(t, syscall.SIGTERM)
			sh.runCommand(t, "laurel verify "+name)
		})
	}
}

// submitDuringFault continuously adds 1 to members' scores, from 1,000 submits before injectFault until 1,000 after
// it, and returns each member's count of acknowledged submits. The client's retries must make every submit succeed.
func submitDuringFault(t *testing.T, board *client.Board, injectFault func()) *[memberCount]atomic.Int64 {
	var acknowledged [memberCount]atomic.Int64
	var sent atomic.Int64
	var done atomic.Bool
	group, ctx := errgroup.WithContext(t.Context())
	for range writerCount {
		group.Go(func() error {
			for !done.Load() {
				member := int(sent.Add(1) % memberCount)
				if _, err := board.Submit(ctx, laurel.Submission{Member: strconv.Itoa(member), Score: laurel.Int(1)}); err != nil {
					return err
				}
				acknowledged[member].Add(1)
			}
			return nil
		})
	}
	waitForSubmits := func() {
		targetCount := sent.Load() + 1000
		testutil.WaitUntil(t, "another 1,000 submits are sent", func() bool { return sent.Load() >= targetCount || ctx.Err() != nil })
	}
	waitForSubmits()
	injectFault()
	waitForSubmits()
	done.Store(true)
	require.NoError(t, group.Wait())
	return &acknowledged
}

// checkLiveStreamIsUnbuffered sends each submit only after the previous live page has arrived. A buffering proxy
// would delay these small pages until the deadline.
func checkLiveStreamIsUnbuffered(t *testing.T, proxy nginxProxy, board *client.Board) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	request := testutil.Must(http.NewRequestWithContext(ctx, http.MethodGet, proxy.url+"/v1/boards/"+board.Name()+"/live", nil))
	request.Header.Set("Authorization", "Bearer "+adminKey)
	response, err := proxy.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	for total := range 3 {
		for !strings.Contains(lines.Text(), fmt.Sprintf(`"total":%d,`, total)) {
			scanned := lines.Scan()
			require.True(t, scanned, "the stream ended before the page with total %d: %v", total, lines.Err())
		}
		_, err := board.Submit(ctx, laurel.Submission{Member: fmt.Sprint("watched-", total), Score: laurel.Int(1)})
		require.NoError(t, err)
	}
}
