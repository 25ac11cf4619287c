package transfer_test

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"flag"
	"io"
	"strconv"
	"strings"
	"testing"

	"time"

	"github.com/stretchr/testify/require"

	"github.com/cockroachdb/pebble/v2/vfs"
	"pgregory.net/rapid"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/embedded"
	"github.com/laurel/laurel/transfer"
)

var edgeCaseNames = []string{
	"=1+1", "'=1+1", "''", "'", "+1", "-2", "@x", " =x", "＝1", "007", "7", " a", "a ", "a", "\u00a0", `"`, `a"b`, "a,b;c", "member", "Total",
	"1e5", "1234567890123456789", "_x0041_", "_x005F_x0041_", "<&>", "\uFEFF", "\uFFFD", "张三", "[{", "1.2345678901234568E+18",
}

func drawSpec(t *rapid.T) laurel.Spec {
	spec := laurel.Spec{
		Op:       rapid.SampledFrom([]laurel.Op{laurel.Best, laurel.Set, laurel.Add}).Draw(t, "op"),
		Order:    rapid.SampledFrom([]laurel.Order{laurel.Desc, laurel.Asc}).Draw(t, "order"),
		Ties:     rapid.SampledFrom([]laurel.Ties{laurel.Earliest, laurel.Latest}).Draw(t, "ties"),
		Ranks:    rapid.SampledFrom([]laurel.Ranks{laurel.Unique, laurel.Shared}).Draw(t, "ranks"),
		Decimals: rapid.SampledFrom([]int{0, 3, 9}).Draw(t, "decimals"),
		Periods:  rapid.SampledFrom([][]string{{"all"}, {"year", "week"}, {"hour", "last2d"}}).Draw(t, "periods"),
		Shards:   rapid.IntRange(1, 2).Draw(t, "shards"),
		Timezone: "America/New_York",
	}
	names := []string{"time", "score", "rank", "member", "period", "scope", "data", "Time", "values.time", "=x", " ", "x ", "x", "X", "values"}
	for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom(names), 0, 4, rapid.ID).Draw(t, "columns") {
		spec.Columns = append(spec.Columns, laurel.Column{Name: name})
	}
	if len(spec.Columns) > 0 && rapid.Bool().Draw(t, "formula") {
		spec.Columns, spec.Formula = append(spec.Columns, laurel.Column{Name: "n"}), "round(n / 3)"
	}
	return spec
}

func drawSubmission(t *rapid.T, spec laurel.Spec) laurel.Submission {
	label, units := rapid.SampledFrom(edgeCaseNames), rapid.OneOf(rapid.Int64Range(-2, 2), rapid.Just[int64](1234), rapid.Int64Range(-1<<58, 1<<58))
	s := laurel.Submission{
		Member: label.Draw(t, "member"), Scopes: rapid.SliceOfN(label, 0, 2).Draw(t, "scopes"), Backfill: true,
		Time: time.Date(2025, 11, 2, 4, 0, 0, 0, time.UTC).Add(time.Duration(rapid.Int64Range(0, 2e10).Draw(t, "time")) * time.Microsecond),
	}
	if rapid.Bool().Draw(t, "has data") {
		s.Data = jsontext.Value(`{"z":12345678901234567890.10,"a":"<\n\"é_x0041_","b":{"c":[]}}`)
	}
	if s.Values = map[string]laurel.Number{}; len(spec.Columns) == 0 {
		s.Score = laurel.Decimal(units.Draw(t, "score"), spec.Decimals)
	}
	for _, c := range spec.Columns {
		s.Values[c.Name] = laurel.Decimal(units.Draw(t, "value"), spec.Decimals)
	}
	return s
}

func TestExport_ImportRestoresEveryRanking(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		require.NoError(t, seed.Value.Set("1"))
		require.NoError(t, flag.Set("rapid.checks", "40"))
	}
	env := newTestEnv(t)
	rapid.Check(t, func(rt *rapid.T) {
		spec, name := drawSpec(rt), env.newBoardName()
		board, err := env.EnsureBoard(t.Context(), name, spec)
		require.NoError(t, err)
		batch := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) laurel.Submission { return drawSubmission(t, spec) }), 5, 25).Draw(rt, "submissions")
		outcomes, err := board.SubmitBatch(t.Context(), batch)
		require.NoError(t, err)
		for _, outcome := range outcomes {
			require.NoError(t, outcome.Err)
		}
		expected := env.exportBoard(name, "jsonl")
		for _, format := range []string{"csv", "jsonl", "xlsx"} {
			restoredName := env.newBoardName()
			_, err := transfer.Import(t.Context(), env.DB, restoredName, strings.NewReader(env.exportBoard(name, format)), transfer.Options{Spec: spec})
			require.NoError(rt, err, "importing as %s:\n%s", format, expected)
			require.Equal(rt, expected, env.exportBoard(restoredName, "jsonl"), "round trip through %s", format)
		}
	})
}

