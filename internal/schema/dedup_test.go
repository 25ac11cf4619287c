package schema

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/laureltype"
)

// Stored records hold these hashes, so a different result would reject a retry as a reused id.
func TestSubmitContentHash_MatchesFormat1(t *testing.T) {
	for expected, content := range map[uint64]SubmitContent{
		0xf705eec2b08e6961: {Score: laureltype.Decimal(1250, 2)},
		0x5803654d2e9d2fd8: {
			Values: laureltype.Values{{Name: "a", Number: laureltype.Int(1)}, {Name: "b", Number: laureltype.Int(-2)}},
			Time:   1772445600000000, HasTime: true, Scopes: []string{"jp", "eu"},
		},
		0xd2b4c65c5d39e905: {Score: laureltype.Int(1), Data: []byte(`{"z":[1.50,{"y":1e400,"x":"<\u00e9>"}],"a":null}`)},
	} {
		require.Equal(t, expected, content.Hash(), "%+v", content)
	}
}
