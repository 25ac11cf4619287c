package auth

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/validate"
	"github.com/laurel/laurel/laureltype"
)

const (
	maxTokenTTL = 30 * 24 * time.Hour
	// maxTokenBytes is what common proxies accept in a header.
	maxTokenBytes = 8000
	// tokenCacheSize bounds the cache of verified tokens. Parsing a token takes longer than the read that it authorizes.
	tokenCacheSize = 50_000
)

var errInvalidToken = laureltype.ErrUnauthorized.Errorf("the token is not valid, or has been revoked; request another")

type tokenClaims struct {
	jwt.RegisteredClaims
	Boards []string `json:"boards"`
	Scopes []string `json:"scopes,omitempty"`
}

// verifiedToken is a token with a correct signature. It stays valid while its issuer has the same secret.
type verifiedToken struct {
	caller *laureltype.Caller
	secret []byte
}

// IsToken reports whether credential has the form of a player token, which is a JWT, and not that of a key.
func IsToken(credential string) bool {
	return strings.HasPrefix(credential, "eyJ") && strings.Count(credential, ".") == 2
}

// NewSigningSecret returns a random HMAC-SHA256 key.
func NewSigningSecret() []byte {
	secret := make([]byte, 32)
	rand.Read(secret)
	return secret
}

func validateTokenSpec(spec *laureltype.TokenSpec) (ttl time.Duration, err error) {
	if err := cmp.Or(validate.Member("member", spec.Member), validate.BoardList(spec.Boards)); err != nil {
		return 0, err
	}
	for _, scope := range spec.Scopes {
		if err := validate.Scope("scopes", scope); err != nil {
			return 0, err
		}
	}
	if ttl, err = cmp.Or(spec.TTL, "1h").Parse(); err != nil || ttl < time.Second || ttl > maxTokenTTL {
		return 0, laureltype.Invalidf("ttl", "is %.40q; use a duration from 1s to 30d", spec.TTL)
	}
	return ttl, nil
}

// CreateToken issues a player token on behalf of the key with issuerID.
func (k *Keyring) CreateToken(ctx context.Context, issuerID string, spec laureltype.TokenSpec) (laureltype.Token, error) {
	ttl, err := validateTokenSpec(&spec)
	if err != nil {
		return laureltype.Token{}, err
	}
	issuer, err := k.findIssuer(ctx, issuerID)
	if err != nil {
		return laureltype.Token{}, err
	}
	if err := CheckGrant(issuer.caller, laureltype.RoleWrite, spec.Boards); err != nil {
		return laureltype.Token{}, err
	}
	expiresAt := jwt.NewNumericDate(k.deps.Clock.Now().Add(ttl))
	claims := tokenClaims{jwt.RegisteredClaims{Issuer: issuerID, Subject: spec.Member, ExpiresAt: expiresAt}, spec.Boards, spec.Scopes}
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(issuer.TokenSecret)
	if len(token) > maxTokenBytes {
		return laureltype.Token{}, laureltype.ErrTooLarge.Errorf("the token would have %d bytes, and a header accepts %d; specify fewer boards or scopes", len(token), maxTokenBytes)
	}
	return laureltype.Token{Token: token, Expires: expiresAt.UTC()}, err
}

// findIssuer returns the key with id. It creates the row of the admin key, which is stored only for its token secret.
func (k *Keyring) findIssuer(ctx context.Context, id string) (*cachedKey, error) {
	issuer, err := k.findFreshKey(ctx, id)
	if id != laureltype.AdminKeyID || !errors.Is(err, laureltype.ErrUnauthorized) {
		return issuer, err
	}
	if err := k.setTokenSecret(ctx, id, false); err != nil {
		return nil, apierror.BeforeWrite(err)
	}
	return k.findKey(ctx, id)
}

// RevokeTokens invalidates every token that the key with issuerID has issued so far.
func (k *Keyring) RevokeTokens(ctx context.Context, issuerID string) error {
	return k.setTokenSecret(ctx, issuerID, true)
}

// setTokenSecret gives the key with id a new token secret, if it has none or if replace is set.
func (k *Keyring) setTokenSecret(ctx context.Context, id string, replace bool) error {
	return k.updateKeys(ctx, []string{id}, func(old []byte) (_ []byte, err error) {
		key := schema.StoredKey{Key: laureltype.Key{ID: id}}
		if len(old) > 0 {
			if key, err = schema.DecodeStoredKey(old); err != nil || !replace {
				return slices.Clone(old), err
			}
		} else if id != laureltype.AdminKeyID {
			return nil, errUnknownKey
		}
		key.TokenSecret = NewSigningSecret()
		return key.Encode(), nil
	})
}

func (k *Keyring) authenticateToken(ctx context.Context, token string) (*laureltype.Caller, error) {
	if len(token) > maxTokenBytes {
		return nil, errInvalidToken
	}
	hash := sha256.Sum256([]byte(token))
	if cached, ok := k.verifiedTokens.Get(hash); ok && k.deps.Clock.Now().Before(cached.caller.Expires) {
		issuer, err := k.findKey(ctx, cached.caller.KeyID)
		if err == nil && bytes.Equal(issuer.TokenSecret, cached.secret) {
			return cached.caller, nil
		}
		if err != nil && !errors.Is(err, laureltype.ErrUnauthorized) {
			return nil, err
		}
	}
	verified, err := k.verifyToken(ctx, token, k.findKey)
	if errors.Is(err, jwt.ErrTokenSignatureInvalid) {
		// Another process may have just replaced the issuer's secret.
		verified, err = k.verifyToken(ctx, token, k.findFreshKey)
	}
	switch codedErr, _ := errors.AsType[*laureltype.Error](err); {
	case err == nil:
		k.verifiedTokens.Add(hash, verified)
		return verified.caller, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, laureltype.ErrUnavailable):
		return nil, codedErr
	case errors.Is(err, jwt.ErrTokenExpired):
		return nil, laureltype.ErrUnauthorized.Errorf("the token has expired; request another")
	}
	return nil, errInvalidToken
}

func (k *Keyring) verifyToken(ctx context.Context, token string, findKey func(context.Context, string) (*cachedKey, error)) (verifiedToken, error) {
	var claims tokenClaims
	var issuer *cachedKey
	findSecret := func(*jwt.Token) (secret any, err error) {
		if issuer, err = findKey(ctx, claims.Issuer); err != nil {
			return nil, err
		}
		return issuer.TokenSecret, nil
	}
	_, err := jwt.ParseWithClaims(token, &claims, findSecret, jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Name}),
		jwt.WithExpirationRequired(), jwt.WithStrictDecoding(), jwt.WithTimeFunc(k.deps.Clock.Now))
	if err != nil {
		return verifiedToken{}, err
	}
	caller := &laureltype.Caller{
		KeyID: claims.Issuer, Role: laureltype.RolePlayer, Boards: claims.Boards,
		Member: claims.Subject, Scopes: claims.Scopes, Expires: claims.ExpiresAt.UTC(),
	}
	return verifiedToken{caller, issuer.TokenSecret}, cmp.Or(validate.BoardList(claims.Boards), CheckGrant(issuer.caller, laureltype.RoleWrite, claims.Boards))
}
