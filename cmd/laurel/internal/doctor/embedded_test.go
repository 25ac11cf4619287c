package doctor

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
)

func TestCheckEmbeddedStore_WarnsBeforeMemoryLimit(t *testing.T) {
	for rankingBytes, expectedWarnings := range map[int64]int{700: 0, 900: 1, 2000: 1} {
		var report Report
		report.CheckEmbeddedStore(laurel.Figures{RankingBytes: rankingBytes, RankingLimitBytes: 1000})
		require.Equal(t, expectedWarnings, report.CountFindings(Warn), "RankingBytes %d", rankingBytes)
	}
}
