package laurel_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/store/embedded"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func exampleDB() (db *laurel.DB, done func()) {
	dir, err := os.MkdirTemp("", "laurel")
	check(err)
	st, err := embedded.Open(dir)
	check(err)
	db, err = laurel.Open(context.Background(), st, laurel.Config{})
	check(err)
	return db, func() {
		check(db.Close())
		check(os.RemoveAll(dir))
	}
}

func Example() {
	ctx := context.Background()
	db, done := exampleDB()
	defer done()

	points, err := db.EnsureBoard(ctx, "points", laurel.Spec{Op: laurel.Add})
	check(err)
	_, err = points.Submit(ctx, laurel.Submission{Member: "ada", Score: laurel.Int(120)})
	check(err)
	res, err := points.Submit(ctx, laurel.Submission{Member: "bo", Score: laurel.Int(120)})
	check(err)
	fmt.Println("bo is number", res.Entry.Rank)

	top, err := points.Top(ctx, 100)
	check(err)
	for _, e := range top.Entries {
		fmt.Println(e.Rank, e.Member, e.Score)
	}
	// Output:
	// bo is number 2
	// 1 ada 120
	// 2 bo 120
}

func ExampleView() {
	ctx := context.Background()
	db, done := exampleDB()
	defer done()

	sales, err := db.EnsureBoard(ctx, "sales", laurel.Spec{Op: laurel.Add, Decimals: 2, Periods: []string{"month", "all"}})
	check(err)
	march := time.Date(2026, time.March, 2, 10, 0, 0, 0, time.UTC)
	for _, cents := range []int64{10, 20} {
		sale := laurel.Submission{Member: "laces", Score: laurel.Decimal(cents, 2), Time: march, Scopes: []string{"shoes"}, Backfill: true}
		_, err = sales.Submit(ctx, sale)
		check(err)
	}

	for e, err := range sales.Period("2026-03").Scope("shoes").All(ctx) {
		check(err)
		fmt.Println(e.Rank, e.Member, e.Score)
	}
	// Output: 1 laces 0.3
}

func ExampleBoard_Submit_id() {
	ctx := context.Background()
	db, done := exampleDB()
	defer done()

	points, err := db.EnsureBoard(ctx, "points", laurel.Spec{Op: laurel.Add})
	check(err)
	for range 2 {
		res, err := points.Submit(ctx, laurel.Submission{Member: "ada", Score: laurel.Int(5), ID: "match-81"})
		check(err)
		fmt.Println(res.Status, res.Entry.Score)
	}
	// Output:
	// applied 5
	// duplicate 5
}
