package client

import (
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/jsonerror"
)

// encodeJSON encodes a request body. It rejects invalid UTF-8, because replacing that with U+FFFD would merge
// distinct member ids.
func encodeJSON(value any) ([]byte, error) {
	data, err := json.Marshal(value, jsonv1.OmitEmptyWithLegacySemantics(true))
	if err == nil {
		return data, nil
	}
	description := jsonerror.DescribeMarshal(err)
	return nil, laurel.ErrInvalid.FieldErrorf(description.DottedField("body"), "%s", description.Message)
}

// decodeOptions accepts user data as the library stored it, which may have duplicate names or lone surrogates.
var decodeOptions = json.JoinOptions(json.MatchCaseInsensitiveNames(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// decodeJSON decodes a response body into target. It ignores unknown fields, which a newer server may send.
func decodeJSON(data []byte, target any) error {
	if err := json.Unmarshal(data, target, decodeOptions); err != nil {
		return wrapDecodeError(err)
	}
	return nil
}
