// Package paging iterates over cursor-paginated lists.
package paging

import "iter"

// All yields the items of every page, calling fetchPage from the cursor "" until next is "". The iteration
// ends after an error.
func All[T any](fetchPage func(cursor string) (items []T, next string, err error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for cursor := ""; ; {
			items, next, err := fetchPage(cursor)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if cursor = next; cursor == "" {
				return
			}
		}
	}
}
