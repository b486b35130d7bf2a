package planfile

import "time"

// Includes reports whether a timestamp is within since and until.
func (s *Source) Includes(t time.Time) bool {
	return (s.Since.IsZero() || !t.Before(s.Since)) && (s.Until.IsZero() || t.Before(s.Until))
}
