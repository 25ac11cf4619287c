// Loyalty is a shop's points service. Its own SQLite table is the source of truth, and Laurel ranks it by month.
//
//	go run ./examples/loyalty
//	curl -H 'X-Customer: ada' -d '{"id": "order-1", "points": 120}' 127.0.0.1:8080/points
//	curl -H 'X-Customer: ada' 127.0.0.1:8080/top
//	sqlite3 loyalty-data/shop.db 'SELECT period, place, member, score FROM laurel_standings'
//
// X-Customer stands for the shop's own sign-in, so do not open this to other machines as it is.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	dir := flag.String("dir", "loyalty-data", "the directory for the shop's database and the boards")
	listen := flag.String("listen", "127.0.0.1:8080", "the address to listen on")
	flag.Parse()
	if err := run(*dir, *listen); err != nil {
		log.Fatal(err)
	}
}

func run(dir, listen string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	s, err := openShop(ctx, dir, time.Now)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.close()) }()

	server := &http.Server{Addr: listen, Handler: s.handler(), ReadTimeout: 10 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.ListenAndServe() }()
	log.Printf("serving on http://%s", listen)
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return server.Shutdown(context.Background())
	}
}
