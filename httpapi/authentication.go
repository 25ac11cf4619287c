package httpapi

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/auth"
	"github.com/laurel/laurel/internal/serverapi"
)

// paramToken, if it is among a route's params, lets the route accept a player token in the query string. A
// browser's EventSource needs this, because it cannot set headers.
var paramToken = &parameter{name: "token", description: "A player token, for clients that cannot send the Authorization header. Keys are not accepted here."}

var errMissingCredential = laurel.ErrUnauthorized.Errorf("this operation requires a key; send the header Authorization: Bearer KEY")

// anonymousCaller is the caller of a request without a credential.
var anonymousCaller = &laurel.Caller{Boards: []string{}}

// authenticateCaller sets c.caller. An invalid credential is an error, and never falls back to anonymousCaller.
func (c *requestContext) authenticateCaller() error {
	credential, err := c.extractCredential()
	caller := anonymousCaller
	switch {
	case credential == "":
	case c.adminKeys.containsKey(credential):
		caller, err = serverapi.GetServices(c.db).Keys.FindCaller(c.ctx, laurel.AdminKeyID)
	case c.route.allowsLastKnownKey:
		caller, err = serverapi.GetServices(c.db).Keys.AuthenticateLastKnown(c.ctx, credential)
	default:
		caller, err = c.db.Authenticate(c.ctx, credential)
	}
	if err == nil {
		c.caller = caller
	}
	return err
}

// extractCredential returns the request's key or player token, or "" if it has none.
func (c *requestContext) extractCredential() (string, error) {
	if header := c.request.Header["Authorization"]; len(header) > 0 && header[0] != "" {
		scheme, credential, _ := strings.Cut(header[0], " ")
		if credential = strings.TrimLeft(credential, " "); credential == "" || !strings.EqualFold(scheme, "Bearer") {
			return "", errMissingCredential
		}
		return credential, nil
	}
	if !slices.Contains(c.route.params, paramToken) {
		return "", nil
	}
	token := c.request.URL.Query().Get(paramToken.name)
	if token != "" && !auth.IsToken(token) {
		return "", laurel.ErrUnauthorized.FieldErrorf(paramToken.name, "accepts only a player token, because URLs are often logged; send a key in the Authorization header")
	}
	return token, nil
}

// adminKeySet holds the SHA-256 hashes of Config.AdminKeys. Comparing hashes also hides the length of a key
// from timing measurements.
type adminKeySet [][sha256.Size]byte

func newAdminKeySet(keys []string) (adminKeySet, error) {
	if len(keys) == 0 {
		return nil, errors.New("httpapi: AdminKeys is empty; specify at least one key")
	}
	hashes := make(adminKeySet, len(keys))
	for i, key := range keys {
		if !isVisibleASCII(key) {
			return nil, fmt.Errorf("httpapi: admin key %d is not a valid header value; use printable ASCII without spaces", i+1)
		}
		hashes[i] = sha256.Sum256([]byte(key))
	}
	return hashes, nil
}

// containsKey compares key with every admin key in constant time.
func (s adminKeySet) containsKey(key string) bool {
	hash, found := sha256.Sum256(append(make([]byte, 0, 128), key...)), 0
	for i := range s {
		found |= subtle.ConstantTimeCompare(hash[:], s[i][:])
	}
	return found == 1
}

// isVisibleASCII reports whether text is non-empty and consists of printable ASCII without spaces.
func isVisibleASCII(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}
