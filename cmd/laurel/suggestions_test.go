package main

import "testing"

func TestMistypedName_SuggestsClosestMatch(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	s.mustRun("board create points")
	for _, line := range []string{"top point", "rank Points ada", "submit pionts ada 1", "board update poi --ranks shared", "board delete pointz"} {
		s.requireExit(exitFailure, "; did you mean points?", line)
	}
	s.requireExit(exitFailure, "create it with: laurel board create laps", "top laps")
	for line, message := range map[string]string{
		"top points --limt 3":      "did you mean --limit?",
		"top points --stor x":      "did you mean --store?",
		"top points --limit ten":   `--limit: "ten" is not a 64-bit integer`,
		"create points":            "did you mean board create or key create or token create?",
		"top b --store ~/boards":   "use the full path",
		"top b --store mysql://h/": "the database as --sql",
	} {
		s.requireExit(exitUsage, message, line)
	}
}
