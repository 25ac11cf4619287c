package tabular

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"regexp"
	"strconv"
)

// This file defines the values of Record.Err. Package transfer hashes their text into an import's fingerprint,
// which is stored. If a message changed, a file with such a row would no longer be recognized as imported.

var (
	errNotObject   = errors.New(`is not a JSON object; write each row like {"member": "ada", "score": 120}`)
	errInvalidUTF8 = errors.New("is not UTF-8; save the file as UTF-8, or give its encoding, such as --encoding windows-1252")
	errNULByte     = errors.New("has a zero byte, so the file is not UTF-8 text; if it is UTF-16, give --encoding utf-16le")
)

func newWrongEncodingError(encoding string) error {
	return fmt.Errorf("is not %s text; give the file's own encoding with --encoding", encoding)
}

func newExtraCellsError(cellCount, columnCount int, delimiter rune) error {
	return fmt.Errorf("has %d cells under a header of %d; put quotes round a cell that holds %q", cellCount, columnCount, delimiter)
}

func newStrayQuoteError(position int) error {
	return fmt.Errorf(`has a stray quote at character %d; within quotes, write a quote as ""`, position)
}

func newUnpairedSurrogateError(field string) error {
	return fmt.Errorf("field %.40q has half of a surrogate pair; write the whole character", field)
}

// newJSONSyntaxError describes the first syntax error in line. Stored fingerprints contain the wording of Go
// 1.26's encoding/json. The standard library's wording varies between releases, so it is reproduced here.
func newJSONSyntaxError(line []byte) error {
	// In that wording, input that ends inside a number, literal or escape sequence has an invalid trailing space.
	rest, context := findJSONSyntaxError(append(bytes.Clone(line), ' '))
	if len(rest) == 0 {
		return errors.New("is not JSON: unexpected end of JSON input")
	}
	return fmt.Errorf("is not JSON: invalid character %s %s", strconv.QuoteRune(rune(rest[0])), context)
}

// findJSONSyntaxError returns the suffix of text that starts at the first invalid byte, and the parser's context there.
func findJSONSyntaxError(text []byte) (rest []byte, context string) {
	decoder := jsontext.NewDecoder(bytes.NewReader(text), lenientJSON)
	for {
		if _, err := decoder.ReadToken(); err != nil || decoder.StackDepth() == 0 {
			break
		}
	}
	rest = bytes.TrimLeft(text[decoder.InputOffset():], jsonWhitespace)
	container, length := decoder.StackIndex(decoder.StackDepth())
	expectsName, groupSeparator := container == '{' && length%2 == 0, ","
	switch {
	case decoder.StackDepth() == 0:
		return rest, "after top-level value"
	case container == '[':
		context = "after array element"
	case expectsName:
		context = "after object key:value pair"
	default:
		context, groupSeparator = "after object key", ":"
	}
	if length > 0 {
		if !bytes.HasPrefix(rest, []byte(groupSeparator)) {
			return rest, context
		}
		rest = bytes.TrimLeft(rest[1:], jsonWhitespace)
	}
	if expectsName && !bytes.HasPrefix(rest, []byte(`"`)) {
		return rest, "looking for beginning of object key string"
	}
	return findTokenSyntaxError(rest)
}

const stringPrefixPattern = `^"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[[:xdigit:]]{4})*`

// invalidTokenPrefixes match the valid prefix of an invalid token. The longest match applies.
var invalidTokenPrefixes = []struct {
	pattern *regexp.Regexp
	context string
}{
	{regexp.MustCompile(stringPrefixPattern), "in string literal"},
	{regexp.MustCompile(stringPrefixPattern + `\\`), "in string escape code"},
	{regexp.MustCompile(stringPrefixPattern + `\\u[[:xdigit:]]{0,3}`), `in \u hexadecimal character escape`},
	{regexp.MustCompile(`^-`), "in numeric literal"},
	{regexp.MustCompile(`^-?\d+\.`), "after decimal point in numeric literal"},
	{regexp.MustCompile(`^-?\d+(?:\.\d+)?[eE][+-]?`), "in exponent of numeric literal"},
}

// findTokenSyntaxError is findJSONSyntaxError for text that starts with an invalid token.
func findTokenSyntaxError(text []byte) (rest []byte, context string) {
	if bytes.IndexAny(text, "[{") == 0 {
		return text, "exceeded max depth"
	}
	validLength, context := 0, "looking for beginning of value"
	for _, prefix := range invalidTokenPrefixes {
		if length := len(prefix.pattern.Find(text)); length > validLength {
			validLength, context = length, prefix.context
		}
	}
	for _, literal := range []string{"true", "false", "null"} {
		for length := 1; length < len(literal) && bytes.HasPrefix(text, []byte(literal[:length])); length++ {
			validLength, context = length, fmt.Sprintf("in literal %s (expecting %q)", literal, literal[length])
		}
	}
	return text[validLength:], context
}
