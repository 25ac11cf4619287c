package redistest

import (
	"math/rand/v2"
	"net"
	"strconv"
)

// ReservePort returns a loopback port that stays free while its server is down. The port is below the ephemeral
// range, and until release is called a UDP socket with the same number prevents tests in any process from
// choosing it. If no port is free, the server reports the error at startup.
func ReservePort() (port string, release func()) {
	for range 100 {
		port = strconv.Itoa(10000 + rand.N(22000))
		reservation, err := net.ListenPacket("udp", "127.0.0.1:"+port)
		if err != nil {
			continue
		}
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			listener.Close()
			return port, func() { reservation.Close() }
		}
		reservation.Close()
	}
	return port, func() {}
}
