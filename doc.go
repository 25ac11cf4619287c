// Package laurel keeps exact, durable leaderboards.
//
// Open a [DB] on a store, get a [Board] from it, and submit scores:
//
//	st, err := embedded.Open("laurel-data")
//	db, err := laurel.Open(ctx, st, laurel.Config{})
//	points, err := db.EnsureBoard(ctx, "points", laurel.Spec{Op: laurel.Add})
//	res, err := points.Submit(ctx, laurel.Submission{Member: "ada", Score: laurel.Int(120)})
//
// A board has a ranking for each of its periods and scopes. The Board reads its default ranking, and a
// [View] any other. When a submit returns it is durable, and every read that starts afterwards sees it.
//
// DB, Board and View are safe for concurrent use. An error is an [*Error], which matches a sentinel such as
// [ErrInvalid] with errors.Is, or the error of a context that ended before anything was written. The data
// types are aliases of those in package [laureltype], which documents their fields.
package laurel
