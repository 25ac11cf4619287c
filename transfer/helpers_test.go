package transfer_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/xuri/excelize/v2"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/store/embedded"
	"github.com/laurel/laurel/transfer"
)

// A testEnv is a DB on an embedded store, with helpers that import into and read its boards.
type testEnv struct {
	*laurel.DB
	t          *testing.T
	boardCount int
}

func newTestEnv(t *testing.T) *testEnv {
	st, err := embedded.Open(t.TempDir())
	require.NoError(t, err)
	db, err := laurel.Open(t.Context(), st, laurel.Config{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return &testEnv{DB: db, t: t}
}

func (env *testEnv) newBoardName() string {
	env.boardCount++
	return "b" + strconv.Itoa(env.boardCount)
}

// importFile imports file into board. options is a query string, such as "op=add&skip_bad=true".
func (env *testEnv) importFile(board string, file io.Reader, options string) (transfer.Report, error) {
	query, err := url.ParseQuery(options)
	require.NoError(env.t, err)
	opts, err := transfer.ParseQuery(query)
	if err != nil {
		return transfer.Report{}, err
	}
	return transfer.Import(env.t.Context(), env.DB, board, file, opts)
}

func (env *testEnv) mustImport(board, file, options string) transfer.Report {
	env.t.Helper()
	report, err := env.importFile(board, strings.NewReader(file), options)
	require.NoError(env.t, err)
	return report
}

func (env *testEnv) exportBoard(name, format string) string {
	env.t.Helper()
	board, err := env.Board(env.t.Context(), name)
	require.NoError(env.t, err)
	var out strings.Builder
	_, err = transfer.Export(env.t.Context(), board, &out, transfer.ExportOptions{Format: format})
	require.NoError(env.t, err)
	return out.String()
}

// formatTop returns the default ranking as "MEMBER=SCORE ...", with "@TIME" after each score if withTimes is set.
func (env *testEnv) formatTop(name string, withTimes bool) string {
	env.t.Helper()
	board, err := env.Board(env.t.Context(), name)
	require.NoError(env.t, err)
	page, err := board.Top(env.t.Context(), 100)
	require.NoError(env.t, err)
	var entries []string
	for _, e := range page.Entries {
		if entries = append(entries, e.Member+"="+e.Score.String()); withTimes {
			entries[len(entries)-1] += "@" + e.Time.Format(time.RFC3339Nano)
		}
	}
	return strings.Join(entries, " ")
}

// assertRejected asserts that importing file fails with expected, with every one of substrings in its message, and
// creates no board.
func (env *testEnv) assertRejected(file io.Reader, options string, expected error, substrings ...string) {
	env.t.Helper()
	name := env.newBoardName()
	_, err := env.importFile(name, file, options)
	assert.ErrorIs(env.t, err, expected, "expected an error with %q", substrings)
	for _, substring := range substrings {
		assert.ErrorContains(env.t, err, substring)
	}
	_, err = env.Board(env.t.Context(), name)
	assert.ErrorIs(env.t, err, laurel.ErrBoardNotFound, "the import that was rejected with %q created a board", substrings)
}

func compressGzip(text string) string {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestCompression) // the default level's ratio varies between Go releases
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

// buildWorkbook returns an xlsx file with rows in its first sheet. customize, if not nil, may then modify the
// workbook.
func buildWorkbook(t *testing.T, customize func(*excelize.File), rows ...[]any) string {
	workbook := excelize.NewFile()
	defer workbook.Close()
	for i, row := range rows {
		require.NoError(t, workbook.SetSheetRow("Sheet1", "A"+strconv.Itoa(i+1), &row))
	}
	if customize != nil {
		customize(workbook)
	}
	out, err := workbook.WriteToBuffer()
	require.NoError(t, err)
	return out.String()
}
