// Laurel is the leaderboard server and its command-line client.
//
// Each command is defined in the file of the same name, and registered in commands.go. A command declares its
// flags (internal/flags), gets a client for the store (internal/connect), and prints the response
// (internal/output).
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // boards use IANA time zones, and many systems have no zone database
)

func main() {
	// A closed pipe must cause a write error instead of terminating the process, so that the store is closed.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// Restore the default handlers after the first signal, so that a second one terminates the process.
	context.AfterFunc(ctx, stop)
	os.Exit(newApp(os.Stdin, os.Stdout, os.Stderr, os.Getenv).run(ctx, os.Args[1:]))
}
