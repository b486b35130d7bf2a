package connect

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// clientPrefixes give a setting to one of the clients of Kafka Connect or Kafka Streams.
var clientPrefixes = []string{"producer.", "consumer.", "admin."}

// addPrefixed takes the prefixes off the settings for reaching and logging in. One connection does all three clients'
// work, so the setting without a prefix wins, and without that the prefixed ones must agree.
func (s *settings) addPrefixed() error {
	plain := map[string]string{}
	origin := map[string]string{}
	for _, layer := range s.layers {
		for _, prefixed := range slices.Sorted(maps.Keys(layer)) {
			name, ok := withoutClientPrefix(prefixed)
			if !ok || name != "bootstrap.servers" && !ownSecurityName.MatchString(name) {
				continue
			}
			value := s.get(prefixed)
			if s.has(name) {
				continue
			}
			if other, seen := origin[name]; seen && plain[name] != value {
				return fmt.Errorf("%s and %s differ, and migrate reads and writes over one connection; set %s, with no prefix, to the one to use",
					quoteWord(other), quoteWord(prefixed), quoteWord(name))
			}
			plain[name] = value
			origin[name] = prefixed
		}
	}
	s.layers = append(s.layers, plain)
	return nil
}

func withoutClientPrefix(name string) (string, bool) {
	for _, prefix := range clientPrefixes {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			return rest, true
		}
	}
	return name, false
}

// has reports whether a setting is given. It does not count as reading it.
func (s *settings) has(name string) bool {
	return slices.ContainsFunc(s.layers, func(layer map[string]string) bool {
		_, ok := layer[name]
		return ok
	})
}
