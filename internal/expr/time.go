package expr

import (
	"time"

	"github.com/eddyq/eddyq/internal/column"
)

const nanosPerSecond = int64(time.Second)

// Lengths in seconds.
const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
)

// floorMod returns the remainder that is never negative, so times before 1970 round down like the rest.
func floorMod(n, unit int64) int64 {
	r := n % unit
	return r + r>>63&unit
}

// splitSeconds returns the whole seconds of a timestamp, rounded down, and the nanoseconds after them.
func splitSeconds(nanos int64) (seconds, fraction int64) {
	return nanos/nanosPerSecond + nanos%nanosPerSecond>>63, floorMod(nanos, nanosPerSecond)
}

// epochWord returns the Double of some seconds and the nanoseconds after them. It divides
// the whole count where a double can hold it, so that the result is rounded only once.
func epochWord(seconds, fraction int64) uint64 {
	if limit := 1 << 53 / nanosPerSecond; -limit < seconds && seconds < limit {
		return column.DoubleWord(float64(seconds*nanosPerSecond+fraction) / 1e9)
	}
	return column.DoubleWord(float64(seconds) + float64(fraction)/1e9)
}

func secondsWord(nanos int64) uint64 { return epochWord(splitSeconds(nanos)) }

func calendar(wall int64) time.Time { return time.Unix(wall, 0).UTC() }

// daysSinceMonday counts from the fact that 1970 began on a Thursday.
func daysSinceMonday(wall int64) int64 { return floorMod(wall+3*day, 7*day) / day }

// A truncUnit is a fixed length of at most an hour, or else a period of the calendar.
type truncUnit struct {
	nanos int64
	start func(wall int64) int64
}

var truncUnits = map[string]truncUnit{
	"microsecond": {nanos: int64(time.Microsecond)},
	"millisecond": {nanos: int64(time.Millisecond)},
	"second":      {nanos: int64(time.Second)},
	"minute":      {nanos: int64(time.Minute)},
	"hour":        {nanos: int64(time.Hour)},
	"day":         {start: func(wall int64) int64 { return wall - floorMod(wall, day) }},
	"week":        {start: func(wall int64) int64 { return wall - floorMod(wall, day) - daysSinceMonday(wall)*day }},
	"month":       {start: startOfMonths(1)},
	"quarter":     {start: startOfMonths(3)},
	"year":        {start: startOfMonths(12)},
}

func startOfMonths(n time.Month) func(int64) int64 {
	return func(wall int64) int64 {
		year, month, _ := calendar(wall).Date()
		return time.Date(year, month-(month-1)%n, 1, 0, 0, 0, 0, time.UTC).Unix()
	}
}

// dateTrunc keeps the timestamp's own offset for the fixed units, so an hour that clocks repeat stays two hours.
// A day or more starts at midnight by the offset that held then. Both are as in PostgreSQL.
func dateTrunc(c call) {
	var unit truncUnit
	var z *zone
	var unitOK, zoneOK bool
	c.words(func(i int) (uint64, bool) {
		if c.args[0].changes(i) {
			c.text = lowerCase.append(c.text[:0], c.args[0].text(i))
			unit, unitOK = truncUnits[string(c.text)]
		}
		if z, zoneOK = c.zoneAt(i, z); !zoneOK || !unitOK {
			return 0, false
		}
		nanos := c.args[1].int(i)
		seconds, fraction := splitSeconds(nanos)
		wall := seconds + z.offsetAt(seconds)
		if unit.start != nil {
			return multiplyInts(uint64(z.fromWall(unit.start(wall))), uint64(nanosPerSecond))
		}
		return subtractInts(uint64(nanos), uint64((floorMod(wall, hour)*nanosPerSecond+fraction)%unit.nanos))
	})
}

// timestampFields give the word of each field, from the wall seconds and the nanoseconds after them.
var timestampFields = map[string]func(wall, fraction int64) uint64{
	"epoch":   epochWord,
	"second":  func(wall, fraction int64) uint64 { return epochWord(floorMod(wall, minute), fraction) },
	"minute":  func(wall, _ int64) uint64 { return uint64(floorMod(wall, hour) / minute) },
	"hour":    func(wall, _ int64) uint64 { return uint64(floorMod(wall, day) / hour) },
	"day":     func(wall, _ int64) uint64 { return uint64(calendar(wall).Day()) },
	"dow":     func(wall, _ int64) uint64 { return uint64(daysSinceMonday(wall)+1) % 7 },
	"isodow":  func(wall, _ int64) uint64 { return uint64(daysSinceMonday(wall) + 1) },
	"doy":     func(wall, _ int64) uint64 { return uint64(calendar(wall).YearDay()) },
	"week":    func(wall, _ int64) uint64 { _, week := calendar(wall).ISOWeek(); return uint64(week) },
	"month":   func(wall, _ int64) uint64 { return uint64(calendar(wall).Month()) },
	"quarter": func(wall, _ int64) uint64 { return uint64(calendar(wall).Month()+2) / 3 },
	"year":    func(wall, _ int64) uint64 { return uint64(calendar(wall).Year()) },
}

// intervalFields see days of 24 hours, as in PostgreSQL's difference of two timestamps. Each has the interval's sign.
var intervalFields = map[string]func(nanos int64) uint64{
	"epoch":  secondsWord,
	"second": func(nanos int64) uint64 { return secondsWord(nanos % int64(time.Minute)) },
	"minute": func(nanos int64) uint64 { return uint64(nanos / int64(time.Minute) % 60) },
	"hour":   func(nanos int64) uint64 { return uint64(nanos / int64(time.Hour) % 24) },
	"day":    func(nanos int64) uint64 { return uint64(nanos / (day * nanosPerSecond)) },
}

func extract(c call) {
	name, x := c.args[0].text(0), c.args[1]
	ofTimestamp, ofInterval := timestampFields[string(name)], intervalFields[string(name)]
	switch {
	case x.vec.Type == column.Interval && ofInterval != nil:
		c.words(func(i int) (uint64, bool) { return ofInterval(x.int(i)), true })
	case x.vec.Type == column.Timestamp && ofTimestamp != nil:
		var z *zone
		c.words(func(i int) (_ uint64, ok bool) {
			z, ok = c.zoneAt(i, z)
			seconds, fraction := splitSeconds(x.int(i))
			return ofTimestamp(seconds+z.offsetAt(seconds), fraction), ok
		})
	default:
		fillNull(c.out)
	}
}
