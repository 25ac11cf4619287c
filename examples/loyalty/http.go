package main

import (
	"encoding/json"
	"errors"
	"log"
	"net/http"
	"regexp"

	"github.com/laurel/laurel"
)

const mostPoints = 1_000_000

var customerPattern = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)

func (s *shop) handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /points", forCustomer(s.postPoints))
	mux.Handle("GET /top", forCustomer(s.getTop))
	return mux
}

// postPoints earns points, or with a negative number spends them, and responds with the customer's rank.
func (s *shop) postPoints(r *http.Request, customer string) (any, error) {
	var change struct {
		ID     string
		Points int
	}
	err := json.NewDecoder(r.Body).Decode(&change)
	if err != nil || change.ID == "" || change.Points == 0 || change.Points < -mostPoints || change.Points > mostPoints {
		return nil, &laurel.Error{Code: laurel.ErrInvalid.Code, Detail: `send {"id": "order-1", "points": 120}, with up to a million points either way`}
	}
	if err := s.credit(r.Context(), customer, change.ID, change.Points); err != nil {
		return nil, err
	}
	page, err := s.points.Page(r.Context(), laurel.PageQuery{Limit: 1, Me: customer})
	return page.Me, err
}

// getTop responds with the top of this month, or of ?month=2026-03, and in me the customer's own rank.
func (s *shop) getTop(r *http.Request, customer string) (any, error) {
	return s.points.Period(r.FormValue("month")).Page(r.Context(), laurel.PageQuery{Limit: shown, Me: customer})
}

func forCustomer(serve func(r *http.Request, customer string) (any, error)) http.Handler {
	return http.MaxBytesHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		customer := r.Header.Get("X-Customer")
		if !customerPattern.MatchString(customer) {
			http.Error(w, "send a header like X-Customer: ada", http.StatusUnauthorized)
			return
		}
		switch response, err := serve(r, customer); {
		case errors.Is(err, laurel.ErrInvalid):
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		case err != nil:
			log.Print(err)
			http.Error(w, "try again", http.StatusServiceUnavailable)
		default:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(response) // the client has disconnected
		}
	}), 1<<10)
}
