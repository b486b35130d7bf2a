package route

// arena cuts slices from chunks, so that a record costs no allocation of its
// own. It never reuses memory: the producer holds records for as long as it
// likes, and the garbage collector frees a chunk with the last of them.
type arena[T any] struct {
	chunk int
	free  []T
}

// reserve returns an empty slice, never nil, with room for n items.
func (a *arena[T]) reserve(n int) []T {
	if a.free == nil || len(a.free) < n {
		a.free = make([]T, max(n, a.chunk))
	}
	return a.free[:0]
}

// commit ends a reservation. s is the reserved slice, with the items appended.
func (a *arena[T]) commit(s []T) []T {
	a.free = a.free[len(s):]
	return s[:len(s):len(s)]
}
