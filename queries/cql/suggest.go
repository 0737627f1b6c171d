package cql

import "strings"

// longestWord bounds the quadratic work of comparing two words.
const longestWord = 64

// Suggest returns the candidate that word most likely misspells, ignoring case, or "" if none is close.
// A third of the letters may be wrong. Of equally close candidates it takes the least, whatever their order.
func Suggest(word string, candidates []string) string {
	if len(word) > longestWord {
		return ""
	}
	typed := []rune(strings.ToLower(word))
	best, least := "", (len(typed)+1)/3
	for _, candidate := range candidates {
		if len(candidate) > longestWord {
			continue
		}
		meant := []rune(strings.ToLower(candidate))
		if max(len(typed)-len(meant), len(meant)-len(typed)) > least {
			continue
		}
		edits := distance(typed, meant)
		if edits < least || edits == least && (best == "" || candidate < best) {
			best, least = candidate, edits
		}
	}
	return best
}

// distance counts the insertions, deletions, replacements and swaps of neighbours that turn a into b.
func distance(a, b []rune) int {
	var older, above, row [longestWord + 1]int
	for j := range len(b) + 1 {
		above[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			edits := above[j]
			if a[i] != b[j] {
				edits = 1 + min(above[j], above[j+1], row[j])
			}
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				edits = min(edits, older[j-1]+1)
			}
			row[j+1] = edits
		}
		older, above = above, row
	}
	return above[len(b)]
}
