package webhook

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/laurel/laurel/laureltype"
)

var (
	// blockedPrefixes are "this network", broadcast, and the cloud metadata services outside the link-local ranges.
	blockedPrefixes = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("255.255.255.255/32"),
		netip.MustParsePrefix("fd00:ec2::254/128"), netip.MustParsePrefix("100.100.100.200/32"),
	}
	// internalPrefixes are the ranges, besides those of netip.Addr.IsPrivate, that are routed only inside a network:
	// carrier-grade NAT, protocol assignments, benchmarking, reserved, IPv4-compatible, local NAT64 and site-local.
	internalPrefixes = []netip.Prefix{
		netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("192.0.0.0/24"), netip.MustParsePrefix("198.18.0.0/15"),
		netip.MustParsePrefix("240.0.0.0/4"), netip.MustParsePrefix("::/96"), netip.MustParsePrefix("64:ff9b:1::/48"),
		netip.MustParsePrefix("fec0::/10"),
	}
	// nat64Prefix contains the addresses that embed an IPv4 address in their last four bytes.
	nat64Prefix = netip.MustParsePrefix("64:ff9b::/96")

	// errPrivateAddress omits the address, so that a board-scoped key cannot use it to resolve internal names.
	errPrivateAddress = laureltype.ErrForbidden.FieldErrorf("url",
		"has a loopback or private address; use a public address, or register the webhook with an admin key for all boards")
)

// checkIP returns an error if a webhook with that PublicOnly must not be sent to ip.
func checkIP(ip netip.Addr, publicOnly bool) error {
	canonicalIP := ip.WithZone("").Unmap()
	if nat64Prefix.Contains(canonicalIP) {
		canonicalIP = netip.AddrFrom4([4]byte(canonicalIP.AsSlice()[12:]))
	}
	containsIP := func(p netip.Prefix) bool { return p.Contains(canonicalIP) }
	if slices.ContainsFunc(blockedPrefixes, containsIP) || canonicalIP.IsLinkLocalUnicast() || canonicalIP.IsMulticast() || canonicalIP.IsUnspecified() {
		return fmt.Errorf("%s is a link-local, metadata, multicast or unspecified address; use the receiver's own address", ip)
	}
	if publicOnly && (canonicalIP.IsLoopback() || canonicalIP.IsPrivate() || slices.ContainsFunc(internalPrefixes, containsIP)) {
		return errPrivateAddress
	}
	return nil
}

// newDialer returns a dialer that checks the resolved address immediately before each connection is made, so a DNS
// record that changed after Check cannot bypass checkIP.
func newDialer(publicOnly bool) *net.Dialer {
	return &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return checkIP(target.Addr(), publicOnly)
	}}
}

// Check returns an error if webhookURL is not an HTTP or HTTPS URL, or if Send would reject its host. It does not
// connect to the host, and it accepts a host name that does not resolve yet.
func (Sender) Check(ctx context.Context, webhookURL string) error {
	u, err := url.Parse(webhookURL)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return errors.New("is not an HTTP or HTTPS URL; use a URL such as https://game.example/laurel")
	case u.User != nil:
		return errors.New("contains a user name or a password; remove it, and verify the signature instead")
	}
	if port, err := strconv.ParseUint(u.Port(), 10, 16); u.Port() != "" && (err != nil || port == 0) {
		return errors.New("has an invalid port; use 1-65535")
	}
	if ip, err := netip.ParseAddr(u.Hostname()); err == nil {
		return checkIP(ip, laureltype.IsPublicOnly(ctx))
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	ips, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", u.Hostname()) // every delivery resolves and checks the host again
	for _, ip := range ips {
		if err := checkIP(ip, laureltype.IsPublicOnly(ctx)); err != nil {
			return err
		}
	}
	return nil
}
