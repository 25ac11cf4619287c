package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
)

func TestCommands_HaveHelpExamplesAndCompletion(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	s.mustRun("board create points")
	for line, expected := range map[string]string{
		"": "\nRead:\n  top ", "version": "laurel ", "--version": "laurel ", "completion zsh": "#compdef laurel",
		"__complete top p": "points\n", "__complete top points --format j": "json\n",
	} {
		require.Contains(t, s.mustRun(line).stdout, expected, "laurel %s", line)
	}
	manual, err := os.ReadFile("../../docs/command-line.md")
	require.NoError(t, err)
	for _, group := range new(app).newCommandGroups() {
		for _, cmd := range group.commands {
			require.Contains(t, s.mustRun("help "+cmd.Name()).stdout, "Examples:\n  laurel "+cmd.Name())
			require.Contains(t, string(manual), "`"+cmd.Name())
		}
	}
}

func TestCommands_EscapeUntrustedText(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	const member, data = "=cmd()\u202e", "{\"a\":\"\u009b2J\u2066\"}"
	s.mustRun("board create b")
	for _, actual := range []commandResult{
		s.mustRun("submit b", member, "1", "--data", data, "--scope", member),
		s.mustRun("top b"), s.mustRun("top b --format json"), s.mustRun("rankings b"), s.mustRun("top b --scope none"), s.run("top b --\x1b[2J"),
	} {
		require.NotRegexp(t, "[\u202e\u009b\u2066\x1b]", actual.stdout+actual.stderr)
	}
	require.Equal(t, member, decodeJSON[laurel.Page](t, s.mustRun("top b --format json").stdout).Entries[0].Member)
	require.Contains(t, s.mustRun("top b --format csv").stdout, "'"+member, "a spreadsheet would evaluate the member as a formula")
}
