package transfer

import (
	"bufio"
	"cmp"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"

	"github.com/laurel/laurel"
)

// exportJSONOptions keep version 1's omitempty, which does not omit empty objects such as an entry's data {}.
var exportJSONOptions = json.JoinOptions(jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false))

type jsonLinesWriter struct {
	out     *bufio.Writer
	encoder *jsontext.Encoder
}

func newJSONLinesWriter(w io.Writer) jsonLinesWriter {
	out := bufio.NewWriterSize(w, bufferBytes)
	return jsonLinesWriter{out, jsontext.NewEncoder(out, exportJSONOptions)}
}

func (w jsonLinesWriter) writeEntry(period, scope string, e *laurel.Entry) error {
	err := json.MarshalEncode(w.encoder, struct {
		Period string `json:"period"`
		Scope  string `json:"scope"`
		*laurel.Entry
	}{period, scope, e})
	if err != nil {
		// The encoder wraps a write error. bufio.Writer returns the original again.
		return cmp.Or(w.out.Flush(), err)
	}
	return nil
}

func (w jsonLinesWriter) finish() error { return w.out.Flush() }
