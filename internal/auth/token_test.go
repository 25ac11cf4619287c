package auth_test

import (
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
)

func TestToken_AuthenticatesUnlessForgedRevokedOrExpired(t *testing.T) {
	runWithTwoDBs(t, func(t *testing.T, localDB, remoteDB *laurel.DB, _ *storeConnection) {
		ctx := t.Context()
		token := testutil.Must(localDB.CreateToken(ctx, laurel.AdminKeyID, playerTokenSpec))
		require.Equal(t, &laurel.Caller{KeyID: "admin", Role: laurel.RolePlayer, Boards: []string{"points"}, Member: "ada",
			Expires: time.Now().Add(time.Hour).Truncate(time.Second).UTC()}, testutil.Must(remoteDB.Authenticate(ctx, token.Token)))

		claims := jwt.MapClaims{"iss": "admin", "sub": "ada", "boards": []string{"points"}, "exp": time.Now().Unix() + 60}
		otherTokenParts := strings.Split(testutil.Must(localDB.CreateToken(ctx, laurel.AdminKeyID,
			laurel.TokenSpec{Member: "kit", Boards: []string{"points"}})).Token, ".")
		for _, forged := range []string{
			testutil.Must(jwt.NewWithClaims(jwt.SigningMethodNone, claims).SignedString(jwt.UnsafeAllowNoneSignatureType)),
			testutil.Must(jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte("a guess at the secret of 32 bytes"))),
			otherTokenParts[0] + "." + otherTokenParts[1] + "." + strings.Split(token.Token, ".")[2],
			"eyJ..",
		} {
			testutil.RequireFieldError(t, testutil.ErrorOf(remoteDB.Authenticate(ctx, forged)), laurel.ErrUnauthorized, "")
		}

		require.NoError(t, localDB.RevokeTokens(ctx, laurel.AdminKeyID))
		next := testutil.Must(localDB.CreateToken(ctx, laurel.AdminKeyID, playerTokenSpec))
		testutil.Must(remoteDB.Authenticate(ctx, next.Token))
		testutil.RequireFieldError(t, testutil.ErrorOf(remoteDB.Authenticate(ctx, token.Token)), laurel.ErrUnauthorized, "")
		time.Sleep(time.Until(next.Expires))
		testutil.RequireFieldError(t, testutil.ErrorOf(remoteDB.Authenticate(ctx, next.Token)), laurel.ErrUnauthorized, "")

		for field, spec := range map[string]laurel.TokenSpec{
			"member": {Boards: []string{"points"}}, "boards": {Member: "ada"},
			"scopes": {Member: "ada", Boards: []string{"points"}, Scopes: []string{""}},
			"ttl":    {Member: "ada", Boards: []string{"points"}, TTL: laurel.Never},
		} {
			testutil.RequireFieldError(t, testutil.ErrorOf(localDB.CreateToken(ctx, laurel.AdminKeyID, spec)), laurel.ErrInvalid, field)
		}
		reader := testutil.Must(localDB.CreateKey(ctx, laurel.AdminKeyID, laurel.KeySpec{Role: laurel.RoleRead}))
		testutil.RequireFieldError(t, testutil.ErrorOf(localDB.CreateToken(ctx, reader.ID, playerTokenSpec)), laurel.ErrForbidden, "")
	})
}
