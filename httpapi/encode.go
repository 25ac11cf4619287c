package httpapi

import (
	"bytes"
	jsonv1 "encoding/json"
	"encoding/json/v2"
	"strconv"
	"time"

	"github.com/laurel/laurel"
)

// responseOptions define the JSON format of responses: HTML characters are escaped, map keys are sorted, a nil
// slice is null, and omitempty also omits false and 0.
var responseOptions = jsonv1.DefaultOptionsV1()

// marshalLine returns the JSON of value, followed by a newline.
func marshalLine(value any) ([]byte, error) {
	data, err := json.Marshal(value, responseOptions)
	if err != nil {
		return nil, err
	}
	return append(data, '\n'), nil
}

// The functions below encode the responses of the most frequent operations without reflection. A test checks
// that their output equals that of json.Marshal with responseOptions, and BenchmarkEncode compares their speed.

func appendPage(dst []byte, p *laurel.Page) []byte {
	dst = appendPeriod(append(dst, `{"period":`...), &p.Period)
	dst = appendString(append(dst, `,"scope":`...), p.Scope)
	dst = appendInt(append(dst, `,"total":`...), p.Total)
	dst = appendArray(append(dst, `,"entries":`...), p.Entries, appendEntry)
	if dst = append(dst, `,"me":`...); p.Me == nil {
		dst = append(dst, "null"...)
	} else {
		dst = appendEntry(dst, p.Me)
	}
	if p.Next != "" {
		dst = appendString(append(dst, `,"next":`...), p.Next)
	}
	if p.Prev != "" {
		dst = appendString(append(dst, `,"prev":`...), p.Prev)
	}
	return append(dst, '}')
}

func appendStanding(dst []byte, s *laurel.Standing) []byte {
	dst = appendPeriod(append(appendUnclosedEntry(dst, &s.Entry), `,"period":`...), &s.Period)
	dst = appendInt(append(dst, `,"total":`...), s.Total)
	return append(appendPercent(append(dst, `,"top_percent":`...), s.TopPercent), '}')
}

func appendFriend(dst []byte, f *laurel.Friend) []byte {
	return append(appendInt(append(appendUnclosedEntry(dst, &f.Entry), `,"rank_among":`...), f.RankAmong), '}')
}

func appendResult(dst []byte, r *laurel.Result) []byte {
	dst = appendString(append(dst, `{"status":`...), string(r.Status))
	if r.Entry.Member != "" {
		dst = appendEntry(append(dst, `,"entry":`...), &r.Entry)
	}
	if r.RankUnavailable {
		dst = append(dst, `,"rank_unavailable":true`...)
	}
	if dst = append(dst, `,"previous":`...); r.Previous == nil {
		dst = append(dst, "null"...)
	} else {
		dst = r.Previous.Score.AppendJSON(append(dst, `{"score":`...))
		if r.Previous.Rank != 0 {
			dst = appendInt(append(dst, `,"rank":`...), r.Previous.Rank)
		}
		dst = append(dst, '}')
	}
	dst = appendArray(append(dst, `,"rankings":`...), r.Rankings, appendRankingResult)
	if len(r.Skipped) > 0 {
		dst = appendMarshaled(append(dst, `,"skipped":`...), r.Skipped)
	}
	if r.Review != "" {
		dst = appendString(append(dst, `,"review":`...), r.Review)
	}
	return append(dst, '}')
}

func appendRankingResult(dst []byte, r *laurel.RankingResult) []byte {
	dst = appendString(append(dst, `{"period":`...), r.Period)
	dst = appendString(append(dst, `,"scope":`...), r.Scope)
	dst = r.Score.AppendJSON(append(dst, `,"score":`...))
	return append(strconv.AppendBool(append(dst, `,"changed":`...), r.Changed), '}')
}

func appendEntry(dst []byte, e *laurel.Entry) []byte { return append(appendUnclosedEntry(dst, e), '}') }

// appendUnclosedEntry appends an entry without its closing brace, so that the caller can add fields.
func appendUnclosedEntry(dst []byte, e *laurel.Entry) []byte {
	if dst = append(dst, '{'); e.Rank != 0 {
		dst = append(appendInt(append(dst, `"rank":`...), e.Rank), ',')
	}
	dst = appendString(append(dst, `"member":`...), e.Member)
	dst = e.Score.AppendJSON(append(dst, `,"score":`...))
	dst = appendTime(append(dst, `,"time":`...), e.Time)
	if len(e.Values) > 0 {
		dst = append(dst, `,"values":{`...)
		for _, v := range e.Values {
			dst = append(v.Number.AppendJSON(append(appendString(dst, v.Name), ':')), ',')
		}
		dst[len(dst)-1] = '}'
	}
	if len(e.Data) > 0 {
		dst = appendRawObject(append(dst, `,"data":`...), e.Data)
	}
	if e.Tier != "" {
		dst = appendString(append(dst, `,"tier":`...), e.Tier)
	}
	if e.Zone != "" {
		dst = appendString(append(dst, `,"zone":`...), string(e.Zone))
	}
	if len(e.Profile) > 0 {
		dst = appendRawObject(append(dst, `,"profile":`...), e.Profile)
	}
	return dst
}

