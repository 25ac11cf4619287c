package transfer_test

import (
	"strings"
	"testing"

	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"
)

func TestImport_EveryFormatProducesSameBoard(t *testing.T) {
	const expected = "Zoë=1234.5@2026-03-14T23:59:00Z 007=20@2026-03-04T00:00:00Z 1234567890123456789=-3@2026-03-04T00:00:00Z"
	const clean = "member,score,time\nZoë,1234.5,2026-03-14T23:59:00Z\n007,20,2026-03-04\n1234567890123456789,-3,2026-03-04\n"
	replaceText := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	replaceDates := func(first, rest string) string { return replaceText("2026-03-14T23:59:00Z", first, "2026-03-04", rest) }
	encodeUTF16 := func(order unicode.Endianness, bom unicode.BOMPolicy) string {
		text, err := unicode.UTF16(order, bom).NewEncoder().String(replaceText(",", "\t"))
		require.NoError(t, err)
		return text
	}
	objects := []string{
		`{"member":"Zo\u00eb","score":"1,234.5","time":"2026-03-14T23:59:00Z"}`,
		`{"score":2e1,"member":"007","time":1772582400}`,
		`{"member":1234567890123456789,"score":-3,"time":"2026-03-04","more":[{"a":1}]}`,
	}
	sheet := [][]any{
		{"Results"}, {}, {" Member", "SCORE", "Time"}, {"Zoë ", 1234.5000000000002, time.Date(2026, 3, 14, 23, 59, 0, 0, time.UTC)},
		{"007", 20, 46085}, {}, {"1234567890123456789", -3, "4 Mar 2026"},
	}
	env := newTestEnv(t)
	for name, testCase := range map[string]struct{ file, options string }{
		"clean":               {file: clean},
		"byte-order mark":     {file: "\uFEFF" + clean},
		"UTF-16LE":            {file: encodeUTF16(unicode.LittleEndian, unicode.UseBOM)},
		"UTF-16BE":            {file: encodeUTF16(unicode.BigEndian, unicode.UseBOM)},
		"UTF-16 without BOM":  {encodeUTF16(unicode.LittleEndian, unicode.IgnoreBOM), "encoding=utf-16le"},
		"Windows-1252":        {replaceText("ë", "\xeb"), "encoding=windows-1252"},
		"CRLF":                {file: replaceText("\n", "\r\n")},
		"CR":                  {file: replaceText("\n", "\r")},
		"gzip":                {file: compressGzip(clean)},
		"pipes":               {file: replaceText(",", "|")},
		"decimal commas":      {file: "sep=;\n" + replaceText(",", ";", "1234.5", "1.234,50")},
		"thousands":           {file: replaceText("1234.5", `"1,234.50"`)},
		"spaced thousands":    {file: replaceText(",", ";", "1234.5", "1\u202f234,5 €", "-3", "−3 €")},
		"accounting notation": {file: replaceText("1234.5", "$1'234.5", "-3", "($3)")},
		"full-width digits":   {file: replaceText("1234.5", "１２３４．５")},
		"durations":           {file: replaceText("1234.5", "20:34.500", ",20,", ",0:00:20,")},
		"title":               {file: "Results of \"March\", by member, sorted, final\n\nmember\n" + clean},
		"empty rows":          {file: replaceText("\n", "\n\n,,\n \n")},
		"header twice":        {file: clean + "member,score,time\n"},
		"header's case":       {file: replaceText("member,score,time", " MEMBER , Score,Time ")},
		"padding":             {file: replaceText(",", " , ")},
		"named columns":       {replaceText("member,score,time", "Player Name,pts,when"), "member=player_name&score=pts&time=when"},
		"no header":           {replaceText("member,score,time\n", ""), "no_header=true&member=1&score=2&time=3"},
		"dotted dates":        {file: replaceDates("14.03.2026 23:59", "04.03.2026")},
		"US dates":            {file: replaceDates("3/14/2026 11:59 PM", "3/4/26 12:00 AM")},
		"UK dates":            {file: replaceDates("14/03/2026 23:59:00", "04/03/2026")},
		"explicit date order": {replaceDates("2026-03-14 23:59", "03/04/2026"), "date_format=MM/DD/YYYY"},
		"named months":        {file: replaceDates(`"Saturday, March 14, 2026 11:59 pm"`, "04-Mar-26")},
		"offsets":             {file: replaceDates("2026-03-15T05:29:00+05:30", "2026-03-03 19:00:00.000 -0500")},
		"board's zone":        {replaceDates("2026-03-15 08:59", "2026-03-04"), "timezone=Asia/Tokyo&reset_at=09:00"},
		"compact dates":       {file: replaceDates("20260314T235900Z", "20260304")},
		"spreadsheet dates":   {file: replaceDates("46095.99930555556", "46085")},
		"Unix seconds":        {file: replaceDates("1773532740", "1772582400.0")},
		"Unix milliseconds":   {file: replaceDates("1773532740000", "1772582400000")},
		"JSON Lines":          {file: strings.Join(objects, "\r\n\n")},
		"JSON":                {file: "[" + strings.Join(objects, ",\n") + "]"},
		"JSON in an object":   {file: `{"period":{"id":"all"},"entries":[` + strings.Join(objects, ",") + `],"me":null}`},
		"xlsx":                {file: buildWorkbook(t, nil, sheet...)},
		"xlsx, second sheet": {file: buildWorkbook(t, func(workbook *excelize.File) {
			_, err := workbook.NewSheet("Cover")
			require.NoError(t, err)
			require.NoError(t, workbook.SetSheetRow("Cover", "A1", &[]any{"a", "wide", "row", "of", "words"}))
			require.NoError(t, workbook.MoveSheet("Cover", "Sheet1"))
		}, sheet...)},
	} {
		board := env.newBoardName()
		if _, err := env.importFile(board, strings.NewReader(testCase.file), testCase.options); assert.NoError(t, err, name) {
			assert.Equal(t, expected, env.formatTop(board, true), name)
		}
	}
}

