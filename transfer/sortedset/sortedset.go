// Package sortedset converts a leaderboard that is stored as a Redis sorted set, with an optional hash of details,
// to a file that package transfer imports. It reads in small batches, so that it does not block the server.
package sortedset

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/redis/rueidis"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/tabular"
)

const (
	// batchSize is the approximate number of members that one command reads.
	batchSize      = 500
	commandTimeout = 30 * time.Second
	// maxExactInteger is the bound above which a double cannot represent every integer.
	maxExactInteger = 1 << 53
)

// Source identifies the Redis keys to read, and how to interpret them.
type Source struct {
	// Key is the key of the sorted set.
	Key string
	// Details, if set, is the key of a hash with a field for each member. A JSON object there becomes the
	// entry's data, and other text becomes {"details": TEXT}.
	Details string
	// UnpackTime decodes each score as score<<32 | seconds, or as score<<32 | 2^32-1-seconds.
	UnpackTime bool
	// Order and Ties are those of the board. Equal scores keep the order in which Redis returns them for that
	// Order.
	Order laurel.Order
	Ties  laurel.Ties
}

// Summary is the result of Read.
type Summary struct {
	Members int
	// Ties is the tie rule that the packed times imply. It is empty without UnpackTime.
	Ties laurel.Ties
	// InexactCount counts the scores beyond 2^53, which Redis has already rounded.
	InexactCount int
}

type setEntry struct {
	member string
	score  float64
}

// Read writes the sorted set to w as JSON Lines with member, score, time and data. The same set always produces
// the same bytes, which stored import fingerprints depend on. The result is not a snapshot: a member who is in the
// set for the whole call is written once, with a score that they had during the call.
func Read(ctx context.Context, client rueidis.Client, source Source, w io.Writer) (summary Summary, err error) {
	if err := cmp.Or(checkType(ctx, client, source.Key, "zset"), checkType(ctx, client, source.Details, "hash")); err != nil {
		return summary, err
	}
	entries, err := scanEntries(ctx, client, source.Key)
	if err != nil {
		return summary, err
	}
	slices.SortFunc(entries, func(a, b setEntry) int {
		return cmp.Or(cmp.Compare(a.score, b.score), strings.Compare(a.member, b.member))
	})
	// Rows without times get increasing timestamps, so the winner of a tie must come first, or last with
	// laurel.Latest.
	if (source.Order != laurel.Asc) == (source.Ties != laurel.Latest) {
		slices.Reverse(entries)
	}
	var packing timePacking
	if source.UnpackTime {
		if packing, err = detectTimePacking(entries, time.Now()); err != nil {
			return summary, err
		}
		summary.Ties = packing.tieRule(source.Order)
	}
	var lines []byte
	for batch := range slices.Chunk(entries, batchSize) {
		details, err := readDetails(ctx, client, source.Details, batch)
		if err != nil {
			return summary, err
		}
		lines = lines[:0]
		for i, e := range batch {
			if summary.Members++; math.Abs(e.score) > maxExactInteger {
				summary.InexactCount++
			}
			lines = appendLine(lines, e, packing, details[i])
		}
		if _, err := w.Write(lines); err != nil {
			return summary, err
		}
	}
	return summary, nil
}

func runCommand(ctx context.Context, client rueidis.Client, command rueidis.Completed) rueidis.RedisResult {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	return client.Do(ctx, command)
}

func checkType(ctx context.Context, client rueidis.Client, key, expectedType string) error {
	if key == "" && expectedType == "hash" {
		return nil
	}
	switch actualType, err := runCommand(ctx, client, client.B().Type().Key(key).Build()).ToString(); {
	case err != nil:
		return err
	case actualType == "none":
		return fmt.Errorf("the Redis database has no key %q; check the key, and the database number in the URL", key)
	case actualType != expectedType:
		return fmt.Errorf("key %q is a %s; specify the key of a %s", key, actualType, expectedType)
	}
	return nil
}

func scanEntries(ctx context.Context, client rueidis.Client, key string) ([]setEntry, error) {
	// ZSCAN may return a member more than once.
	scores := map[string]float64{}
	for cursor, more := uint64(0), true; more; more = cursor != 0 {
		page, err := runCommand(ctx, client, client.B().Zscan().Key(key).Cursor(cursor).Count(batchSize).Build()).AsScanEntry()
		if err != nil {
			return nil, err
		}
		for pair := range slices.Chunk(page.Elements, 2) {
			if scores[pair[0]], err = strconv.ParseFloat(pair[len(pair)-1], 64); err != nil {
				return nil, err
			}
		}
		cursor = page.Cursor
	}
	entries := make([]setEntry, 0, len(scores))
	for member, score := range scores {
		entries = append(entries, setEntry{member, score})
	}
	return entries, nil
}

func readDetails(ctx context.Context, client rueidis.Client, key string, entries []setEntry) ([]string, error) {
	if key == "" {
		return make([]string, len(entries)), nil
	}
	members := make([]string, len(entries))
	for i, e := range entries {
		members[i] = e.member
	}
	return runCommand(ctx, client, client.B().Hmget().Key(key).Field(members...).Build()).AsStrSlice()
}

func appendLine(dst []byte, e setEntry, packing timePacking, details string) []byte {
	dst = appendJSONString(append(dst, `{"member":`...), e.member)
	if packing == noPacking {
		dst = append(append(dst, `,"score":`...), formatScore(e.score)...)
	} else {
		score, seconds := packing.unpack(e.score)
		dst = fmt.Appendf(dst, `,"score":%d,"time":%q`, score, time.Unix(seconds, 0).UTC().Format(time.RFC3339))
	}
	if object := strings.TrimSpace(details); strings.HasPrefix(object, "{") && jsontext.Value(object).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
		// Valid JSON has line breaks only between its tokens.
		dst = append(append(dst, `,"data":`...), strings.ReplaceAll(object, "\n", " ")...)
	} else if details != "" {
		dst = append(appendJSONString(append(dst, `,"data":{"details":`...), details), '}')
	}
	return append(dst, "}\n"...)
}

// appendJSONString appends text as a JSON string. If text is not UTF-8, it prepends an invalid byte, so that the
// import rejects the row instead of storing U+FFFD.
func appendJSONString(dst []byte, text string) []byte {
	quoted, err := json.Marshal(text, jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true))
	if err == nil {
		return append(dst, quoted...)
	}
	// Only invalid UTF-8 fails. Stored fingerprints have each invalid byte as the escape \ufffd, which jsontext does not write.
	dst = append(dst, 0xff, '"')
	for text != "" {
		_, size := utf8.DecodeRuneInString(text)
		if character := text[:size]; utf8.ValidString(character) {
			quoted = appendJSONString(quoted[:0], character)
			dst = append(dst, quoted[1:len(quoted)-1]...)
		} else {
			dst = append(dst, `\ufffd`...)
		}
		text = text[size:]
	}
	return append(dst, '"')
}

// formatScore formats an integer exactly, and a fraction without the rounding error that sums of doubles
// accumulate.
func formatScore(score float64) string {
	switch {
	case math.IsInf(score, 0):
		return strconv.Quote(fmt.Sprint(score))
	case score == math.Trunc(score):
		return strconv.FormatFloat(score, 'f', 0, 64)
	}
	shortest := strconv.FormatFloat(score, 'f', -1, 64)
	if _, fraction, _ := strings.Cut(shortest, "."); len(fraction) <= laurel.MaxDecimals {
		return shortest
	}
	return tabular.RoundDouble(shortest)
}
