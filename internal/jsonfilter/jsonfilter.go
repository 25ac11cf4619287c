// Package jsonfilter reduces a JSON object to selected fields without decoding their values.
package jsonfilter

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
)

var syntaxOnlyOptions = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// AppendObject appends to output the compact object at the start of input, reduced to fields. It returns
// the extended output and the input that follows the object.
func AppendObject(output, input []byte, fields []string, decoder *jsontext.Decoder) (_, remaining []byte, err error) {
	decoder.Reset(bytes.NewBuffer(input), syntaxOnlyOptions)
	if _, err := decoder.ReadToken(); err != nil {
		return nil, nil, err
	}
	output = append(output, '{')
	for firstFieldOffset := len(output); ; {
		fieldStart := decoder.InputOffset()
		name, err := decoder.ReadToken()
		if err != nil {
			return nil, nil, err
		} else if name.Kind() == '}' {
			return append(output, '}'), input[decoder.InputOffset():], nil
		}
		isSelected := slices.Contains(fields, name.String())
		if _, err := decoder.ReadValue(); err != nil {
			return nil, nil, err
		}
		if field := input[fieldStart:decoder.InputOffset()]; isSelected && len(output) == firstFieldOffset {
			output = append(output, bytes.TrimPrefix(field, []byte(","))...)
		} else if isSelected {
			output = append(output, field...)
		}
	}
}
