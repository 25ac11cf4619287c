package httpapi

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/jsonerror"
)

var (
	// requestOptions reject unknown fields. By default, json.Unmarshal also rejects duplicate names, invalid
	// UTF-8 and lone surrogates. Replacing the last two with U+FFFD would merge distinct members.
	requestOptions = json.RejectUnknownMembers(true)
	// syntaxOnlyOptions enforce only the JSON grammar.
	syntaxOnlyOptions = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
)

// decodeJSON decodes data into the value that target points to, which then shares no memory with data. An
// error names the invalid field, or rootName if the top-level value is invalid.
func decodeJSON(data []byte, rootName string, target any) error {
	if err := json.Unmarshal(data, target, requestOptions); err != nil {
		return preferSyntaxError(data, translateUnmarshalError(err, rootName))
	}
	return nil
}

// translateUnmarshalError converts an error from unmarshaling well-formed JSON to an API error. An API error
// from an UnmarshalJSON method keeps its code and its message.
func translateUnmarshalError(err error, rootName string) error {
	description := jsonerror.DescribeUnmarshal(err)
	field := truncateFieldName(description.DottedField(rootName))
	if apiErr, ok := errors.AsType[*laurel.Error](err); ok && !description.Syntactic {
		return attachFieldName(field, apiErr)
	}
	return laurel.ErrInvalid.FieldErrorf(field, "%s", description.Message)
}

// preferSyntaxError returns a malformed error if data is not well-formed JSON, and otherwise validationErr.
func preferSyntaxError(data []byte, validationErr error) error {
	if err := jsonerror.ValidateSyntax(data); err != nil {
		return translateSyntaxError(err)
	}
	return validationErr
}

func translateSyntaxError(err error) error {
	return errMalformed.Errorf("the body is not JSON: %v", jsonerror.SimplifySyntaxError(err))
}
