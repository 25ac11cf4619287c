// Package httpapi serves a [laurel.DB] over HTTP, as JSON under /v1, and publishes its own reference at
// /openapi.json and /docs.
//
// The handler sets read and write deadlines per route. Configure its [http.Server] with a
// ReadHeaderTimeout and an IdleTimeout, but no ReadTimeout or WriteTimeout, which would terminate streams.
//
// # Request processing
//
// Each resource has one source file with its route definitions and handlers, such as scores.go or
// boards.go. The route table drives routing, authorization, parameter validation, /openapi.json and /docs.
// Every request passes through these steps:
//
//  1. Match the method and path to a route (router.go).
//  2. Add CORS headers, and answer a preflight request (cors.go).
//  3. Authenticate the key or player token (authentication.go).
//  4. Check the caller's role and boards against the route (authorization.go), and apply the caller's rate
//     limit (rate_limit.go).
//  5. Validate the query parameters (query.go).
//  6. Run the route's handler, which decodes the body (request_body.go) and calls the DB. Before large work, it
//     charges the rate limit by cost and reserves part of the memory budget (memory.go).
//  7. Remove non-public fields if the caller is restricted (redact.go), append an audit entry for an admin
//     write (audit.go), and write the response (response.go).
//
// An error at any step is sent as RFC 9457 problem details (problem.go).
//
// A restricted caller is one that uses a player token, or that is authorized only because the board is
// public. A board-scoped key is a key that is limited to a list of boards.
package httpapi
