package write

import (
	"crypto/hmac"
	"encoding/hex"
	"time"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/laureltype"
)

func isSigned(b *board.Compiled) bool { return b.Guards != nil && b.Guards.Signed }

// verifySignature checks the fingerprint of a submission to a signed board.
func (v *ValidatedSubmission) verifySignature(b *board.Compiled) error {
	switch {
	case v.signature == nil:
		return laureltype.ErrGuard.FieldErrorf("fingerprint", "is missing, and board %q accepts only signed submits", b.Name)
	case v.id == "":
		return laureltype.ErrGuard.FieldErrorf("id", "is missing, and a signed submit needs one so that it cannot be replayed")
	case v.signature.expires.IsZero():
		return laureltype.ErrGuard.FieldErrorf("expires", "is missing; specify the expiry that the fingerprint was computed with")
	}
	signed := v.toSubmission()
	signed.Expires = v.signature.expires
	if !v.HasTime {
		signed.Time = time.Time{}
	}
	expected, _ := hex.DecodeString(laureltype.Sign(b.Guards.Secret, b.Name, signed)) // Sign returns hex
	if actual, err := hex.DecodeString(v.signature.fingerprint); err != nil || !hmac.Equal(actual, expected) {
		return laureltype.ErrGuard.FieldErrorf("fingerprint", "does not match the submit")
	}
	return nil
}

// checkSignatureExpiry uses the store's clock, as the retention of ids does. An id therefore outlives its fingerprint.
func (v *ValidatedSubmission) checkSignatureExpiry(b *board.Compiled, storeNow time.Time) error {
	switch expires := time.Unix(v.signature.expires.Unix(), 0); {
	case !storeNow.Before(expires):
		return laureltype.ErrGuard.FieldErrorf("expires", "the fingerprint expired at %s", expires.UTC().Format(time.RFC3339))
	case expires.Sub(storeNow) > b.IDRetention.Duration:
		return laureltype.ErrGuard.FieldErrorf("expires", "is further ahead than the board's remember_ids, %s; use an earlier time", b.Spec.RememberIDs)
	}
	return nil
}