func TestImport_ResolvesAmbiguousCellsFromTheirColumn(t *testing.T) {
	laps := buildWorkbook(t, func(workbook *excelize.File) {
		style, err := workbook.NewStyle(&excelize.Style{CustomNumFmt: new("mm:ss.000")})
		require.NoError(t, err)
		require.NoError(t, workbook.SetCellStyle("Sheet1", "B2", "B2", style))
	}, []any{"member", "score"}, []any{"a", 83.456 / 86400})
	env := newTestEnv(t)
	for _, testCase := range []struct{ file, options, expected string }{
		{"member;score\na;1,234\nb;0,5\n", "", "a=1.234 b=0.5"},
		{"member;score\na;1,234\nb;1,000,000\n", "", "b=1000000 a=1234"},
		{"member;score\na;1.234\n", "decimal=comma", "a=1234"},
		{"member,score\na,1.234\nb,2\n", "", "b=2 a=1.234"},
		{"member,score\na,\"12,34,567\"\n", "", "a=1234567"},
		{"member,time\na,1:23.456\n", "score=time", "a=83.456"},
		{laps, "", "a=83.456"},
		{`{"member":"a","score":1.234}` + "\n" + `{"member":"b","score":"1.234,5"}`, "", "b=1234.5 a=1.234"},
		{`{"user":{"name":"a"},"score":9223372036854775807}`, "member=user.name", "a=9223372036854775807"},
		{"member,score\na,0.30000000000000004\nb,-0.125\n", "round=true&decimals=2", "a=0.3 b=-0.13"},
		{"member,score\nz,1\nDwayne \"The Rock\",1\n\" a \",1\n", "", `z=1 Dwayne "The Rock"=1  a =1`},
		{"member,period,score\na,first half,1\n", "ignore=period", "a=1"},
		{"member,score\nTotal,5\na,1\nb,2\nsum,4\n", "", "Total=5 sum=4 b=2 a=1"},
		{"film,rating\na,5\nb,4\na,4\n", "op=add&member=film&value=stars=rating&value=n=1&formula=stars/n&decimals=2", "a=4.5 b=4"},
	} {
		board := env.newBoardName()
		if _, err := env.importFile(board, strings.NewReader(testCase.file), testCase.options); assert.NoError(t, err, "%.60q", testCase.file) {
			assert.Equal(t, testCase.expected, env.formatTop(board, false), "%.60q", testCase.file)
		}
	}
}

func TestImport_SkippedMidnightStaysInSameDay(t *testing.T) {
	env := newTestEnv(t)
	env.mustImport("b", "member,score,time\na,1,2025-09-07\n", "timezone=America/Santiago")
	require.Equal(t, "a=1@2025-09-07T04:00:00Z", env.formatTop("b", true))
}
