package webhook

import (
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/laureltype"
)

// This test makes no connections: it calls the checks directly.
func TestDestination_IsCheckedAtRegistrationAndBeforeEachDial(t *testing.T) {
	for allowed, addresses := range map[bool]string{
		true: "127.0.0.1 ::1 10.1.2.3 192.0.2.1 2001:db8::1 fd12::1 64:ff9b::192.0.2.1",
		false: "169.254.1.1 ::ffff:169.254.1.1 64:ff9b::169.254.1.1 fe80::1 fe80::1%lo 0.0.0.0 0.1.2.3 :: ::ffff:0.0.0.0 " +
			"224.0.0.1 239.1.1.1 ff02::1 255.255.255.255",
	} {
		for address := range strings.FieldsSeq(addresses) {
			host := net.JoinHostPort(address, "80")
			dialErr := newDialer(false).Control("tcp", host, nil)
			require.Equal(t, allowed, dialErr == nil, "dial check of %s: %v", address, dialErr)
			registrationErr := Sender{}.Check(t.Context(), "http://"+strings.ReplaceAll(host, "%", "%25"))
			require.Equal(t, allowed, registrationErr == nil, "registration check of %s: %v", address, registrationErr)
		}
	}
}

func TestCheck_RejectsInvalidURL(t *testing.T) {
	for _, url := range []string{"", "127.0.0.1", "ftp://127.0.0.1", "http://", "http://a:b@127.0.0.1", "http://127.0.0.1:0", "http://127.0.0.1:65536"} {
		require.Error(t, Sender{}.Check(t.Context(), url), "URL %q", url)
	}
}

// This test temporarily blocks loopback, so that its own receiver at localhost serves as the blocked host.
func TestHostName_IsCheckedByResolvedAddress(t *testing.T) {
	var reached atomic.Bool
	url := strings.Replace(startReceiver(t, func(http.ResponseWriter, *http.Request) { reached.Store(true) }), "127.0.0.1", "localhost", 1)
	require.NoError(t, Sender{}.Check(t.Context(), url))
	defer func(original []netip.Prefix) { blockedPrefixes = original }(blockedPrefixes)
	blockedPrefixes = []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("::1/128")}
	require.ErrorContains(t, Sender{}.Check(t.Context(), url), "link-local")
	require.ErrorContains(t, Sender{}.Send(t.Context(), url, testSecret, testEvent), "link-local")
	require.False(t, reached.Load())
}

// This test makes no connections: it calls the checks directly.
func TestPublicOnly_RefusesLoopbackAndPrivateAddresses(t *testing.T) {
	ctx := laureltype.WithPublicOnly(t.Context(), true)
	for expected, addresses := range map[error]string{
		nil: "192.0.2.1 2001:db8::1 64:ff9b::192.0.2.1",
		errPrivateAddress: "127.0.0.1 127.9.9.9 ::1 10.1.2.3 172.16.0.1 192.168.0.1 100.64.0.1 198.18.0.1 fd12::1 fec0::1 " +
			"::ffff:127.0.0.1 ::10.1.2.3 64:ff9b::10.1.2.3 64:ff9b:1::1",
	} {
		for address := range strings.FieldsSeq(addresses) {
			host := net.JoinHostPort(address, "80")
			require.Equal(t, expected, newDialer(true).Control("tcp", host, nil), "dial check of %s", address)
			require.Equal(t, expected, Sender{}.Check(ctx, "http://"+host), "registration check of %s", address)
		}
	}
}

func TestPublicOnly_DoesNotReuseUnrestrictedConnection(t *testing.T) {
	var requestCount atomic.Int32
	url := strings.Replace(startReceiver(t, func(http.ResponseWriter, *http.Request) { requestCount.Add(1) }), "127.0.0.1", "localhost", 1)
	require.NoError(t, Sender{}.Send(t.Context(), url, testSecret, testEvent))
	ctx := laureltype.WithPublicOnly(t.Context(), true)
	require.Equal(t, errPrivateAddress, Sender{}.Check(ctx, url))
	require.Equal(t, errPrivateAddress, Sender{}.Send(ctx, url, testSecret, testEvent))
	require.EqualValues(t, 1, requestCount.Load())
}
