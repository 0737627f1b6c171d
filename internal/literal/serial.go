package literal

import (
	"math"
	"time"
)

// serialFormat is the format of a column whose bare numbers are a spreadsheet's days.
const serialFormat = "excel"

// fromSerial reads a count of days since 30 December 1899, whose fraction is the time of day on the zone's clocks.
// Spreadsheets keep 15 digits, so what lies below a millisecond is noise. They disagree on the days before March 1900.
func fromSerial(n numeral, zone *time.Location) (int64, error) {
	const first, last, unixDay, dayMillis = 61, 1e6, 25569, 86_400_000
	days, err := n.magnitude()
	if err != nil || n.negative || days < first || days > last {
		return 0, ErrSerial
	}
	clock := time.UnixMilli(int64(math.Round(days*dayMillis)) - unixDay*dayMillis).UTC()
	t := civil{
		year: clock.Year(), month: int(clock.Month()), day: clock.Day(),
		hour: clock.Hour(), minute: clock.Minute(), second: clock.Second(), nano: clock.Nanosecond(),
	}
	return t.instant(zone)
}
