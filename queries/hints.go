package queries

import (
	"strconv"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
)

// quote puts a word of the user's in quotes.
func quote(word string) string { return `"` + cql.Excerpt(word) + `"` }

// spell returns a declared name as a query would write it.
func spell(name string) string { return cql.Excerpt(cql.Quote(name)) }

func didYouMean(word string) string { return "did you mean " + quote(word) + "?" }

// choose offers the candidate closest to a word, or else lists them all after an introduction.
func choose(word string, candidates []string, introduction string) string {
	if meant := Suggest(word, candidates); meant != "" {
		return didYouMean(meant)
	}
	return introduction + " " + list(candidates, "and")
}

// list joins the first few of some words as prose does.
func list(words []string, conjunction string) string {
	const most = 12
	shown := make([]string, min(len(words), most))
	for i := range shown {
		shown[i] = cql.Excerpt(words[i])
	}
	if len(words) > most {
		shown = append(shown, strconv.Itoa(len(words)-most)+" more")
	}
	if last := len(shown) - 1; last > 0 {
		return strings.Join(shown[:last], ", ") + " " + conjunction + " " + shown[last]
	}
	return strings.Join(shown, "")
}

// count returns a number and a noun that agrees with it.
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// article returns a type's name as it follows "is".
func article(t column.Type) string {
	switch {
	case t == column.JSON:
		return "json"
	case t.IsArray():
		return "an array (" + t.String() + ")"
	case t == column.Int, t == column.Interval:
		return "an " + t.String()
	}
	return "a " + t.String()
}
