package expr

import (
	"fmt"
	"math"
	"strings"
	"time"
	_ "time/tzdata" // for systems with no zone database, such as Windows and bare containers
)

// zoneBudget is enough for every zone there is.
const zoneBudget = 8 << 20

// CheckZone tells why name is not a time zone.
func CheckZone(name string) error {
	if z, _ := loadZone(name); z == nil {
		return fmt.Errorf("%.60q is not a time zone; write an IANA name, such as UTC or Europe/Paris", name)
	}
	return nil
}

// A zone is a time zone with its latest answers, since a stream's timestamps lie close together.
// Times here are in seconds: since 1970 in UTC, or wall seconds, which are those plus the offset.
type zone struct {
	location *time.Location

	from, to, offset int64 // the offset holds in [from, to)

	wall, utc int64 // the latest call of fromWall
}

// loadZone returns nil for an unknown name, and for those that mean whatever the machine is set to.
func loadZone(name string) (_ *zone, size int) {
	switch strings.ToLower(name) {
	case "", "local", "localtime":
		return nil, 0
	case "utc", "z":
		name = "UTC"
	}
	location, err := time.LoadLocation(name)
	if err != nil || strings.Contains(name, "./") {
		return nil, 0
	}
	return &zone{location: location, wall: math.MinInt64}, 8 << 10
}

// offsetAt returns the seconds by which the zone is ahead of UTC. A nil zone is UTC.
func (z *zone) offsetAt(utc int64) int64 {
	if z == nil {
		return 0
	}
	if utc < z.from || utc >= z.to {
		z.lookUp(utc)
	}
	return z.offset
}

// lookUp trusts only the end that ZoneBounds gives. Its start can lie before the zone's last change of rules.
func (z *zone) lookUp(utc int64) {
	t := time.Unix(utc, 0).In(z.location)
	_, offset := t.Zone()
	z.from, z.to, z.offset = utc, math.MaxInt64, int64(offset)
	if _, end := t.ZoneBounds(); !end.IsZero() {
		z.to = end.Unix()
	}
}

// fromWall returns when the zone's clocks show a time. As in PostgreSQL, a time that they skip is read with the
// offset from before the change, and one that they show twice with the offset from after it.
func (z *zone) fromWall(wall int64) int64 {
	if z == nil {
		return wall
	}
	if wall != z.wall {
		before, after := z.offsetAt(wall-day), z.offsetAt(wall+day)
		z.wall, z.utc = wall, wall-before
		if before != after && z.offsetAt(wall-after) == after {
			z.utc = wall - after
		}
	}
	return z.utc
}

// zoneAt returns the zone that the optional third argument names in row i, given that of the row before.
func (c call) zoneAt(i int, previous *zone) (z *zone, ok bool) {
	if len(c.args) < 3 {
		return nil, true
	}
	if z = previous; c.args[2].changes(i) {
		z = c.zones.get(c.args[2].text(i), zoneBudget, loadZone)
	}
	return z, z != nil
}
