package validate

import (
	"bytes"
	"encoding/json/jsontext"
	"unicode/utf8"

	"github.com/laurel/laurel/laureltype"
)

// maxIndentedBytes bounds the input of CompactObject. Indentation cannot plausibly account for more.
const maxIndentedBytes = 16 * laureltype.MaxData

// CompactObject validates a JSON object of at most laureltype.MaxData bytes and maxNesting levels, and returns
// a copy without insignificant white space. All other bytes are preserved, including escapes and duplicate
// names. It returns nil if object is empty or null.
func CompactObject(field string, object []byte, maxNesting int) ([]byte, error) {
	if len(object) == 0 {
		return nil, nil
	}
	if len(object) > maxIndentedBytes {
		return nil, newSizeError(field, len(object))
	}
	compacted := jsontext.Value(bytes.Clone(object))
	switch err := compacted.Compact(); {
	case err == nil && string(compacted) == "null":
		return nil, nil
	case err != nil || compacted[0] != '{' || !utf8.Valid(compacted):
		return nil, laureltype.Invalidf(field, `is not a JSON object in UTF-8; use a value such as {"car": "red"}`)
	case len(compacted) > laureltype.MaxData:
		return nil, newSizeError(field, len(compacted))
	}
	if depth := measureNesting(compacted); depth > maxNesting {
		return nil, laureltype.Invalidf(field, "is nested %d levels deep; use at most %d levels", depth, maxNesting)
	}
	return compacted, nil
}

func newSizeError(field string, size int) error {
	return laureltype.Invalidf(field, "has %d bytes; use at most %d", size, laureltype.MaxData)
}

// measureNesting returns the maximum depth of objects and arrays in data, which must be valid JSON.
func measureNesting(data []byte) (maxDepth int) {
	depth, inString := 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '{' || c == '[':
			depth++
			maxDepth = max(maxDepth, depth)
		case c == '}' || c == ']':
			depth--
		}
	}
	return maxDepth
}
