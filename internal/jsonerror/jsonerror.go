// Package jsonerror translates the errors of encoding/json/v2 into a field name and a message for users,
// without Go type names.
//
// It cannot import laureltype, which depends on it, so callers build their own error from a [Description].
// If an UnmarshalJSON method returned a coded error, the caller finds it with errors.AsType and uses only
// the field of the Description.
package jsonerror

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Description is the location and the explanation of a JSON error.
type Description struct {
	// Pointer locates the offending value. It is empty for the top-level value.
	Pointer jsontext.Pointer
	// Message states the problem and its fix. It is worded to follow "FIELD: ".
	Message string
	// Syntactic is true for an error in the JSON text itself, such as a duplicate name or invalid UTF-8, and
	// false for a mismatch between the JSON and the Go type.
	Syntactic bool
}

// DottedField formats Pointer like columns.0.name, or returns rootName for the top-level value.
func (d Description) DottedField(rootName string) string {
	return cmp.Or(strings.Join(slices.Collect(d.Pointer.Tokens()), "."), rootName)
}

// IndexedField formats Pointer like columns[0].name, or returns rootName for the top-level value.
func (d Description) IndexedField(rootName string) string {
	field := ""
	for token := range d.Pointer.Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			field += "[" + token + "]"
		} else {
			field += "." + token
		}
	}
	return cmp.Or(strings.TrimPrefix(field, "."), rootName)
}

// DescribeUnmarshal describes an error from json.Unmarshal. The Message assumes that the input is well-formed,
// which [ValidateSyntax] checks.
func DescribeUnmarshal(err error) Description {
	if syntactic, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		message := fmt.Sprintf("is not valid Unicode (%v); encode it as UTF-8", syntactic.Err)
		if errors.Is(err, jsontext.ErrDuplicateName) {
			message = "is specified twice; specify it once"
		}
		return Description{Pointer: syntactic.JSONPointer, Message: message, Syntactic: true}
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return Description{Message: err.Error()}
	case errors.Is(err, json.ErrUnknownName):
		names := strings.Join(ListFieldNames(semantic.GoType), ", ")
		return Description{Pointer: semantic.JSONPointer, Message: "is an unknown field; the fields are " + names}
	}
	return Description{Pointer: semantic.JSONPointer, Message: "has the wrong type or format; use " + describeType(semantic.GoType)}
}

// DescribeMarshal describes an error from json.Marshal, such as a string that is not UTF-8 or a raw value
// that is not JSON.
func DescribeMarshal(err error) Description {
	var description Description
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		description.Pointer, err = semantic.JSONPointer, cmp.Or(semantic.Err, err)
	}
	if syntactic, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		description.Pointer, err = cmp.Or(description.Pointer, syntactic.JSONPointer), syntactic.Err
		description.Syntactic = true
	}
	description.Message = fmt.Sprintf("cannot be encoded (%v); use UTF-8 text and valid JSON", err)
	return description
}

var grammarOnly = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// ValidateSyntax returns an error unless data conforms to the JSON grammar, which allows duplicate names and
// invalid UTF-8. The message is worded to follow "the body is not JSON: ".
func ValidateSyntax(data []byte) error {
	if len(data) == 0 {
		return errors.New("it is empty")
	}
	return SimplifySyntaxError(json.Unmarshal(data, new(jsontext.Value), grammarOnly))
}

// SimplifySyntaxError reduces a *jsontext.SyntacticError to its cause and byte offset. It returns any other
// error, or nil, unchanged.
func SimplifySyntaxError(err error) error {
	if syntactic, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("%w, at byte %d", syntactic.Err, syntactic.ByteOffset)
	}
	return err
}

// ListFieldNames returns the names in the json tags of a struct type, including those of embedded structs,
// in declaration order.
func ListFieldNames(structType reflect.Type) []string {
	var names []string
	for _, field := range reflect.VisibleFields(structType) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			names = append(names, name)
		}
	}
	return names
}

// describeType names the JSON values that can be unmarshaled into goType.
func describeType(goType reflect.Type) string {
	if goType == reflect.TypeFor[time.Time]() {
		return `a time such as "2026-03-02T10:00:00Z"`
	}
	switch goType.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "an array"
	case reflect.Struct, reflect.Map:
		return "an object"
	}
	return "an integer"
}
