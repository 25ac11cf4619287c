package output

import (
	"encoding/json/jsontext"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/cmd/laurel/internal/table"
)

func TestPrintJSON_KeepsEncodingStable(t *testing.T) {
	var stdout strings.Builder
	require.NoError(t, NewPrinter(&stdout, io.Discard).PrintJSON(map[string]any{
		"nil":  []string(nil),
		"data": jsontext.Value(`{"a": 1.50, "a": "\u00e9"}`),
		"text": "<b>\u202e\n",
	}))
	require.Equal(t, `{"data":{"a":1.50,"a":"\u00e9"},"nil":null,"text":"<b>\u202e\n"}`+"\n", stdout.String())
}

func TestPrintList_ReportsEmptyListOrNextPageOnStderr(t *testing.T) {
	var stdout, stderr strings.Builder
	printer, rows := NewPrinter(&stdout, &stderr), table.New(table.Column{Title: "MEMBER"})
	require.NoError(t, printer.PrintList(Table, nil, rows, "", "No members."))
	rows.AddRow("ada")
	require.NoError(t, printer.PrintList(Table, nil, rows, "abc", "No members."))
	require.Equal(t, "MEMBER\nada\n", stdout.String())
	require.Equal(t, "No members.\nFor the next page, add --cursor=abc\n", stderr.String())
}
