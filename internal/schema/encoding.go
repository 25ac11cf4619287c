package schema

import (
	"encoding/binary"
	"encoding/json"
	jsonv2 "encoding/json/v2"

	"github.com/laurel/laurel/internal/apierror"
)

// storedJSON is the JSON dialect of stored rows, which is that of encoding/json version 1.
var storedJSON = json.DefaultOptionsV1()

// encodeJSON encodes a validated value, which cannot fail.
func encodeJSON(value any, options ...jsonv2.Options) []byte {
	data, err := jsonv2.Marshal(value, storedJSON, jsonv2.JoinOptions(options...))
	if err != nil {
		panic(err)
	}
	return data
}

// decodeJSON decodes a row. subject describes the row in the error.
func decodeJSON[T any](row []byte, subject string) (value T, err error) {
	if jsonv2.Unmarshal(row, &value, storedJSON) != nil {
		return value, apierror.NewerFormat(subject)
	}
	return value, nil
}

func appendInt64s(row []byte, numbers ...int64) []byte {
	for _, number := range numbers {
		row = binary.BigEndian.AppendUint64(row, uint64(number))
	}
	return row
}

func readInt64(row []byte, offset int) int64 { return int64(binary.BigEndian.Uint64(row[offset:])) }

// PresenceRow is the value of a row whose existence is all that matters. It must not be modified.
var PresenceRow = []byte{1}
