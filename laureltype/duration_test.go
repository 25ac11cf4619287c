package laureltype_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/laureltype"
)

func TestDurationParse_AcceptsDaysAndRejectsInvalidText(t *testing.T) {
	for text, expected := range map[laureltype.Duration]time.Duration{"0": 0, "90m": 90 * time.Minute, "7d": 168 * time.Hour,
		"1.5d": 36 * time.Hour, "1d12h": 36 * time.Hour} {
		require.Equal(t, expected, testutil.Must(text.Parse()))
	}
	for _, text := range []laureltype.Duration{"", "7", "-1h", "-1d", "d", "1d-1h", "1w", "99999999d", "1h1d"} {
		testutil.RequireFieldError(t, testutil.ErrorOf(text.Parse()), laureltype.ErrInvalid, "duration")
	}
}
