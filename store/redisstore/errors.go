package redisstore

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/redis/rueidis"

	"github.com/laurel/laurel/store"
)

var (
	errNoResponse  = errors.New("no response from Redis")
	errStoreClosed = errors.New("the store is closed")
	errClosed      = wrapUnavailable(errStoreClosed)
)

func wrapUnavailable(cause error) error { return fmt.Errorf("%w: %w", store.ErrUnavailable, cause) }
func wrapOutcomeUnknown(cause error) error {
	return fmt.Errorf("%w: %w", store.ErrOutcomeUnknown, cause)
}

// parseErrorCode returns the code of a Redis error reply, such as "MOVED", or "" for any other error.
func parseErrorCode(err error) string {
	redisErr, ok := errors.AsType[*rueidis.RedisError](err)
	if !ok {
		return ""
	}
	code, _, _ := strings.Cut(redisErr.Error(), " ")
	return code
}

// parseMovedAddress returns the address in a MOVED error, or "" for any other error.
func parseMovedAddress(err error) (address string) {
	if redisErr, ok := errors.AsType[*rueidis.RedisError](err); ok {
		address, _ = redisErr.IsMoved()
	}
	return address
}

// isTransient reports whether a retry may succeed after err.
func isTransient(err error) bool {
	switch parseErrorCode(err) {
	case "":
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		return !untrusted
	case "NOSCRIPT", "MOVED", "ASK", "TRYAGAIN", "CLUSTERDOWN", "LOADING", "READONLY", "MASTERDOWN", "BUSY", "NOREPLICAS":
		return true
	}
	return false
}

// mayHaveRun reports whether a script that failed with err may have started. Redis adds the script's name and
// line number to an error raised inside it.
func mayHaveRun(err error) bool {
	if parseErrorCode(err) != "" {
		return strings.Contains(err.Error(), "user_script")
	}
	return !isDialError(err)
}

func isDialError(err error) bool {
	opErr, ok := errors.AsType[*net.OpError](err)
	return ok && opErr.Op == "dial"
}

func isOutageError(err error) bool { return isDialError(err) || parseErrorCode(err) == "CLUSTERDOWN" }
