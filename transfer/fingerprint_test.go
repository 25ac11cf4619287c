package transfer

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/store/embedded"
)

// The expected values are those that earlier releases stored. The invalid rows cover the messages that are hashed.
func TestFingerprint_MatchesStoredValues(t *testing.T) {
	db, err := laurel.Open(t.Context(), testutil.Must(embedded.Open(t.TempDir())), laurel.Config{})
	require.NoError(t, err)
	defer db.Close()
	for _, testCase := range []struct{ file, options, expectedFingerprint, expectedSubject string }{
		{
			"member;score;time;scope\na;1,5;14.03.2026;jp\nb;2;46085;\nc;1;;;extra\n\"d\"e;1\n", "",
			"a23eee3811377ab61631905e7a36bfa588eaf96ada1440f7157a5f4273a8e79c",
			`e2cd930d2b6daf818051cd7238435dad2d42d1c25fb3be35259d0bacb7a28a71 0 "score" 1 ""`,
		},
		{
			`{"entries":[{"member":"a","values":{"goals":2},"scopes":["jp"],"data":{"x":1}},7]}`, "value=goals=values.goals&value=n=1&into_period=all",
			"d8a2926d1984150092c11e3180f978829f9eb498e74637a5898781681a1cc688",
			`be04a36f5de398900260b385e57bfcd05e98ffb813a882b7517d866a3a1c9972 2 "values.goals" 5 "" "values.n" -1 "1"`,
		},
		{
			`{"member":"a","score":1}` + "\n" + `{"member":"\ud83d"}` + "\n{\"member\":\"\xeb\"}\n{\x00}\n{“member”:1}\n" + `{"score":1.}`, "",
			"c6b5353d90503eb9676d4b88a2e927caade0bf718c1cb12796dba3d443b77ed3",
			`d47bac54f89834e62686d20fce5e2587d57618e4eea898de6635b10b1cd30717 0 "score" 1 ""`,
		},
		{
			`{"member":"a","score":1}` + "\n{\"member\":\"\x81 \"}", "encoding=shift_jis",
			"350f850e31e98c0404fb93c7974956093cbe02f2f19168ded212bac99dd3f25d",
			`13ec632c23b79b30075270afd0c3bf997d71a5e349a83fc307a04f352436de71 0 "score" 1 ""`,
		},
	} {
		job := &importJob{opts: new(testutil.Must(ParseQuery(testutil.Must(url.ParseQuery(testCase.options)))))}
		require.NoError(t, job.prepareRows(t.Context(), db, "b", strings.NewReader(testCase.file)))
		assert.Equal(t, testCase.expectedFingerprint, job.computeFingerprint(), testCase.file)
		assert.Equal(t, testCase.expectedSubject, job.computeSubject(), testCase.file)
		job.closeFiles()
	}
}
