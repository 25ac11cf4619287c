package main

import (
	"context"
	"errors"
	"net"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/cmd/laurel/internal/connect"
	"github.com/laurel/laurel/cmd/laurel/internal/demo"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
	"github.com/laurel/laurel/cmd/laurel/internal/server"
)

const demoGuide = `
Serving these boards, whose players keep scoring:
%[4]s
Open the console, already signed in:
  %[1]s/#key=%[2]s

Or try it in another terminal:
  export LAUREL_STORE=%[1]s LAUREL_KEY=%[2]s
  curl -H "Authorization: Bearer $LAUREL_KEY" "$LAUREL_STORE/v1/boards/arcade/entries?limit=3"
  %[3]s submit arcade you 999999 --scope jp
  %[3]s rank arcade you
  %[3]s top league

A public board, for a frame or a stream overlay, is at %[1]s/embed/arcade
The API reference is at %[1]s/docs
Ctrl-C stops the demo and removes its data.`

func (a *app) newDemoCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Serve a few boards with generated players",
		Long:  "Serve a few boards whose generated players keep scoring. They are stored in a temporary directory, and --store is ignored.",
		Example: `  laurel demo
  laurel demo --listen 127.0.0.1:8080`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.configureLogger(&f); err != nil {
				return err
			}
			listener, err := net.Listen("tcp", f.listen)
			if err != nil && !cmd.Flags().Changed("listen") {
				listener, err = net.Listen("tcp", "127.0.0.1:0")
			}
			if err != nil {
				return explainListenError(err)
			}
			defer listener.Close()
			// Closing the terminal must also remove the data directory.
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGHUP)
			defer stop()
			return a.runDemo(ctx, server.Server{Listener: listener, DrainTimeout: f.drainTimeout})
		},
	}
	f.register(cmd, "warn")
	return cmd
}

func (a *app) runDemo(ctx context.Context, s server.Server) (err error) {
	directory, err := os.MkdirTemp("", "laurel-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(directory)) }()
	a.connector.Store = flags.Store{Location: directory}
	db, err := a.connector.Open(ctx, &a.connector.Store, flags.EmbeddedStore, connect.ForServer)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	simulation, err := demo.NewSimulation(ctx, db.DB)
	if err != nil {
		return err
	}
	if err := a.printDemoBoard(ctx, db.DB); err != nil {
		return err
	}
	key := server.NewKey()
	s.OnReady = func() {
		a.printer.Messagef(demoGuide, s.URL(), key, formatInvocation(os.Args[0]), demo.DescribeBoards())
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return simulation.Run(ctx) })
	group.Go(func() error { return a.serveDB(ctx, db, key, s) })
	return group.Wait()
}

func (a *app) printDemoBoard(ctx context.Context, db *laurel.DB) error {
	board, err := db.Board(ctx, "arcade")
	if err != nil {
		return err
	}
	info, err := board.Info(ctx)
	if err != nil {
		return err
	}
	page, err := board.Top(ctx, 10)
	if err != nil {
		return err
	}
	a.printer.Messagef("This week's top 10 of %d on the board %s:\n", page.Total, info.Name)
	return a.printer.PrintPage(page, info.Spec, output.Table)
}

// formatInvocation returns the command that starts this program. Under go run, program is a temporary path.
func formatInvocation(program string) string {
	if strings.Contains(program, "go-build") {
		return "go run ./cmd/laurel"
	}
	return program
}
