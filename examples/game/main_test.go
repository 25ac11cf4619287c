package main

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// runMainVariable makes the test binary run main in place of the tests.
const runMainVariable = "LAUREL_RUN_THE_GAME"

func TestMain(m *testing.M) {
	if os.Getenv(runMainVariable) != "" {
		main()
		return
	}
	m.Run()
}

func newGameCommand(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), runMainVariable+"=1"), os.Stderr
	return cmd
}

func runToCompletion(t *testing.T, dir string) string {
	output, err := newGameCommand(t, "-dir", dir).Output()
	require.NoError(t, err)
	return string(output)
}

func TestGame_PaysEachRewardOnceWhenKilledWhilePaying(t *testing.T) {
	expected := runToCompletion(t, t.TempDir())
	require.Equal(t, 3, strings.Count(expected, "rank 1,"), expected)
	require.GreaterOrEqual(t, strings.Count(expected, "paid"), 12, expected)
	require.Contains(t, expected, "silver")

	dir, actual := t.TempDir(), ""
	// Each run is killed after one payment, so seven kills reach the second week.
	for range 7 {
		game := newGameCommand(t, "-dir", dir, "-pause", "1h")
		stdout, err := game.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, game.Start())
		payment, err := bufio.NewReader(stdout).ReadString('\n')
		require.NoError(t, game.Process.Kill())
		require.NoError(t, err)
		require.Error(t, game.Wait(), "the game exited before it was killed")
		actual += payment
	}
	require.Equal(t, expected, actual+runToCompletion(t, dir))
}
