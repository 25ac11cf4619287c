// Package sqltest starts real SQL servers on free loopback ports, for tests and benchmarks. It requires a Unix
// system and the programs that scripts/install-sql-servers installs.
//
// No server outlives the process that started it, even if that process is killed:
//
//  1. Start runs a supervisor shell, which starts the server, and holds the supervisor's standard input open.
//  2. Stop, or the exit of the process, closes that pipe.
//  3. On EOF, the supervisor stops the server and removes its temporary directory.
package sqltest

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/laurel/laurel/internal/testutil/redistest"
)

// serverTimeout bounds every wait for a server. It is long because only a failure reaches it.
const serverTimeout = 90 * time.Second

// ErrNotInstalled means that the server's executable was not found.
var ErrNotInstalled = errors.New("the SQL server is not installed; run scripts/install-sql-servers")

// Server is a running SQL server with a temporary data directory.
type Server struct {
	// Addr is 127.0.0.1:PORT.
	Addr string

	config *serverConfig
	dir    string
	// supervisor is the shell that runs the server.
	supervisor      *exec.Cmd
	supervisorStdin io.Closer
}

// supervisorScript takes the directory, the stop signal, and a script that execs the server. It creates the file
// "exited" when the server exits. It repeats the signal, because a server that is initializing may ignore it.
const supervisorScript = `
dir=$1 signal=$2
exec 3<&0
sh -c "$3" </dev/null >>"$dir/log" 2>&1 3<&- &
server=$!
trap '' INT TERM HUP
(read -r _ <&3; while kill -"$signal" $server 2>/dev/null; do sleep 0.05; done) &
stopper=$!
wait $server
kill -KILL $stopper 2>/dev/null
: >"$dir/exited"
read -r _
rm -rf "$dir"
`

// Start starts a server of any kind except SQLite. The caller must call Stop; tests use the shared servers
// instead. If durable is set, the server syncs its commits as in production, which benchmarks need and tests do
// not.
func Start(kind Kind, durable bool) (*Server, error) { return startServer(kind, durable) }

// startServer adds environment to the variables of the server's script.
func startServer(kind Kind, durable bool, environment ...string) (s *Server, err error) {
	config, err := kind.findServerConfig()
	if err != nil {
		return nil, err
	}
	// Another process may bind the port between its selection and its use.
	for range 3 {
		s = &Server{config: config}
		if err = s.startProcess(durable, environment); err == nil {
			return s, nil
		}
		s.Stop()
	}
	return nil, err
}

func (s *Server) startProcess(durable bool, environment []string) (err error) {
	if s.dir, err = os.MkdirTemp("", "sqltest"); err != nil {
		return err
	}
	port, release := redistest.ReservePort()
	defer release() // the server has bound the port by then
	s.Addr = net.JoinHostPort("127.0.0.1", port)
	script := s.config.script
	if !durable {
		script += " " + s.config.noSyncOptions
	}
	supervisor := exec.Command("sh", "-c", supervisorScript, "supervisor", s.dir, s.config.stopSignal, script)
	supervisor.Dir, supervisor.Env = s.dir, append(os.Environ(), "DIR="+s.dir, "PORT="+port, "PROGRAM="+s.config.program)
	supervisor.Env = append(supervisor.Env, environment...)
	if s.supervisorStdin, err = supervisor.StdinPipe(); err != nil {
		return err
	}
	if err := supervisor.Start(); err != nil {
		return err
	}
	s.supervisor = supervisor

	for deadline := time.Now().Add(serverTimeout); time.Now().Before(deadline); time.Sleep(25 * time.Millisecond) {
		if _, err = os.Stat(filepath.Join(s.dir, "exited")); err == nil {
			err = errors.New("the server exited during startup")
			break
		}
		// The server creates its socket file only after binding the port, so a reply on that port is from this
		// server.
		if sockets, _ := filepath.Glob(filepath.Join(s.dir, s.config.socketPattern)); len(sockets) > 0 {
			if err = s.execStatement("SELECT 1"); err == nil {
				return nil
			}
		}
	}
	log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
	return fmt.Errorf("starting %s: %w\n%s", s.config.program, err, log)
}

func (s *Server) databaseURL(database string) string {
	return fmt.Sprintf(s.config.urlFormat, s.Addr, database)
}

func (s *Server) execStatement(statement string) error {
	db, err := Connect(s.databaseURL(s.config.defaultDatabase))
	if err != nil {
		return err
	}
	defer db.Close()
	ctx, cancel := context.WithTimeout(context.Background(), serverTimeout)
	defer cancel()
	_, err = db.ExecContext(ctx, statement)
	return err
}

// NewDatabase creates an empty database, which exists until the server stops, and returns its URL.
func (s *Server) NewDatabase() (string, error) {
	name := "test_" + strings.ToLower(rand.Text())
	return s.databaseURL(name), s.execStatement("CREATE DATABASE " + name + s.config.databaseOptions)
}

// Stop stops the server and removes its directory.
func (s *Server) Stop() {
	if s.supervisor != nil {
		s.supervisorStdin.Close()
		_ = s.supervisor.Wait() // RemoveAll below covers a failed cleanup.
		s.supervisor = nil
	}
	os.RemoveAll(s.dir)
}

// Connect opens a database/sql pool for a URL that this package returned.
func Connect(url string) (*sql.DB, error) {
	if path, ok := strings.CutPrefix(url, "sqlite:"); ok {
		return sql.Open("sqlite", "file:"+strings.NewReplacer("%", "%25", "?", "%3F", "#", "%23").Replace(path)+"?_pragma=busy_timeout(60000)")
	}
	if rest, ok := strings.CutPrefix(url, "mysql://root@"); ok {
		return sql.Open("mysql", "root@tcp("+strings.Replace(rest, "/", ")/", 1))
	}
	return sql.Open("pgx", url)
}
