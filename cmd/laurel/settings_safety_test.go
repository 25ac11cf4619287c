package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSettings_NeverSupplyWhatACommandDestroys(t *testing.T) {
	cli := newTestCLI(t)
	cli.mustRun("board create points --period day --period all")
	cli.mustRun("submit points ada 1 --scope jp")
	config := cli.writeFile("laurel.yml", "force: true\nscope: jp\ndelete-after: 1s\n")
	for _, configured := range []*testCLI{cli.withEnv("LAUREL_FORCE=true", "LAUREL_SCOPE=jp", "LAUREL_DELETE_AFTER=1s"), cli.withEnv("LAUREL_CONFIG=" + config)} {
		configured.requireExit(exitFailure, "pass --force", "board update points --member-ttl 1h")
		require.NotContains(t, configured.mustRun("board update points --ranks shared --format json").stdout, `"1s"`)
		require.Contains(t, configured.mustRun("remove points bo").stderr, "any open ranking")
	}
	cli.mustRun("board update points --member-ttl 1h --force")

	for content, message := range map[string]string{
		"close:\n  scope: jp\n":              "only on the command line",
		"board:\n  update:\n    shards: 2\n": "only on the command line",
		"erase:\n  yes: true\n":              "only on the command line",
		"store:\n":                           "is empty",
		"sql: \"\"\n":                        "is empty",
	} {
		cli.requireExit(exitUsage, message, "top points --config", cli.writeFile("invalid.yml", content))
	}
}
