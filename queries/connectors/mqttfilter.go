package connectors

import (
	"fmt"
	"slices"
	"strings"
)

// Takes reports whether one of the source's filters matches a topic.
func (s *MQTTSource) Takes(topic string) bool {
	return slices.ContainsFunc(s.Topics, func(filter string) bool { return overlap(unshared(filter), topic) })
}

// CheckOverlap refuses filters that match the same topic. A broker may send a copy for each, and Mosquitto does.
func (s *MQTTSource) CheckOverlap() error {
	for i, b := range s.Topics {
		for _, a := range s.Topics[:i] {
			if overlap(unshared(a), unshared(b)) {
				return fmt.Errorf("the filters %q and %q overlap, so a message could count twice", a, b)
			}
		}
	}
	return nil
}

// unshared returns the filter within $share/GROUP/FILTER.
func unshared(filter string) string {
	if shared, ok := strings.CutPrefix(filter, "$share/"); ok {
		_, filter, _ = strings.Cut(shared, "/")
	}
	return filter
}

// overlap reports whether some topic matches both filters. A topic is a filter that matches only itself.
func overlap(a, b string) bool {
	if strings.HasPrefix(a, "$") != strings.HasPrefix(b, "$") { // no wildcard stands for a leading $
		return false
	}
	for {
		aLevel, aRest, aGoesOn := strings.Cut(a, "/")
		bLevel, bRest, bGoesOn := strings.Cut(b, "/")
		switch {
		case aLevel == "#" || bLevel == "#":
			return true
		case aLevel != bLevel && aLevel != "+" && bLevel != "+":
			return false
		case !aGoesOn || !bGoesOn: // a/# also matches a
			return aGoesOn == bGoesOn || aRest == "#" || bRest == "#"
		}
		a, b = aRest, bRest
	}
}
