package laureltest

import (
	"encoding/json/v2"
	"fmt"
	"time"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
)

// These are fields of a JSON spec, without the enclosing braces, that tests of several components use.
const (
	// FlaggingGuards flags every submit above 100.
	FlaggingGuards = `"guards":{"max":100,"action":"flag"}`
	// ThreeDivisionLeague is a weekly league with groups of three, which promote one member and demote one.
	ThreeDivisionLeague = `"op":"add","periods":["week"],"league":{"divisions":["bronze","silver","gold"],"size":3,"promote":1,"demote":1}`
)

// ParseTime parses an RFC 3339 timestamp, and panics on an error.
func ParseTime(timestamp string) time.Time {
	return testutil.Must(time.Parse(time.RFC3339Nano, timestamp))
}

// ParseSpec parses a JSON spec, and panics on an error.
func ParseSpec(text string) laurel.Spec { return parseJSON[laurel.Spec](text) }

// ParseSubmission parses a JSON submission, and panics on an error.
func ParseSubmission(text string) laurel.Submission { return parseJSON[laurel.Submission](text) }

func parseJSON[T any](text string) (value T) {
	if err := json.Unmarshal([]byte(text), &value, json.RejectUnknownMembers(true)); err != nil {
		panic(err)
	}
	return value
}

// NewScore returns a submission of an integer score.
func NewScore(member string, score int64) laurel.Submission {
	return laurel.Submission{Member: member, Score: laurel.Int(score)}
}

// GenerateNames returns the count names p0, p1 and so on.
func GenerateNames(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint("p", i)
	}
	return names
}