func TestExport_EscapesFormulasInCSV(t *testing.T) {
	env := newTestEnv(t)
	env.mustImport("b", `{"member":"=1+1","values":{"time":-1},"scope":"@x","time":"2026-03-02T10:00:00.000001Z"}`, `overall=false&spec={"columns":[{"name":"time"}]}`)
	const expected = "period,scope,rank,member,score,time,values.time,data\nall,'@x,1,'=1+1,-1,2026-03-02T10:00:00.000001Z,-1,\n"
	require.Equal(t, expected, env.exportBoard("b", "csv"))
}

func TestExport_RejectsMemberThatXLSXCannotRepresent(t *testing.T) {
	env := newTestEnv(t)
	env.mustImport("b", "member,score\n\uFFFF,1\n", "")
	board, err := env.Board(t.Context(), "b")
	require.NoError(t, err)
	_, err = transfer.Export(t.Context(), board, io.Discard, transfer.ExportOptions{Format: "xlsx"})
	require.ErrorIs(t, err, laurel.ErrInvalid)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// generateCSV returns a CSV file in which member mN has the score N.
func generateCSV(memberCount int) string {
	lines := []string{"member,score"}
	for i := range memberCount {
		lines = append(lines, "m"+strconv.Itoa(i)+","+strconv.Itoa(i))
	}
	return strings.Join(lines, "\n")
}

func TestExport_ListsEachMemberOnceDuringConcurrentSubmits(t *testing.T) {
	const memberCount = 3000
	inner, err := embedded.Open("data", embedded.WithFS(vfs.NewMem()))
	require.NoError(t, err)
	st := &scanHookStore{Store: inner}
	db, err := laurel.Open(t.Context(), st, laurel.Config{Manual: true})
	require.NoError(t, err)
	defer db.Close()
	for _, shards := range []int{1, 2} {
		name := "b" + strconv.Itoa(shards)
		_, err = transfer.Import(t.Context(), db, name, strings.NewReader(generateCSV(memberCount)), transfer.Options{Spec: laurel.Spec{Op: laurel.Set, Shards: shards}})
		require.NoError(t, err)
		board, err := db.Board(t.Context(), name)
		require.NoError(t, err)
		moveCount := 0
		move := func() { // moves one member from the bottom to the top, and one from the top to the bottom
			moveCount++
			for member, score := range map[int]int{moveCount: memberCount + moveCount, memberCount - moveCount: -moveCount} {
				_, err := board.Submit(t.Context(), laurel.Submission{Member: "m" + strconv.Itoa(member), Score: laurel.Int(int64(score))})
				require.NoError(t, err)
			}
		}
		var out strings.Builder
		st.beforeScan = move
		entries, err := transfer.Export(t.Context(), board, writerFunc(func(p []byte) (int, error) {
			move()
			return out.Write(p)
		}), transfer.ExportOptions{Format: "jsonl"})
		st.beforeScan = nil
		require.NoError(t, err)
		listed, previousScore := map[string]bool{}, laurel.Int(2*memberCount)
		for line := range strings.Lines(out.String()) {
			var e laurel.Entry
			require.NoError(t, json.Unmarshal([]byte(line), &e))
			listed[e.Member] = true
			require.Equal(t, len(listed), e.Rank, "%d shards: %s", shards, line)
			require.Negative(t, e.Score.Compare(previousScore), "%d shards: %s follows the score %s", shards, line, previousScore)
			previousScore = e.Score
		}
		require.Equal(t, memberCount, entries, "%d shards", shards)
		require.Len(t, listed, memberCount, "%d shards", shards)
		require.GreaterOrEqual(t, moveCount, 4, "%d shards", shards)
	}
}

type scanHookStore struct {
	store.Store
	beforeScan func()
}

func (s *scanHookStore) Scan(ctx context.Context, shard string, table *store.Table, cursor string, limit int) ([]store.Row, string, error) {
	if s.beforeScan != nil {
		s.beforeScan()
	}
	return s.Store.Scan(ctx, shard, table, cursor, limit)
}

func TestExport_ReturnsWriterError(t *testing.T) {
	env := newTestEnv(t)
	env.mustImport("b", generateCSV(3000), "") // larger than the export's buffer
	board, err := env.Board(t.Context(), "b")
	require.NoError(t, err)
	failingWriter := writerFunc(func([]byte) (int, error) { return 0, io.ErrClosedPipe })
	for _, format := range []string{"", "jsonl"} {
		_, err = transfer.Export(t.Context(), board, failingWriter, transfer.ExportOptions{Format: format})
		require.ErrorIs(t, err, io.ErrClosedPipe)
		require.NotErrorIs(t, err, laurel.ErrUnavailable)
	}
}

func TestExport_JSONLinesKeepsEmptyDataAndDoesNotEscapeHTML(t *testing.T) {
	env := newTestEnv(t)
	const expected = `{"period":"all","scope":"","rank":1,"member":"<a&b>","score":2,"time":"2026-03-02T10:00:00Z","data":{"x":"<\u00e9"}}
{"period":"all","scope":"","rank":2,"member":"c\u2028","score":0,"time":"2026-03-02T10:00:00Z","data":{}}
`
	env.mustImport("b", expected, "")
	require.Equal(t, expected, env.exportBoard("b", "jsonl"))
}
