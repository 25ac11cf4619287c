package laureltype

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Sign returns the Fingerprint of a submission, which must have an ID, and an Expires within the board's
// RememberIDs. The fingerprint is the hex-encoded HMAC-SHA256 of these lines, each terminated by a line feed:
//
//	laurel-submit-1
//	the board
//	the member
//	the score, or each NAME=NUMBER in byte order of the names, separated by tabs
//	the distinct scopes in byte order, separated by tabs
//	the id
//	the time in Unix microseconds, or an empty line
//	the expiry in Unix seconds
//
// Numbers have no exponent, no plus sign and no redundant zeros.
func Sign(secret, board string, s Submission) string {
	numbers, timestamp := s.Score.String(), ""
	if len(s.Values) > 0 {
		pairs := slices.Sorted(maps.Keys(s.Values))
		for i, name := range pairs {
			pairs[i] = name + "=" + s.Values[name].String()
		}
		numbers = strings.Join(pairs, "\t")
	}
	if !s.Time.IsZero() {
		timestamp = strconv.FormatInt(s.Time.UnixMicro(), 10)
	}
	scopes := strings.Join(slices.Compact(slices.Sorted(slices.Values(s.Scopes))), "\t")
	mac := hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(mac, "laurel-submit-1\n%s\n%s\n%s\n%s\n%s\n%s\n%d\n", board, s.Member, numbers, scopes, s.ID, timestamp, s.Expires.Unix())
	return hex.EncodeToString(mac.Sum(nil))
}
