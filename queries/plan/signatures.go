package plan

import "github.com/eddyq/eddyq/internal/column"

// TruncUnits are the units that DateTrunc takes, in lower case. A week starts on Monday.
var TruncUnits = []string{
	"microsecond", "millisecond", "second", "minute", "hour", "day", "week", "month", "quarter", "year",
}

// TimestampFields and IntervalFields are the fields that Extract takes, with PostgreSQL's meanings.
var (
	TimestampFields = []string{
		"epoch", "second", "minute", "hour", "day", "dow", "isodow", "doy", "week", "month", "quarter", "year",
	}
	IntervalFields = []string{"epoch", "second", "minute", "hour", "day"}
)

// ExtractType returns the type of a field, which for Extract is always a constant.
func ExtractType(field string) column.Type {
	if field == "epoch" || field == "second" {
		return column.Double
	}
	return column.Int
}

// CanCast reports whether Cast converts between two types. Everything converts to String, and every scalar
// from it. A Double rounds to an Int, half away from zero. Timestamps and intervals are numbers of seconds.
func CanCast(from, to column.Type) bool {
	isTime := func(t column.Type) bool { return t == column.Timestamp || t == column.Interval }
	switch {
	case from == to, from == column.Unknown, to == column.String:
		return true
	case from == column.String:
		return !to.IsArray()
	case from.IsNumber():
		return to.IsNumber() || isTime(to) || from == column.Int && to == column.Bool
	case isTime(from):
		return to.IsNumber()
	}
	return from == column.Bool && to == column.Int
}
