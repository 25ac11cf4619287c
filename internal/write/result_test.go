package write_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
)

func TestDuplicate_ReportsThePreviousOfTheFirstApplication(t *testing.T) {
	board := laureltest.NewEnv(t).OpenBoard(`{"op":"add","decimals":1}`)
	first := laureltest.ParseSubmission(`{"member":"ada","score":1.5,"id":"first"}`)
	second := laureltest.ParseSubmission(`{"member":"ada","score":10,"id":"second"}`)
	second.PreviousRank = true
	laureltest.Submit(t, board, laureltest.NewScore("bo", 5))
	laureltest.Submit(t, board, first)
	expected := laureltest.Submit(t, board, second).Previous
	require.Equal(t, &laurel.Previous{Score: laurel.Decimal(15, 1), Rank: 2}, expected)
	laureltest.Submit(t, board, laureltest.NewScore("ada", 100))

	require.Nil(t, laureltest.Submit(t, board, first).Previous)
	require.Equal(t, expected, laureltest.Submit(t, board, second).Previous)

	testutil.Must(board.Copy(t.Context(), laurel.CopyOptions{Spec: &laurel.Spec{Op: laurel.Add, Decimals: 3}}))
	require.Equal(t, &laurel.Previous{Score: expected.Score}, laureltest.Submit(t, board, second).Previous)
}

func TestNewBest_ReplacesTheDataOfThePreviousAttempt(t *testing.T) {
	board := laureltest.NewEnv(t).OpenBoard(`{}`)
	laureltest.Submit(t, board, laureltest.ParseSubmission(`{"member":"ada","score":5,"data":{"replay":1}}`))
	require.JSONEq(t, `{"replay":1}`, string(laureltest.Submit(t, board, laureltest.NewScore("ada", 4)).Entry.Data))
	require.Empty(t, laureltest.Submit(t, board, laureltest.NewScore("ada", 6)).Entry.Data)
}
