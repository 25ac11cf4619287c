//go:build unix

package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
)

func TestKeysAndTokens_PersistUntilRevoked(t *testing.T) {
	t.Parallel()
	s := newTestCLI(t)
	key := decodeJSON[laurel.NewKey](t, s.mustRun("key create game --role write --board points --format json").stdout)
	s.mustRun("board create points --spec", s.writeFile("spec.json", `{"guards":{"players":true}}`))
	token := strings.TrimSpace(s.mustRun("token create ada --board points").stdout)
	s.requireExit(exitUsage, "--board", "token create ada")
	server, url := s.startServer()
	game, player := s.withEnv("LAUREL_STORE="+url, "LAUREL_KEY="+key.Secret), s.withEnv("LAUREL_STORE="+url, "LAUREL_KEY="+token)
	game.mustRun("submit points kit 5")
	game.requireExit(exitFailure, "role admin", "key list")
	player.mustRun("submit points ada 7")
	player.requireExit(exitFailure, "only as", "submit points kit 9")
	requireContainsAll(t, s.mustRun("key list").stdout, key.ID, "game", "write", "points")
	s.mustRun("key revoke " + key.ID)
	s.mustRun("token revoke")
	game.requireExit(exitFailure, "--key", "top points")
	player.requireExit(exitFailure, "--key", "top points")
	auditLog := s.mustRun("audit").stdout
	requireContainsAll(t, auditLog, "createKey", "revokeKey", "revokeTokens", key.ID)
	server.stop()
	logs := auditLog + server.stderr.String()
	require.NotContains(t, logs, key.Secret)
	require.NotContains(t, logs, token)
}
