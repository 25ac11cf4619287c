package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
)

func TestSettings_FlagOverridesEnvironmentOverridesFile(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	text := "store: '" + s.dataDirectory + "'\nformat: json\nmax_staleness: 1s\nboard:\n  create:\n    decimals: 2\n    period: [week, all]\ndecimals: 1\nserve:\n"
	var utf16 strings.Builder
	for _, r := range "\uFEFF" + text {
		utf16.Write([]byte{byte(r), byte(r >> 8)})
	}
	for name, saved := range map[string]string{"plain": text, "notepad": "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"), "utf16": utf16.String()} {
		withFile := s.withEnv("LAUREL_STORE=", "LAUREL_CONFIG="+s.writeFile("laurel.yaml", saved))
		withFileAndEnv := withFile.withEnv("LAUREL_DECIMALS=3", "LAUREL_PERIOD=day,year")
		for _, c := range []struct {
			result   commandResult
			decimals int
			periods  []string
		}{
			{withFile.mustRun("board create file-" + name), 2, []string{"week", "all"}},
			{withFileAndEnv.mustRun("board create env-" + name), 3, []string{"day", "year"}},
			{withFileAndEnv.mustRun("board create --decimals 0 --period month flag-" + name), 0, []string{"month"}},
		} {
			spec := decodeJSON[laurel.BoardInfo](t, c.result.stdout).Spec
			require.Equal(t, c.decimals, spec.Decimals, c.result.stdout)
			require.Equal(t, c.periods, spec.Periods, c.result.stdout)
		}
		// The period in the section for board create does not apply to top.
		withFile.mustRun("top flag-" + name)
	}
}

func TestSettings_ErrorNamesInvalidSetting(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	for text, message := range map[string]string{
		"limit: 1\nstoer: x":       "laurel.yaml:2: stoer: is not a setting",
		"serve:\n  limit: 1":       "limit: is not a setting of laurel serve",
		"limit: many":              "laurel.yaml:1: limit",
		"limit: [1, 2]":            "specify one value",
		"limit: 1\nlimit: 2":       "twice",
		"store: {a: b}":            "use a string",
		"- store":                  "a flag and its value",
		"limit: 1\n---\nlimit: 2":  "second YAML document",
		"store: 'open":             "laurel.yaml: yaml",
		strings.Repeat("#", 2<<20): "larger than 1 MiB",
	} {
		s.requireExit(exitUsage, message, "top b --config", s.writeFile("laurel.yaml", text))
	}
	s.requireExit(exitUsage, "--config", "top b --config", s.dataDirectory)
	s.withEnv("LAUREL_MAX_STALENESS=soon").requireExit(exitUsage, "LAUREL_MAX_STALENESS", "top b")
	s.withEnv("LAUREL_VERSION=1.2", "LAUREL_HELP=no").mustRun("version --config", s.writeFile("laurel.yaml", "# nothing yet\n"))
}
