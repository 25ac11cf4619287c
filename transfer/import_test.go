package transfer_test

import (
	"archive/zip"
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/transfer"
)

func TestImport_ErrorsNameLocationAndFix(t *testing.T) {
	env, compressed := newTestEnv(t), compressGzip("member,score\na,1\nb,2\n")
	for _, testCase := range [][]string{
		{"member,score,time\na,1,03/04/2026\n", "", "line 2", "--date-format"},
		{"member,score,time\na,1,13/04/2026\nb,1,04/13/2026\n", "", "line 3", `column "time"`},
		{"member,score,time\na,1,31.02.2026\n", "", "line 2", "not a valid date"},
		{"member,score,time\na,1,83.4\n", "", "--date-format", "--ignore time"},
		{"member,score,time\na,1,2026-01-01\nb,1,\n", "", "line 3", "is empty"},
		{"member,score\na,5\nb,\"1,234\"\n", "", "line 3", "--decimal"},
		{"member;score\na;1.234\n", "", "line 2", "--decimal"},
		{"member;score\na;1,5\nb;2,5\nc;3.5\n", "", "line 4", "decimal separator"},
		{"member,score\na,1,234\n", "", "line 2", "quotes"},
		{"member,score\na,$1\nb,€1\n", "", "line 3", "currency"},
		{"member,score\na,1\n\nZo\xeb,2\n", "", "line 4", "--encoding"},
		{"m\x00e\x00m\x00", "", "utf-16le"},
		{"member,score\n\x81 ,1\n", "encoding=shift_jis", "line 2", "shift_jis"},
		{"member,Pts\na,1\nb,n/a\n", "score=pts", `line 3, column "Pts"`, "not a number"},
		{"member,score,note\na,1,\"open\nb,2,x\n", "", "line 2", "not closed"},
		{"member,score\na,1.5\n", "decimals=0", "line 2", "--round"},
		{"member,score\na,1\nb,1\na,2\n", "", "line 4", "--op"},
		{"member,score\na,1\nb,2\nTotal,3\n", "", "line 4", "total"},
		{"member,score,score\na,1,2\n", "", "twice"},
		{"player,score\na,1\n", "", `"player"`, "--member"},
		{"member,score\na,1\n", "time=date", `no column "date"`},
		{"member,a\nx,1\n", `spec={"columns":[{"name":"a"},{"name":"b"}]}`, "--value b=COLUMN"},
		{"period,member,score\n2026,a,1\n2026,a,2\n", "op=add", "line 3", "--ignore period"},
		{"period,rank,member,score\nall,1,a,1\nall,2,b,2\n", "", "line 3", "--order"},
		{"[\n{\"member\":\"a\",\"score\":1},\n{\"member\":\"b\",\n\"score\":NaN}]", "", "line 4", "JSON"},
		{`[{"member":"a","score":1}`, "", "truncated"},
		{`{"a":[{"member":"a","score":1}],"b":[{"member":"b","score":1}]}`, "", "more than one array"},
		{"// note\n" + `{"member":"a","score":1}`, "", "line 1", "JSON"},
		{`{"member":"\ud83d","score":1}`, "", "surrogate"},
		{compressed[:len(compressed)-6], "", "truncated"},
		{"PK\x03\x04 and no more", "", "xlsx"},
		{buildWorkbook(t, nil, []any{"member", "score"}, []any{"1.2345678901234568E+18", 1}), "", "line 2", "as text"},
		{buildWorkbookWithSheetXML(t, `<worksheet><sheetData><row><c t="str"><v>member</v></c></row><row><c`), "", "not a complete xlsx"},
		{"", "", "empty"},
		{"member,score\n", "colour=red", "colour"},
	} {
		env.assertRejected(strings.NewReader(testCase[0]), testCase[1], laurel.ErrInvalid, testCase[2:]...)
	}
	env.assertRejected(strings.NewReader("member,score\na,9223372036854775807\na,1\n"), "op=add", laurel.ErrOverflow, "line 3")
	env.assertRejected(strings.NewReader("member,score,n\na,1,x\na,2,x\n"), "op=add&id=n", laurel.ErrIDReused, `line 3, column "n"`)
	env.assertRejected(strings.NewReader("member,score,time\na,1,2999-01-01\n"), "", laurel.ErrTimeInFuture, "line 2")
}

// buildWorkbookWithSheetXML returns a workbook whose sheet is replaced with xml.
func buildWorkbookWithSheetXML(t *testing.T, xml string) string {
	normalized := buildWorkbook(t, nil)
	in, err := zip.NewReader(strings.NewReader(normalized), int64(len(normalized)))
	require.NoError(t, err)
	var compressed bytes.Buffer
	out := zip.NewWriter(&compressed)
	for _, part := range in.File {
		if part.Name != "xl/worksheets/sheet1.xml" {
			require.NoError(t, out.Copy(part))
			continue
		}
		w, err := out.Create(part.Name)
		require.NoError(t, err)
		_, err = io.WriteString(w, xml)
		require.NoError(t, err)
	}
	require.NoError(t, out.Close())
	return compressed.String()
}

// An infiniteReader returns the same byte forever.
type infiniteReader byte

func (e infiniteReader) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(e)}, len(p))), nil
}

