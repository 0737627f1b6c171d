package cql

import "strings"

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordToken
	quotedToken
	stringToken
	numberToken
	durationToken
	paramToken
	symbolToken
	badToken
)

type token struct {
	Span
	kind tokenKind
	role role
	key  string // a symbol, or a keyword in upper case; otherwise empty
}

// A role says where a word may be a name without quotes. Any word may be one after AS or a dot.
type role uint8

const (
	free     role = iota // anywhere
	follower             // anywhere but as an alias with no AS, where it would continue the query
	reserved             // nowhere else
)

const (
	reservedWords = "SELECT FROM WHERE HAVING AS DISTINCT AND OR NOT NULL TRUE FALSE CASE WHEN THEN ELSE"
	followerWords = "JOIN INNER LEFT RIGHT FULL OUTER CROSS NATURAL ON USING GROUP ORDER LIMIT OFFSET " +
		"UNION EXCEPT INTERSECT INTO IS IN BETWEEN LIKE ILIKE"
	freeWords = "WITH ISTREAM DSTREAM RSTREAM ALL ANY SOME BY ASC DESC NULLS FIRST LAST END ESCAPE EXISTS " +
		"CAST EXTRACT PREVIOUS WITHIN FILTER ARRAY INTERVAL TIMESTAMP DATE PRECISION AT TIME ZONE " +
		"OVER EVERY TRIGGER PARTITION ROWS RANGE NOW UNBOUNDED SLIDE PRECEDING DELAY"

	longestKeyword = len("INTERSECT")
)

type keyword struct {
	key  string
	role role
}

var keywords = func() map[string]keyword {
	table := make(map[string]keyword)
	for r, words := range []string{free: freeWords, follower: followerWords, reserved: reservedWords} {
		for word := range strings.FieldsSeq(words) {
			table[word] = keyword{word, role(r)}
		}
	}
	return table
}()

// keywordOf returns the zero keyword for an ordinary word.
func keywordOf(word string) keyword {
	var upper [longestKeyword]byte
	if len(word) > len(upper) {
		return keyword{}
	}
	for i := range len(word) {
		upper[i] = word[i] &^ ('a' - 'A')
		if upper[i] < 'A' || upper[i] > 'Z' {
			return keyword{}
		}
	}
	return keywords[string(upper[:len(word)])]
}

// Quote returns a name as a query must write it: in double quotes, unless it can do without.
func Quote(name string) string {
	for i, part := range strings.Split(name, ".") {
		if t := scan(part, 0); t.kind != wordToken || t.Span != (Span{0, len(part)}) || i == 0 && t.role == reserved {
			return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		}
	}
	return name
}

// unquote returns what lies between the quotes of a string or a name.
func unquote(text string) string {
	inner := text[1 : len(text)-1]
	if text[0] == '"' {
		return strings.ReplaceAll(inner, `""`, `"`)
	}
	return strings.ReplaceAll(inner, `''`, `'`)
}