func appendPeriod(dst []byte, p *laurel.Period) []byte {
	dst = appendString(append(dst, `{"id":`...), p.ID)
	if !p.Start.IsZero() {
		dst = appendTime(append(dst, `,"start":`...), p.Start)
	}
	if !p.End.IsZero() {
		dst = appendTime(append(dst, `,"end":`...), p.End)
	}
	if !p.Since.IsZero() {
		dst = appendTime(append(dst, `,"since":`...), p.Since)
	}
	return append(strconv.AppendBool(append(dst, `,"closed":`...), p.Closed), '}')
}

func appendArray[T any](dst []byte, items []T, appendItem func([]byte, *T) []byte) []byte {
	dst = append(dst, '[')
	for i := range items {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendItem(dst, &items[i])
	}
	return append(dst, ']')
}

func appendInt(dst []byte, n int) []byte { return strconv.AppendInt(dst, int64(n), 10) }

func appendPercent(dst []byte, percent float64) []byte {
	if percent < 1e-6 { // json.Marshal uses exponent notation
		return appendMarshaled(dst, percent)
	}
	return strconv.AppendFloat(dst, percent, 'f', -1, 64)
}

// appendTime appends t in RFC 3339 format. The library's times are in UTC with microsecond precision, and for
// those, filling in a fixed layout is several times faster than time.Time.AppendFormat.
func appendTime(dst []byte, t time.Time) []byte {
	year, month, day := t.Date()
	if t.Location() != time.UTC || year < 1970 || year > 9999 || t.Nanosecond()%1000 != 0 {
		return append(t.AppendFormat(append(dst, '"'), time.RFC3339Nano), '"')
	}
	const layout = `"0000-00-00T00:00:00.000000`
	dst = append(dst, layout...)
	text := (*[len(layout)]byte)(dst[len(dst)-len(layout):])
	putTwoDigits := func(offset int, n uint) { *(*[2]byte)(text[offset:]) = digitPairs[n%100] }
	seconds, micros := uint(uint64(t.Unix())%86400), uint(t.Nanosecond())/1000
	putTwoDigits(1, uint(year)/100)
	putTwoDigits(3, uint(year))
	putTwoDigits(6, uint(month))
	putTwoDigits(9, uint(day))
	putTwoDigits(12, seconds/3600)
	putTwoDigits(15, seconds/60%60)
	putTwoDigits(18, seconds%60)
	if micros == 0 {
		return append(dst[:len(dst)-len(".000000")], 'Z', '"')
	}
	putTwoDigits(21, micros/10000)
	putTwoDigits(23, micros/100)
	putTwoDigits(25, micros)
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, 'Z', '"')
}

// digitPairs holds the two decimal digits of each number from 0 to 99.
var digitPairs = func() (pairs [100][2]byte) {
	for n := range pairs {
		pairs[n] = [2]byte{'0' + byte(n/10), '0' + byte(n%10)}
	}
	return pairs
}()

// isSafeByte marks the bytes of valid UTF-8 that never need escaping. It excludes 0xE2, the first byte of U+2028
// and U+2029.
var isSafeByte = func() (table [256]bool) {
	for c := int(' '); c < len(table); c++ {
		table[c] = bytes.IndexByte([]byte("\"\\<>&\xe2"), byte(c)) < 0
	}
	return table
}()

// appendString appends s as a JSON string. The library has already validated s as UTF-8.
func appendString(dst []byte, s string) []byte {
	for i := range len(s) {
		if !isSafeByte[s[i]] {
			return appendMarshaled(dst, s)
		}
	}
	return append(append(append(dst, '"'), s...), '"')
}

// appendRawObject appends JSON that the library has already validated and compacted. HTMLEscape is used because
// its jsontext equivalent would parse the object again.
func appendRawObject(dst, object []byte) []byte {
	buffer := bytes.NewBuffer(dst)
	jsonv1.HTMLEscape(buffer, object)
	return buffer.Bytes()
}

// appendMarshaled appends value with json.Marshal. It panics on error, so value must always be encodable.
func appendMarshaled(dst []byte, value any) []byte {
	data, err := json.Marshal(value, responseOptions)
	if err != nil {
		panic(err)
	}
	return append(dst, data...)
}