func TestImport_EnforcesSizeLimits(t *testing.T) {
	env := newTestEnv(t)
	for _, start := range []string{"", "member,score\na,", "member,score\n\"", `{"member":"`, `[{"member":"`} {
		env.assertRejected(io.MultiReader(strings.NewReader(start), infiniteReader('x')), "", laurel.ErrTooLarge, "1 MiB")
	}
	env.assertRejected(infiniteReader('\n'), "", laurel.ErrTooLarge, "1 MiB")
	env.assertRejected(strings.NewReader(compressGzip("member,score\n"+strings.Repeat(strings.Repeat(" ", 1<<12)+"\n", 5000))), "", laurel.ErrTooLarge, "200 times")
	env.assertRejected(strings.NewReader(buildWorkbookWithSheetXML(t, strings.Repeat(" ", 20<<20))), "", laurel.ErrTooLarge, "200 times")
	env.assertRejected(strings.NewReader(buildWorkbookWithSheetXML(t, "<worksheet><sheetData><row>"+strings.Repeat("<c/>", 1<<19))), "", laurel.ErrTooLarge, "1 MiB")
	_, err := transfer.Import(t.Context(), env.DB, "b", strings.NewReader("member,score\n"+strings.Repeat("a,1\n", 1<<19)), transfer.Options{MaxBytes: 1 << 20})
	require.ErrorIs(t, err, laurel.ErrTooLarge, "the file exceeds MaxBytes")
}

func TestImport_AppliesSameFileOnce(t *testing.T) {
	env, file := newTestEnv(t), "member,score,bonus\na,1,10\na,2,20\n"
	for _, testCase := range []struct {
		file, options, expectedTop string
		expectedEarlier            int
	}{
		{file, "op=add", "a=3", 0},
		{file, "op=add", "a=3", 2},
		{compressGzip(file), "member=MEMBER&decimal=comma&skip_bad=true", "a=3", 2},
		{file, "again=true&dry_run=true", "a=3", 0},
		{file, "again=true", "a=6", 0},
		{file, "dry_run=true", "a=6", 2},
		{file, "score=bonus", "a=36", 0},
		{strings.Replace(file, "10", "11", 1), "", "a=39", 0},
	} {
		require.Equal(t, testCase.expectedEarlier, env.mustImport("b", testCase.file, testCase.options).Earlier, testCase.options)
		require.Equal(t, testCase.expectedTop, env.formatTop("b", false), testCase.options)
	}
}

func TestImport_RejectsSameNumbersWithDifferentScopeColumn(t *testing.T) {
	env, file := newTestEnv(t), "member,score,shop\na,7,jp\n"
	env.mustImport("b", file, "op=add")
	_, err := env.importFile("b", strings.NewReader(file), "scope=shop")
	require.ErrorIs(t, err, laurel.ErrInvalid)
	require.Equal(t, "a=7", env.formatTop("b", false))
	for _, options := range []string{"scope=shop&again=true", "scope=shop"} {
		env.mustImport("b", file, options)
		require.Equal(t, "a=14", env.formatTop("b", false), options)
	}
}

func TestImport_InfersSpecOfNewBoardAndChecksExistingSpec(t *testing.T) {
	env, file := newTestEnv(t), "member,price,n\na,19.90,3\n"
	const options = "op=add&period=all,month&value=price=price&value=n=n&remember_ids=1d"
	spec := env.mustImport("b", file, options).Spec
	require.Equal(t, 2, *spec.Columns[0].Decimals)
	require.Equal(t, 0, *spec.Columns[1].Decimals)
	env.mustImport("b", file, options+`&spec={"columns":[{"name":"price"},{"name":"n"}]}`)
	for _, options := range []string{"op=best", "decimals=0", "period=week", "ranks=dense", "formula=n", `spec={"columns":[{"name":"n"}]}`} {
		_, err := env.importFile("b", strings.NewReader(file), options)
		require.ErrorIs(t, err, laurel.ErrSpecConflict, options)
	}
	restored := env.mustImport("c", "period,member,score\n2026-03,a,1\nall,a,1\n", "")
	require.Equal(t, []string{"all", "month"}, restored.Spec.Periods)
	require.Equal(t, 2, restored.Applied)
}

func TestImport_SkipBadAndDryRunReportBadRows(t *testing.T) {
	env, file := newTestEnv(t), "member;score\na;9223372036854775807\na;1\nb;x\n\"c\"d;1\nA;2\n"
	for _, options := range []string{"&dry_run=true", ""} {
		_, err := env.Board(t.Context(), "b")
		require.ErrorIs(t, err, laurel.ErrBoardNotFound, "before the import")
		report := env.mustImport("b", file, "op=add&skip_bad=true"+options)
		var lines []int
		for _, row := range report.BadRows {
			lines = append(lines, row.Line)
		}
		require.Equal(t, []int{3, 4, 5}, lines)
		require.Equal(t, 5, report.Rows)
		require.Equal(t, 2, report.Applied)
		require.True(t, report.Created)
		require.Equal(t, ";", report.File.Delimiter)
		require.Len(t, report.Notes, 1)
		require.Contains(t, report.Notes[0], `"a" and "A"`)
		if report.DryRun {
			require.Len(t, report.Sample, 2)
			require.Equal(t, "A", report.Sample[1].Member)
			require.Equal(t, 6, report.Sample[1].Line)
		}
	}
}
