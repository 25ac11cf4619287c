package validate_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/validate"
	"github.com/laurel/laurel/laureltype"
)

func TestBoardName_AcceptsOnlyAllowedCharacters(t *testing.T) {
	for _, name := range []string{"b", "7", "Game:eu_1.weekly-top", strings.Repeat("a", 64)} {
		require.NoError(t, validate.BoardName(name))
	}
	for _, name := range []string{"", "-b", ".", "a b", "a/b", "é", "b\n", strings.Repeat("a", 65)} {
		testutil.RequireFieldError(t, validate.BoardName(name), laureltype.ErrInvalid, "board")
	}
}

func TestBoardList_RequiresOneTo500ValidNames(t *testing.T) {
	require.NoError(t, validate.BoardList(slices.Repeat([]string{"b"}, 500)))
	for _, boards := range [][]string{nil, {"b", "-b"}, slices.Repeat([]string{"b"}, 501)} {
		testutil.RequireFieldError(t, validate.BoardList(boards), laureltype.ErrInvalid, "boards")
	}
}

func TestMemberAndScope_RequireValidPathSegment(t *testing.T) {
	for maxBytes, validateText := range map[int]func(field, text string) error{
		laureltype.MaxMember: validate.Member,
		laureltype.MaxScope:  validate.Scope,
	} {
		for _, text := range []string{"a", "...", "a/b c", "東京", strings.Repeat("a", maxBytes)} {
			require.NoError(t, validateText("name", text))
		}
		for _, text := range []string{"", ".", "..", "a\n", "a\u0085", "a\xff", strings.Repeat("a", maxBytes+1)} {
			testutil.RequireFieldError(t, validateText("name", text), laureltype.ErrInvalid, "name")
		}
		require.Zero(t, testing.AllocsPerRun(10, func() { _ = validateText("name", "ada") }))
	}
}

func TestLimit_AppliesFallbackAndRejectsOutOfRange(t *testing.T) {
	for limit, expected := range map[int]int{0: 7, 1: 1, laureltype.MaxLimit: laureltype.MaxLimit} {
		require.Equal(t, expected, testutil.Must(validate.Limit(limit, 7)))
	}
	for _, limit := range []int{-1, laureltype.MaxLimit + 1} {
		testutil.RequireFieldError(t, testutil.ErrorOf(validate.Limit(limit, 7)), laureltype.ErrInvalid, "limit")
	}
}
