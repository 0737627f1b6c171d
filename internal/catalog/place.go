package catalog

import (
	"strings"

	"github.com/eddyq/eddyq/queries"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// place puts a problem with a query where it lies in the rule file: in one of its SELECTs, or on a setting.
func place(def *rulefile.Query, p queries.Problem) Problem {
	if p.Option == "" {
		return placeInSQL(def.Texts()[p.Text], p)
	}
	kind, key, _ := strings.Cut(p.Option, ".")
	hold := def.Alert
	if kind == "throttle" {
		hold = def.Throttle
	}
	switch {
	case key == "by" && p.Text < len(hold.By):
		return placeAt(hold.By[p.Text].Place, p)
	case key == "by" && hold.ByKey.Value != "":
		return placeAt(hold.ByKey.Place, p)
	case key != "" && key != "by" && hold.Period.Value != "":
		return placeAt(hold.Period.Place, p)
	}
	return placeAt(hold.Place, p)
}

func placeInSQL(sql rulefile.Text, p queries.Problem) Problem {
	if !p.Warning && p.End >= len(sql.Value) && sql.CutByComment() {
		p.Hint = `YAML ends this SQL at " #"; to keep the rest, put it all in "double quotes" or write it after |`
	}
	return placeAt(sql.At(p.Offset), p)
}

func placeAt(at rulefile.Place, p queries.Problem) Problem {
	problem := at.Problem(p.Message, p.Hint)
	problem.Warning = p.Warning
	return problem
}
