package sqltest

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestServer_StopsWhenSupervisorStdinCloses(t *testing.T) {
	for _, kind := range []Kind{Postgres, MariaDB} {
		t.Run(string(kind), func(t *testing.T) {
			s, err := Start(kind, true)
			if errors.Is(err, ErrNotInstalled) && os.Getenv("CI") == "" {
				t.Skip(err)
			}
			require.NoError(t, err)
			// The supervisor observes only this EOF when the process dies.
			s.supervisorStdin.Close()
			require.NoError(t, s.supervisor.Wait())
			_, err = os.Stat(s.dir)
			require.ErrorIs(t, err, fs.ErrNotExist, "the server's directory still exists")
			conn, err := net.Dial("tcp", s.Addr)
			if err == nil {
				conn.Close()
			}
			require.Error(t, err, "the server is still listening")
		})
	}
}
