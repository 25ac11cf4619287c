package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
)

func TestBoard_CreateShowUpdateAndDelete(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	getSpec := func(name string) laurel.Spec {
		return decodeJSON[laurel.BoardInfo](t, s.mustRun("board show --format json "+name).stdout).Spec
	}
	s.mustRun("board create flags --op add --order asc --decimals 2 --column a:desc:1,b:set --formula a+b --ties latest --ranks shared" +
		" --period week --period all --timezone Asia/Tokyo --reset-at 04:00 --week-start sunday --opens 2026-01-01" +
		" --closes 2126-01-01T00:00:00Z --close-after never --overall=false --remember-ids 2d --shards 2")
	s.mustRun("board create file --shards 2 --spec", s.writeFile("spec.json", "\uFEFF"+`{"op":"add","order":"asc","decimals":2,
		"columns":[{"name":"a","order":"desc","decimals":1},{"name":"b","op":"set"}],"formula":"a+b","ties":"latest",
		"ranks":"shared","periods":["week","all"],"timezone":"Asia/Tokyo","reset_at":"04:00","week_start":"sunday",
		"opens":"2025-12-31T19:00:00Z","closes":"2126-01-01T00:00:00Z","close_after":"never","overall":false,"remember_ids":"2d"}`))
	s.stdin = s.mustRun("board show flags --format json").stdout
	s.mustRun("board create copy --spec -")
	require.Equal(t, getSpec("flags"), getSpec("file"))
	require.Equal(t, getSpec("flags"), getSpec("copy"))
	s.requireExit(exitFailure, "oops", "board create bad --spec", s.writeFile("spec.json", `{"oops":1}`))
	s.mustRun("board delete file")
	s.mustRun("board delete copy")
	s.requireExit(exitFailure, "copy", "board delete copy")

	s.requireExit(exitSuccess, "Created", "board create points --op add --column n")
	s.requireExit(exitSuccess, "already exists", "board create points --op add --column n")
	s.requireExit(exitFailure, "differs in op; to change it: laurel board update points", "board create points --op set --column n")
	s.requireOutput("board list", "BOARD   OP   ORDER  PERIODS   COLUMNS\nflags   add  asc    week,all  a,b\npoints  add  desc   all       n\n")
	s.mustRun("board update points --op best")
	s.mustRun("submit points ada --value n=1")
	s.mustRun("board update points --ranks shared")
	s.requireExit(exitFailure, "order", "board update points --order asc")
	s.requireExit(exitFailure, "board create", "board update missing --ranks shared")
	requireRows(t, s.mustRun("board show points").stdout, "op best", "ranks shared")
}

func TestBoard_AppliesTierLeagueAndGuardFlags(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	const secret = "sixteen-bytes-or-more"
	s.requireExit(exitFailure, "guards.secret", "board create cup --guard signed")
	created := s.mustRun("board create cup --period week --keep 2d --delete-after 90d --member-ttl 1h --close-idle-scopes 5m"+
		" --tier gold:top=3 --tier a:b:top_percent=2.5 --league bronze,silver --league-size 30 --league-promote 5 --league-demote 4"+
		" --guard max=100,max-submits=5 --guard signed --public --public-field name --format json --guard-secret-file", s.writeFile("secret", secret+"\n"))
	s.mustRun("board update cup --guard max=,min=1 --league-size 20")
	specTable := s.mustRun("board show cup").stdout
	requireRows(t, specTable,
		"member_ttl 1h", `tiers {"name":"gold","top":3}`, `{"name":"a:b","top_percent":2.5}`, "league.divisions bronze", "silver",
		"league.size 20", "league.demote 4", "guards.min 1", "guards.max_submits 5", "guards.signed true", "public true", "public_fields name",
	)
	require.NotContains(t, specTable+created.stdout, secret)
	require.NotContains(t, specTable, "guards.max ")
	s.mustRun("board update cup --guard= --tier=")
	require.NotRegexp(t, "guards|tiers", s.mustRun("board show cup").stdout)
	for flags, message := range map[string]string{
		"--tier gold": "gold:top=10", "--tier gold:best=1": "gold:top=10", "--guard most=1": "max_gain", "--guard max=lots": "--guard max",
		"--guard secret=" + secret: "--guard-secret-file",
	} {
		s.requireExit(exitUsage, message, "board update cup "+flags)
	}
}

func TestBoardUpdate_ClearsOpensAndCloses(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	s.mustRun("board create p")
	for _, flags := range []string{"--opens never --closes=", "--opens= --closes never"} {
		s.mustRun("board update p --opens 2026-01-01 --closes 2126-01-01")
		s.mustRun("board update p " + flags)
		spec := decodeJSON[laurel.BoardInfo](t, s.mustRun("board show p --format json").stdout).Spec
		require.True(t, spec.Opens.IsZero(), "opens is %v after %s", spec.Opens, flags)
		require.True(t, spec.Closes.IsZero(), "closes is %v after %s", spec.Closes, flags)
	}
	s.requireExit(exitUsage, "use a value like", "board update p --closes soon")
}

func TestBoardCreate_ExplainsInvalidSpecFile(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	for content, message := range map[string]string{
		"{\r\n\"op\": \"add\",\r\n}": "line 3: remove the comma before }",
		"{\n“op”: “add”}":            `line 2: invalid character '“'`,
		"{\n\n// sums\n}":            "line 3: invalid character '/'",
		"{\"op\":":                   "line 1: unexpected end",
		"\uFEFF\r\n":                 "it is empty",
		"[]":                         "a JSON value of another type",
		"{\"scorer\": \"caf\xe9\"}":  "save it as UTF-8",
	} {
		s.requireExit(exitFailure, message, "board create b --spec", s.writeFile("spec.json", content))
	}
	s.requireExit(exitFailure, "put the JSON in a file", `board create b --spec {"op":"add"}`)
}
