package compat

import (
	"archive/zip"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"flag"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/internal/testutil/sqltest"
	"github.com/laurel/laurel/store/embedded"
	"github.com/laurel/laurel/store/redisstore"
)

var writeVersion = flag.String("write", "", "write fixtures in the current format to this new `directory` under testdata")

var sqlKinds = []sqltest.Kind{sqltest.Postgres, sqltest.MariaDB}

// redisFixture is a dump of a Redis server and of its SQL database.
type redisFixture struct {
	// Key is the secret that populateDB returned.
	Key string
	// Redis holds each key and its DUMP payload.
	Redis [][2][]byte
	SQL   []string
}

func openEmbeddedDB(t *testing.T, dir string) *laurel.DB {
	return openDB(t, testutil.Must(embedded.Open(dir)), "sqlite:"+filepath.Join(dir, "archive.sqlite"))
}

func TestStoredFormats_OpenAndAcceptWrites(t *testing.T) {
	versions := testutil.Must(filepath.Glob("testdata/*"))
	require.NotEmpty(t, versions)
	for _, version := range versions {
		t.Run(filepath.Base(version)+"/embedded", func(t *testing.T) {
			zipFile, dir := testutil.Must(zip.OpenReader(filepath.Join(version, "folder.zip"))), t.TempDir()
			defer zipFile.Close()
			require.NoError(t, os.CopyFS(dir, zipFile))
			db := openEmbeddedDB(t, dir)
			defer func() { require.NoError(t, db.Close()) }()
			checkStoredData(t, db, zipFile.Comment)
		})
		for _, kind := range sqlKinds {
			fixture := mustUnmarshal[redisFixture](string(testutil.Must(os.ReadFile(filepath.Join(version, string(kind)+".json")))))
			for name, keys := range map[string][][2][]byte{"redis": fixture.Redis, "backup only": nil} {
				t.Run(filepath.Base(version)+"/"+name+" with "+string(kind), func(t *testing.T) {
					redis, sqlURL := redistest.StartSingle(t), sqltest.NewDatabaseURL(t, kind)
					for _, key := range keys {
						testutil.Must(redis.RunCommand("RESTORE", string(key[0]), "0", string(key[1])))
					}
					conn := testutil.Must(sqltest.OpenDB(t, sqlURL).Conn(t.Context()))
					for _, statement := range fixture.SQL {
						testutil.Must(conn.ExecContext(t.Context(), statement))
					}
					require.NoError(t, conn.Close())
					db := openDB(t, testutil.Must(redisstore.Open(t.Context(), redis.URL())), sqlURL)
					defer func() { require.NoError(t, db.Close()) }()
					checkStoredData(t, db, fixture.Key)
				})
			}
		}
	}
}

func TestCurrentFormat_WritesFixtures(t *testing.T) {
	if *writeVersion == "" {
		t.Skip("this test only generates fixtures; pass -write to run it")
	}
	version, dir := filepath.Join("testdata", *writeVersion), t.TempDir()
	require.NoError(t, os.Mkdir(version, 0o755))
	db := openEmbeddedDB(t, dir)
	key := populateDB(t, db)
	require.Equal(t, expectedRankings, formatRankings(t, db))
	require.NoError(t, db.Close())
	file := testutil.Must(os.Create(filepath.Join(version, "folder.zip")))
	zipFile := zip.NewWriter(file)
	for _, err := range []error{zipFile.AddFS(os.DirFS(dir)), zipFile.SetComment(key), zipFile.Close(), file.Close()} {
		require.NoError(t, err)
	}

	for _, kind := range sqlKinds {
		redis, sqlURL := redistest.StartSingle(t), sqltest.NewDatabaseURL(t, kind)
		db := openDB(t, testutil.Must(redisstore.Open(t.Context(), redis.URL())), sqlURL)
		fixture := redisFixture{Key: populateDB(t, db)}
		require.NoError(t, db.Close())
		keys := testutil.Must(redis.RunCommand("KEYS", "*"))
		for _, key := range testutil.Must(keys.AsStrSlice()) {
			value := testutil.Must(redis.RunCommand("DUMP", key))
			fixture.Redis = append(fixture.Redis, [2][]byte{[]byte(key), testutil.Must(value.AsBytes())})
		}
		fixture.SQL = dumpSQL(t, kind, sqlURL)
		require.NoError(t, os.WriteFile(filepath.Join(version, string(kind)+".json"), testutil.Must(json.Marshal(fixture, jsontext.WithIndent(" "))), 0o644))
	}
}

// nonStatementLines matches comments, psql meta-commands, and directives specific to the server that made the dump.
var nonStatementLines = regexp.MustCompile(`(?m)^(--|\\|/\*M!999999|/\*!50013 DEFINER).*\n`)

func dumpSQL(t *testing.T, kind sqltest.Kind, sqlURL string) (statements []string) {
	command := exec.CommandContext(t.Context(), "pg_dump", "--inserts", "--no-owner", sqlURL)
	if u := testutil.Must(url.Parse(sqlURL)); kind == sqltest.MariaDB {
		password, _ := u.User.Password()
		command = exec.CommandContext(t.Context(), "mariadb-dump", "--compact", "--hex-blob", "--host="+u.Hostname(), "--port="+u.Port(),
			"--user="+u.User.Username(), "--password="+password, u.Path[1:])
		statements = []string{"SET FOREIGN_KEY_CHECKS = 0"}
	}
	for statement := range strings.SplitSeq(nonStatementLines.ReplaceAllString(string(testutil.Must(command.Output())), ""), ";\n") {
		if statement = strings.TrimSpace(statement); statement != "" {
			statements = append(statements, statement)
		}
	}
	return statements
}
