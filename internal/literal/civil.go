package literal

import (
	"math"
	"time"
	_ "time/tzdata" // so that zones work on systems that have no zone database
)

const secondsPerDay = 86400

// A civil is a date and a time of day, as a calendar and a clock show them.
type civil struct {
	year, month, day           int
	hour, minute, second, nano int
	half                       int  // 1 for AM, 2 for PM, 0 on a 24-hour clock
	zoned                      bool // whether the text gave an offset
	offset                     int  // seconds east of UTC
}

// instant returns t as a timestamp. The zone applies if t has no offset of its own.
// A leap second and 24:00 run over into the next minute and day.
func (t *civil) instant(zone *time.Location) (int64, error) {
	hours := t.hour
	if t.half != 0 {
		hours = t.hour%12 + 12*(t.half-1)
	}
	if !isDate(t.year, t.month, t.day) || t.minute > 59 || t.second > 60 ||
		t.hour > 24 || t.hour == 24 && t.minute|t.second|t.nano != 0 || t.half != 0 && t.hour > 12 {
		return 0, ErrCalendar
	}
	seconds := daysSince1970(t.year, t.month, t.day)*secondsPerDay + int64(hours*3600+t.minute*60+t.second-t.offset)
	if !t.zoned && zone != nil {
		seconds = localToUTC(seconds, zone)
	}
	// The least and the greatest int64 are left to mean "always" and "never".
	const least, most = math.MinInt64/second - 1, math.MaxInt64 / second
	nanos := seconds*second + int64(t.nano)
	if seconds < least || seconds > most || (nanos < 0) != (seconds < 0) || !isInstant(nanos) {
		return 0, ErrTimeRange
	}
	return nanos, nil
}

func isInstant(nanos int64) bool { return nanos != math.MinInt64 && nanos != math.MaxInt64 }

// localToUTC reads a clock in a zone as PostgreSQL does: a time that occurs twice is the later one,
// and a time that the clocks skipped is read as though they had not yet moved.
func localToUTC(local int64, zone *time.Location) int64 {
	offsetAt := func(seconds int64) int64 {
		_, offset := time.Unix(seconds, 0).In(zone).Zone()
		return int64(offset)
	}
	if after := offsetAt(local + secondsPerDay); offsetAt(local-after) == after {
		return local - after
	}
	return local - offsetAt(local-secondsPerDay)
}

func isDate(year, month, day int) bool {
	if month < 1 || month > 12 || day < 1 {
		return false
	}
	return day <= int([...]uint8{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}[month-1]) ||
		month == 2 && day == 29 && year%4 == 0 && (year%100 != 0 || year%400 == 0)
}

// The next two count years from March, which puts the leap day last and makes the months' lengths regular.
const (
	daysPer400Years = 146097
	marchOfYear0    = -719468 // in days since 1970
)

func daysSince1970(year, month, day int) int64 {
	y, m := uint32(year+400), uint32(month) // one cycle on, so that January of the year 0 is not negative
	if m < 3 {
		y, m = y-1, m+12
	}
	return int64(365*y+y/4-y/100+y/400+(153*(m-3)+2)/5) + int64(day-1) + marchOfYear0 - daysPer400Years
}

// dateOf is the inverse of daysSince1970, for the days of timestamps.
func dateOf(days int64) (year, month, day uint32) {
	quarters := 4*uint32(days-marchOfYear0) + 3
	century, inCentury := quarters/daysPer400Years, quarters%daysPer400Years|3
	year, day = 100*century+inCentury/1461, inCentury%1461/4
	month = (5*day + 2) / 153
	day -= (153*month+2)/5 - 1
	if month >= 10 {
		return year + 1, month - 9, day
	}
	return year, month + 3, day
}
