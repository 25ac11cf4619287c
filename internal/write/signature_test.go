package write_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
)

func TestSignedBoard_AcceptsOnlyValidUnexpiredFingerprints(t *testing.T) {
	const secret = "0123456789abcdef"
	env := laureltest.NewEnv(t)
	db := env.OpenDB()
	testutil.RequireFieldError(t, testutil.ErrorOf(db.EnsureBoard(t.Context(), "b", laureltest.ParseSpec(`{"guards":{"signed":true}}`))),
		laurel.ErrInvalid, "guards.secret")
	board := laureltest.EnsureBoard(t, db, `{"op":"add","guards":{"signed":true,"secret":"`+secret+`"}}`)
	storedSpec := testutil.Must(board.Info(t.Context())).Spec
	require.Empty(t, storedSpec.Guards.Secret)
	require.Empty(t, testutil.Must(db.Boards(t.Context()))[0].Spec.Guards.Secret)
	storedSpec.Public = true
	_, _, err := db.PutBoard(t.Context(), "b", storedSpec)
	require.NoError(t, err)

	newSigned := func(expires string) laurel.Submission {
		submission := laureltest.ParseSubmission(`{"member":"A","score":5,"id":"k","scopes":["jp","fr"],"expires":"` + expires + `"}`)
		submission.Fingerprint = laurel.Sign(secret, "b", submission)
		return submission
	}
	valid := newSigned("2026-03-02T10:05:00Z")
	// printf 'laurel-submit-1\nb\nA\n5\nfr\tjp\nk\n\n1772445900\n' | openssl dgst -sha256 -hmac 0123456789abcdef
	require.Equal(t, "cce5e5f2afd146a1130a53ac545413e12bbe444b0d6b832923cbd14d1e1c89fa", valid.Fingerprint)
	for _, tamper := range []func(*laurel.Submission){
		func(submission *laurel.Submission) { submission.Score = laurel.Int(6) },
		func(submission *laurel.Submission) { submission.Member = "B" },
		func(submission *laurel.Submission) { submission.ID = "other" },
		func(submission *laurel.Submission) { submission.Scopes = nil },
		func(submission *laurel.Submission) { submission.Time = env.Clock.Now() },
		func(submission *laurel.Submission) { submission.Expires = submission.Expires.Add(time.Second) },
		func(submission *laurel.Submission) {
			submission.Fingerprint = laurel.Sign(secret, "other", *submission)
		},
		func(submission *laurel.Submission) { submission.Fingerprint = "" },
	} {
		submission := valid
		tamper(&submission)
		testutil.RequireFieldError(t, testutil.ErrorOf(board.Submit(t.Context(), submission)), laurel.ErrGuard, "fingerprint")
	}
	testutil.RequireFieldError(t, testutil.ErrorOf(board.Submit(t.Context(), newSigned("2026-03-04T10:00:00Z"))), laurel.ErrGuard,
		"expires")
	require.Equal(t, "applied duplicate", laureltest.SubmitBatch(t, board, valid, valid))
	env.Clock.Advance(25 * time.Hour)
	testutil.RequireFieldError(t, testutil.ErrorOf(board.Submit(t.Context(), valid)), laurel.ErrGuard, "expires")
	require.Equal(t, "1 A 5", laureltest.ReadTop(t, board.View))
}
