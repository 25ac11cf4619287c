package archive_test

import (
	"io"
	"net"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/sqltest"
)

// startAddressSwitch forwards each new connection to the current value of target. Like a DNS name, it does not
// affect established connections.
func startAddressSwitch(t *testing.T, target *atomic.Value) (addr string) {
	listener := testutil.Must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	forward := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		to.Close()
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", target.Load().(string))
			if err != nil {
				client.Close()
				continue
			}
			go forward(server, client)
			go forward(client, server)
		}
	}()
	return listener.Addr().String()
}

func TestFailover_MovesPoolToNewPrimary(t *testing.T) {
	sqltest.ForEachServer(t, func(t *testing.T, newURL string) {
		t.Parallel()
		ctx, kind := t.Context(), sqltest.KindOf(t)
		oldServer := testutil.Must(sqltest.Start(kind, false))
		t.Cleanup(oldServer.Stop)
		u := testutil.Must(url.Parse(newURL))
		newAddr := u.Host
		u.Host = oldServer.Addr
		oldURL := u.String()
		execStatements(t, sqltest.OpenDB(t, testutil.Must(oldServer.NewDatabase())), "CREATE DATABASE "+u.Path[1:])
		oldDB := sqltest.OpenDB(t, oldURL)
		testutil.Must(openArchive(t, newURL).Claim(ctx, "new"))
		testutil.Must(openArchive(t, oldURL).Claim(ctx, "old"))

		var target atomic.Value
		target.Store(oldServer.Addr)
		u.Host = startAddressSwitch(t, &target)
		a := openArchive(t, u.String())
		var group errgroup.Group
		for range 8 {
			group.Go(func() error { return a.Ping(ctx) })
		}
		require.NoError(t, group.Wait())

		switch kind {
		case sqltest.Postgres:
			execStatements(t, oldDB, "ALTER SYSTEM SET default_transaction_read_only = on", "SELECT pg_reload_conf()")
			testutil.WaitUntil(t, "the server is read-only", func() bool { return queryLines(t, oldDB, "SHOW transaction_read_only")[0] == "on" })
		case sqltest.MySQL:
			execStatements(t, oldDB, "SET GLOBAL super_read_only = ON")
		default: // This user can still write.
			execStatements(t, oldDB, "SET GLOBAL read_only = ON")
		}
		require.Equal(t, "old", testutil.Must(openArchive(t, u.String()).Owner(ctx)))
		_, err := openArchive(t, u.String()).Hide(ctx, "b1", "lost", true)
		require.ErrorContains(t, err, "the server is read-only")

		target.Store(newAddr)
		testutil.Must(a.Hide(ctx, "b1", "cheat", true))
		require.Equal(t, []string{"cheat"}, queryLines(t, sqltest.OpenDB(t, newURL), "SELECT member FROM laurel_hidden"))
		require.Zero(t, countRows(t, oldDB, "laurel_hidden"))
		owners := make([]string, 8)
		for i := range owners {
			group.Go(func() (err error) {
				owners[i], err = a.Owner(ctx)
				return err
			})
		}
		require.NoError(t, group.Wait())
		require.NotContains(t, owners, "old")
	})
}
