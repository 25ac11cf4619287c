package flags

import (
	"bytes"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel"
)

// readSpecFile parses --spec, which contains either a spec or the {name, spec} object that board show prints.
func (f *Spec) readSpecFile() (spec laurel.Spec, err error) {
	text, err := readTextFile(f.cmd, f.File)
	if err != nil && strings.Contains(f.File, "{") {
		return spec, errors.New("is not a file name; put the JSON in a file, or pipe it to --spec -")
	} else if err != nil {
		return spec, err
	}
	var wrapper map[string]jsontext.Value
	// Spec.UnmarshalJSON reports a duplicate name, with its field.
	if err := json.Unmarshal(text, &wrapper, jsontext.AllowDuplicateNames(true)); err != nil {
		return spec, fmt.Errorf(`is not a JSON object like {"op": "add"}: %s`, describeJSONError(text, err))
	}
	if len(wrapper) == 2 && wrapper["name"] != nil && wrapper["spec"] != nil {
		text = wrapper["spec"]
	}
	if err := spec.UnmarshalJSON(text); err != nil {
		return spec, err
	}
	var fields struct{ Decimals *int }
	_ = json.Unmarshal(text, &fields, jsonv1.DefaultOptionsV1()) // spec.UnmarshalJSON has validated text
	f.fileHasDecimals = fields.Decimals != nil
	return spec, nil
}

// describeJSONError returns the line and the cause of err, which came from decoding text as a JSON object.
func describeJSONError(text []byte, err error) string {
	syntaxErr, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case len(bytes.TrimSpace(text)) == 0:
		return "it is empty"
	case !ok:
		return "it is a JSON value of another type"
	}
	before, after := text[:syntaxErr.ByteOffset], text[syntaxErr.ByteOffset:]
	cause := syntaxErr.Err.Error()
	afterComma := bytes.TrimSpace(bytes.TrimPrefix(after, []byte(",")))
	switch r, size := utf8.DecodeRune(after); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		cause = "unexpected end of JSON input"
	case size > 1:
		cause = fmt.Sprintf(`invalid character %q; use ASCII " quotes and spaces`, r)
	case r == ',' && len(afterComma) > 0 && (afterComma[0] == '}' || afterComma[0] == ']'):
		before, cause = text[:bytes.Index(after, afterComma)+len(before)], fmt.Sprintf("remove the comma before %c", afterComma[0])
	}
	return fmt.Sprintf("line %d: %s", 1+bytes.Count(before, []byte("\n")), cause)
}

// ReadSpecFile reads the value of a --spec flag for a command that has no flags for the spec's fields.
func ReadSpecFile(cmd *cobra.Command, path string) (laurel.Spec, error) {
	return (&Spec{File: path, cmd: cmd}).BuildSpec(laurel.Spec{})
}
