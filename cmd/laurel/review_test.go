package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
)

func TestReviewBanAndErase_ModerateMembers(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	s.mustRun("board create points --spec", s.writeFile("spec.json", `{"guards":{"max":100}}`))
	for _, line := range []string{"ada 50", "ada 500", "kit 600"} {
		s.mustRun("submit points " + line)
	}
	requireContainsAll(t, s.mustRun("review list points").stdout, "50, rank 1 of 1", "600")
	s.requireExit(exitSuccess, "--cursor=", "review list points --limit 1")
	queue := decodeJSON[laurel.ReviewList](t, s.mustRun("review list points --format json").stdout).Reviews
	s.requireExit(exitSuccess, `Approved 500 from "ada"`, "review approve points", queue[0].ID)
	s.requireExit(exitFailure, "decided already", "review reject points", queue[0].ID)
	s.mustRun("review reject --ban points", queue[1].ID)
	s.requireExit(exitFailure, "banned", "submit points kit 1")
	s.mustRun("ban points ada")
	requireContainsAll(t, s.mustRun("ban points").stdout, "ada", "kit")
	s.mustRun("ban points ada --lift")
	requireContainsAll(t, s.mustRun("top points").stdout, "ada", "500")
	s.mustRun("erase ada")
	afterErase := s.mustRun("top points").stdout + s.mustRun("audit").stdout
	require.NotContains(t, afterErase, "ada")
	require.Contains(t, afterErase, "kit")
}
